"""Condenses rows into the means of small boxes.

With few columns a box is much smaller than a cluster, so its rows nearly always share a centroid, and then their mean
stands for them exactly. A sample needs ten times as many rows to be as true.
"""

import numpy as np

from engine.arrays import Floats
from engine.compiled import inlined, kernel
from engine.inputs import read_only
from engine.kmeans.data import Data

MOST_COLUMNS = 4
_WEIGHT, _IMPORTANCE = -2, -1
_DEEPEST = 4096


def condense(data: Data, importance: Floats, size: int) -> Data:
    """About `size` weighted means. Boxes are halved until none holds more than its share of the importance."""
    table = np.column_stack([data.rows, data.weights if data.weights.size else np.ones(len(data)), importance])
    table = table if table[:, _WEIGHT].all() else table[table[:, _WEIGHT] > 0]
    cells = table[: _condense(table, 1.5 * float(importance.sum()) / size)]
    return Data(read_only(cells[:, :_WEIGHT].copy()), read_only(cells[:, _WEIGHT].copy()), False)


@kernel
def _condense(table: Floats, most: float) -> int:
    """Overwrites the table's first rows with the cells, and returns their number. Boxes are taken left to right."""
    ends = np.empty(_DEEPEST, np.int64)
    ends[0], depth, start, cells = len(table), 0, 0, 0
    while depth >= 0:
        stop, importance = ends[depth], 0.0
        for row in range(start, stop):
            importance += table[row, _IMPORTANCE]
            if importance > most:
                break
        middle = _halve(table, start, stop) if importance > most and depth < _DEEPEST - 1 else stop
        if start < middle < stop:
            depth += 1
            ends[depth] = middle
        else:
            _pool(table, start, stop, cells)
            depth, start, cells = depth - 1, stop, cells + 1
    return cells


@inlined
def _halve(table: Floats, start: int, stop: int) -> int:
    """Cuts the box across its longest side, and returns where the second half's rows start."""
    side, longest, cut = 0, -1.0, 0.0
    for column in range(table.shape[1] + _WEIGHT):
        low = high = table[start, column]
        for row in range(np.uint64(start), np.uint64(stop)):
            low, high = min(low, table[row, column]), max(high, table[row, column])
        if high / 2 - low / 2 > longest:
            side, longest, cut = column, high / 2 - low / 2, low / 2 + high / 2
    middle = start
    for row in range(np.uint64(start), np.uint64(stop)):
        below, first = table[row, np.uint64(side)] < cut, np.uint64(middle)
        for column in range(table.shape[1]):  # Swapping every row is quicker than a branch that can't be predicted.
            table[row, column], table[first, column] = table[first, column], table[row, column]
        middle += below
    return middle


@inlined
def _pool(table: Floats, start: int, stop: int, cell: int) -> None:
    for column in range(table.shape[1]):
        table[cell, column] = table[start, column]
    for row in range(start + 1, stop):
        table[cell, _WEIGHT] += table[row, _WEIGHT]
        for column in range(table.shape[1] + _WEIGHT):
            share = table[row, _WEIGHT] / table[cell, _WEIGHT]
            table[cell, column] += share * (table[row, column] - table[cell, column])
