"""Float64 distances, and each cluster's sums about its centroid.

A table of moments is (k, columns + 3): the weighted sum of (row - centroid), then the three named columns. Sums about
the centroid, unlike raw ones, lose nothing to a large offset.
"""

import numpy as np

from engine.arrays import Floats, Ints
from engine.compiled import inlined, kernel
from engine.progress import Progress, block_rows

MASS, SQUARES, MEMBERS = -3, -2, -1  # Total weight; weighted squared distance; rows of positive weight.
EXTRA_MOMENTS = 3


@inlined
def weight_of(weights: Floats, row: int) -> float:
    """An empty array stands for weights of 1."""
    return weights[row] if weights.size else 1.0


@inlined
def squared_distance(rows: Floats, row: int, points: Floats, point: int) -> float:
    """The distance that defines "nearest". Its order of addition is fixed, so every caller gets the same bits."""
    i, j, columns = np.uint64(row), np.uint64(point), rows.shape[1]
    a = b = c = d = 0.0
    for quarter in range(columns >> 2):
        column = 4 * quarter
        a += (rows[i, column] - points[j, column]) ** 2
        b += (rows[i, column + 1] - points[j, column + 1]) ** 2
        c += (rows[i, column + 2] - points[j, column + 2]) ** 2
        d += (rows[i, column + 3] - points[j, column + 3]) ** 2
    for rest in range(columns & 3):
        last = np.uint64(columns - 1 - rest)
        a += (rows[i, last] - points[j, last]) ** 2
    return (a + b) + (c + d)


@inlined
def add_row(moments: Floats, rows: Floats, row: int, weight: float, centroids: Floats, cluster: int) -> float:
    """Adds a row to a cluster's moments, or with a negative weight takes it out. Returns its squared distance."""
    i, j, columns = np.uint64(row), np.uint64(cluster), rows.shape[1]
    squared = squared_distance(rows, row, centroids, cluster)
    for column in range(columns):
        moments[j, column] += weight * (rows[i, column] - centroids[j, column])
    moments[j, MASS] += weight
    moments[j, SQUARES] += weight * squared
    moments[j, MEMBERS] += (weight > 0) - (weight < 0)
    return squared


@kernel
def _tally_block(moments: Floats, rows: Floats, weights: Floats, labels: Ints, centroids: Floats, out: Floats) -> None:
    for row in range(len(rows)):
        out[row] = add_row(moments, rows, row, weight_of(weights, row), centroids, labels[row])


def tally_block(rows: Floats, weights: Floats, labels: Ints, centroids: Floats, span: slice) -> tuple[Floats, Floats]:
    """The moments of a span of rows, and each one's squared distance to its centroid."""
    moments = np.zeros((len(centroids), rows.shape[1] + EXTRA_MOMENTS))
    squared = np.empty(span.stop - span.start)
    _tally_block(moments, rows[span], weights[span], labels[span], centroids, squared)
    return moments, squared


def tally_rows(centroids: Floats) -> int:
    """Rows in a block of a tally: enough that its table of moments is small beside them."""
    return max(block_rows(32, centroids.shape[1]), 32 * len(centroids))


def tally(rows: Floats, weights: Floats, labels: Ints, centroids: Floats, progress: Progress) -> Floats:
    """The moments of all rows."""

    def work(start: int, stop: int) -> Floats:
        return tally_block(rows, weights, labels, centroids, slice(start, stop))[0]

    first, *others = progress.map(work, len(rows), tally_rows(centroids))
    return sum(others, first)
