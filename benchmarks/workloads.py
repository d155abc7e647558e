"""Seeded data in the shapes that users bring."""

import io
from collections.abc import Iterator

import numpy as np
import polars as pl

from engine.arrays import Floats

CITIES = ["Berlin", "Hamburg", "Munich", "Cologne", "Leipzig", "Bremen", "Bonn", "Ulm", "Kiel", "Mainz"]
SHAPES = [  # rows, columns, k
    (300, 5, 4),
    (20_000, 8, 7),
    (2_000_000, 1, 5),
    (1_000_000, 3, 16),
    (600_000, 20, 9),
    (150_000, 2, 300),
    (120_000, 64, 40),
    (30_000, 6, 1000),
    (50_000, 384, 100),
    (15_000, 1536, 24),
]


def numbers(rows: int, columns: int, groups: int = 7) -> Floats:
    """Groups of unequal size and spread that overlap. From 100 columns on they are float32 embeddings."""
    rng = np.random.default_rng([rows, columns])
    hidden = min(columns, 32)
    group = rng.choice(groups, rows, p=rng.dirichlet(np.full(groups, 3.0)))
    points = rng.normal(size=(rows, hidden)) * rng.uniform(0.3, 0.9, groups)[group, None]
    points += rng.normal(size=(groups, hidden))[group]
    if columns > hidden:
        points = points @ rng.normal(0, hidden**-0.5, (hidden, columns)) + rng.normal(0, 0.25, (rows, columns))
    if columns >= 100:
        return np.asarray(points / np.linalg.norm(points, axis=1, keepdims=True), np.float32)
    points[:, 0] = np.exp(points[:, 0] / 2)
    return points


def matrices() -> Iterator[tuple[str, Floats, int]]:
    for rows, columns, k in SHAPES:
        yield f"{rows:,} x {columns}, k={k}", numbers(rows, columns, max(3, k * 2 // 3)), k


def plain_table(rows: int, columns: int = 12) -> pl.DataFrame:
    return pl.DataFrame(numbers(rows, columns).round(4), schema=[f"measure_{at}" for at in range(columns)])


def customer_table(rows: int) -> pl.DataFrame:
    """An id, four amounts with some gaps, a weight and eight categories."""
    rng, amounts = np.random.default_rng(rows), plain_table(rows, 4)
    categories = {f"place_{at}": pl.Series(CITIES).gather(rng.integers(3 + at, size=rows)) for at in range(8)}
    gaps = pl.when(pl.int_range(rows) % 50 > 0).then("measure_1")
    ids = "C" + pl.int_range(rows).cast(pl.String).str.zfill(8)
    return amounts.with_columns(gaps, customer_id=ids, households=rng.integers(1, 5, rows), **categories)


def saved(table: pl.DataFrame, form: str) -> bytes:
    """`form` is npy, or what follows `write_` in a method of Polars."""
    file = io.BytesIO()
    if form == "npy":
        np.save(file, table.to_numpy(order="c"))
    else:
        getattr(table, f"write_{form}")(file)
    return file.getvalue()
