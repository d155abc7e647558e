"""Finds customer segments, names the best one, publishes the model and places a new customer.

python examples/segment_customers.py
"""

from pathlib import Path

from centroidal_client import Client

with Client() as client:
    model = client.fit(Path(__file__).with_name("customers.csv"), name="Customers")

    best = max(model.clusters, key=lambda cluster: cluster.centroid["orders"] * cluster.centroid["order_value"])
    model.rename({best.id: "Champions"})
    for cluster in model.clusters:
        print(f"{cluster.size:4} customers  {cluster.name}")
    print("Wrote", model.save_labels("segments.csv"), "and", model.save_report("segments.html"))

    # Callers use the alias, so a refit can take over: client.fit(new_rows, previous_model="customers").alias(...)
    model.alias("customers")
    newcomer = {"age": 44, "orders": 17, "order_value": 190, "days_since_order": 12, "channel": "web"}
    print("The newcomer belongs to", client.predict("customers", [newcomer]).names[0])
