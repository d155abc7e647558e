from pathlib import Path

CUSTOMERS = Path(__file__).parents[2] / "examples" / "customers.csv"
SEGMENT_SIZES = [105, 85, 65, 45]
BIG_SPENDER = {"age": 44, "orders": 17, "order_value": 190, "days_since_order": 12, "channel": "web"}
