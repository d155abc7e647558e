"""Writes customers.csv: 300 made-up customers in four segments. The seed is fixed, so every run gives the same file.

python examples/make_customers.py > examples/customers.csv
"""

import csv
import random
import sys
from datetime import date, timedelta
from typing import NamedTuple

CHANNELS = ("app", "web", "store")
SHARE_WITHOUT_AGE = 0.03


class Segment(NamedTuple):
    """Each number is a mean and a deviation."""

    size: int
    age: tuple[float, float]
    orders: tuple[float, float]
    order_value: tuple[float, float]
    days_since_order: tuple[float, float]
    channel_odds: tuple[int, int, int]


SEGMENTS = {
    "young regulars": Segment(105, (27, 4), (26, 4), (32, 8), (14, 8), (16, 3, 1)),
    "occasional shoppers": Segment(85, (58, 6), (7, 2), (62, 13), (48, 18), (1, 3, 16)),
    "lapsed": Segment(65, (38, 7), (3, 1), (44, 12), (250, 40), (2, 16, 2)),
    "big spenders": Segment(45, (45, 6), (18, 3), (185, 25), (22, 11), (6, 10, 4)),
}


def customer(segment: Segment, chance: random.Random) -> dict[str, object]:
    age = max(18, round(chance.gauss(*segment.age)))
    return {
        "joined": date(2021, 1, 1) + timedelta(days=chance.randrange(1400)),
        "age": "" if chance.random() < SHARE_WITHOUT_AGE else age,
        "orders": max(1, round(chance.gauss(*segment.orders))),
        "order_value": f"{max(5, chance.gauss(*segment.order_value)):.2f}",
        "days_since_order": max(0, round(chance.gauss(*segment.days_since_order))),
        "channel": chance.choices(CHANNELS, segment.channel_odds)[0],
    }


def main() -> None:
    chance = random.Random(7)
    customers = [customer(segment, chance) for segment in SEGMENTS.values() for _ in range(segment.size)]
    chance.shuffle(customers)
    writer = csv.DictWriter(sys.stdout, ["customer_id", *customers[0]], lineterminator="\n")
    writer.writeheader()
    writer.writerows({"customer_id": f"C{number:04}"} | row for number, row in enumerate(customers, 1))


if __name__ == "__main__":
    main()
