"""Learns a pump's normal ways of running, and flags readings that are far from all of them.

python examples/flag_anomalies.py
"""

import random

from centroidal_client import Client

COLUMNS = ("rpm", "celsius", "vibration")
MODES = {"idle": (600, 35, 0.5), "steady": (1800, 55, 1.5), "full": (3000, 80, 3.0)}
NOISE = (40, 2, 0.1)

chance = random.Random(0)
history = [
    {column: chance.gauss(mean, noise) for column, mean, noise in zip(COLUMNS, means, NOISE, strict=True)}
    for means in MODES.values()
    for _ in range(400)
]
today = [
    {"time": "08:00", "rpm": 610, "celsius": 34, "vibration": 0.5},
    {"time": "09:00", "rpm": 1790, "celsius": 56, "vibration": 1.4},
    {"time": "10:00", "rpm": 620, "celsius": 79, "vibration": 0.6},  # Each value is normal, but not together.
    {"time": "11:00", "rpm": 2980, "celsius": 81, "vibration": 3.1},
    {"time": "12:00", "rpm": 1810, "celsius": 55, "vibration": 6.0},
]

with Client() as client:
    verdicts = client.fit(history).predict(today)

for reading, distance, outlier in zip(today, verdicts.distances, verdicts.outliers, strict=True):
    print(f"{reading['time']}  {distance:5.2f} from normal  {'ANOMALY' if outlier else 'ok'}")
