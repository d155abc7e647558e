"""Small generated tables, and the pipeline run on them without a server."""

import numpy as np
import polars as pl

from engine.options import FitOptions
from engine.pipeline import fit_table
from engine.segments.lineage import Previous
from engine.segments.scorer import Scorer
from engine.tables import from_rows, read_table

CENTRES = [(20, 200), (60, 900), (120, 3000)]


def month(sizes=(500, 300, 100), seed=0, centres=CENTRES, factor=1.0):
    """Customers in segments of these sizes around these (days, spend) centres, in the segments' order."""
    values = np.repeat(centres, sizes, axis=0) * np.random.default_rng(seed).normal(factor, 0.05, (sum(sizes), 2))
    ids = [f"c{row}" for row in range(len(values))]
    return pl.DataFrame({"customer_id": ids, "days": values[:, 0], "spend": values[:, 1]})


def csv(frame):
    return frame.write_csv().encode()


def table(data):
    return read_table(csv(data)) if isinstance(data, pl.DataFrame) else from_rows(data)


def fit(data, previous=None, **options):
    rows, options = table(data), FitOptions(**options)
    if previous is None:
        return fit_table(rows, options)
    options = options.inheriting(previous.model.options, rows.names)
    return fit_table(rows, options, Previous(previous.model, lambda: previous.labels))


def predict(fitted, data):
    answer = Scorer(fitted.model).predict(table(data))
    return {field: value.tolist() if isinstance(value, np.ndarray) else value for field, value in answer.items()}


def labels(fitted):
    return fitted.labels["cluster"].to_list()


def messy(seed, rows=300):
    """Skew, gaps, a flag, a category and a weight: something for every step of the preparation."""
    random = np.random.default_rng(seed)
    group = random.integers(3, size=rows)
    return pl.DataFrame(
        {
            "id": [f"r{row}" for row in range(rows)],
            "spend": pl.Series(np.where(random.random(rows) < 0.05, np.nan, random.lognormal(group, 1.2))).fill_nan(
                None
            ),
            "age": random.normal(30 + 12 * group, 5).round(1),
            "member": random.integers(2, size=rows),
            "city": [["Berlin", "O'Hare \\ 1", "Köln", None][at] for at in (group + random.integers(2, size=rows))],
            "copies": random.integers(1, 4, size=rows),
        }
    )


PREPARATIONS = [
    {},
    {"scale": "standard", "missing": "drop"},
    {"scale": "minmax", "pca": 2},
    {"scale": "none", "columns": {"spend": {"transform": "log"}, "age": {"weight": 0.1}}},
    {"columns": {"spend": {"clip": [0.05, 0.9]}, "city": {"weight": 3}, "copies": {"type": "categorical"}}},
    {"metric": "cosine", "scale": "standard"},
    {"metric": "cosine", "scale": "auto", "pca": 3, "weight_column": "copies"},
]
