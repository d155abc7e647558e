"""The arithmetic of a plan. Each row is worked out alone, so a point never depends on the batch around it."""

import math

import numpy as np

from engine.arrays import Bools, Floats, Ints
from engine.compiled import kernel

FILL, LOW, HIGH, LOG, OFFSET, SPREAD, CAP, WEIGHT = range(8)


@kernel
def scale_numbers(values: Floats, recipe: Floats, targets: Ints, out: Floats) -> tuple[Bools, Bools, int, int]:
    """Writes `values` (rows, numbers), prepared by `recipe` (numbers, 8), into the columns `targets` of `out`.

    Returns which rows had a gap and which a clip or a cap changed, and then how many of each.
    """
    gappy, bounded = np.empty(len(values), np.bool_), np.empty(len(values), np.bool_)
    gappy_rows = bounded_rows = 0
    for row in range(values.shape[0]):
        has_gap = was_bounded = False
        for number in range(values.shape[1]):
            value = values[row, number]
            if math.isnan(value):
                value, has_gap = recipe[number, FILL], True
            if value < recipe[number, LOW] or value > recipe[number, HIGH]:
                value, was_bounded = min(max(value, recipe[number, LOW]), recipe[number, HIGH]), True
            if recipe[number, LOG]:
                value = math.copysign(math.log1p(abs(value)), value)
            value = (value - recipe[number, OFFSET]) / recipe[number, SPREAD]
            if abs(value) > recipe[number, CAP]:
                value, was_bounded = math.copysign(recipe[number, CAP], value), True
            out[row, targets[number]] = value * recipe[number, WEIGHT]
        gappy[row], bounded[row] = has_gap, was_bounded
        gappy_rows += has_gap
        bounded_rows += was_bounded
    return gappy, bounded, gappy_rows, bounded_rows


@kernel
def project(rows: Floats, mean: Floats, axes: Floats) -> Floats:
    """`(rows - mean) @ axes`. BLAS would round a row differently in batches of different sizes."""
    out = np.zeros((rows.shape[0], axes.shape[1]))
    for row in range(rows.shape[0]):
        for coordinate in range(rows.shape[1]):
            centred = rows[row, coordinate] - mean[coordinate]
            for component in range(axes.shape[1]):
                out[row, component] += centred * axes[coordinate, component]
    return out


@kernel
def normalise(rows: Floats) -> None:
    """Makes each row unit length, in place. A row of zeros stays so."""
    for row in range(rows.shape[0]):
        largest = squares = 0.0
        for value in rows[row]:
            largest = max(largest, abs(value))
        if largest == 0:
            continue
        for value in rows[row]:
            squares += (value / largest) ** 2
        length = largest * math.sqrt(squares)
        for coordinate in range(rows.shape[1]):
            rows[row, coordinate] /= length
