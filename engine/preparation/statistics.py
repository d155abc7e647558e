"""Statistics of a column in which a row's weight counts as copies of it."""

import math
from collections.abc import Sequence

import numpy as np

from engine.arrays import Floats, Ints
from engine.compiled import kernel
from engine.inputs import UNWEIGHTED, read_only
from engine.moments import weight_of


def quantiles(ordered: Floats, weights: Floats | None, shares: Sequence[float], sizes: Ints | None = None) -> Floats:
    """Quantiles as (groups, shares), interpolated as NumPy does. An empty group gives NaN.

    `ordered` holds groups of `sizes` rows one after another, each ascending. By default it is one group.
    """
    sizes = np.array([len(ordered)]) if sizes is None else sizes
    if not len(ordered):
        return np.full((len(sizes), len(shares)), np.nan)
    last_rows = np.cumsum(sizes)[:, None] - 1
    if weights is None:
        before, copies = last_rows + 1 - sizes[:, None], sizes[:, None]
    else:
        # Weights below 1 are scaled up, so that the lightest row still counts as one copy.
        running = np.append(0.0, np.cumsum(weights / min(1.0, weights.min())))
        before = running[last_rows + 1 - sizes[:, None]]
        copies = running[last_rows + 1] - before
    position = (copies - 1) * np.asarray(shares)
    whole = np.floor(position)

    def value_of(copy: Floats) -> Floats:
        rows = copy.astype(np.intp) if weights is None else np.searchsorted(running, copy, "right") - 1
        return ordered[np.maximum(np.minimum(rows, last_rows), 0)]

    low, high = value_of(before + whole), value_of(before + whole + 1)
    return np.where(sizes[:, None] > 0, low + (position - whole) * (high - low), np.nan)


def moments(values: Floats, weights: Floats | None, magnitude: float) -> tuple[float, float, float, float]:
    """The mean, population deviation, skewness and kurtosis. Units of `magnitude` keep the powers in range."""
    unit = math.ldexp(1.0, max(math.frexp(magnitude)[1], -1000))
    weights = UNWEIGHTED if weights is None else read_only(weights)
    mean = _mean_powers(values, weights, 1 / unit, 0.0)[0]
    slip, variance, third, fourth = _mean_powers(values, weights, 1 / unit, mean)
    mean, variance = mean + slip, variance - slip**2
    if not variance > 1e-150:
        return mean * unit, math.sqrt(max(variance, 0)) * unit, 0.0, 0.0
    return mean * unit, variance**0.5 * unit, third / variance**1.5, fourth / variance**2


@kernel
def _mean_powers(values: Floats, weights: Floats, factor: float, centre: float) -> tuple[float, float, float, float]:
    """The first four powers of (value * factor - centre), averaged."""
    mass = first = second = third = fourth = 0.0
    for row in range(len(values)):
        offset, weight = values[row] * factor - centre, weight_of(weights, row)
        square = weight * offset * offset
        mass, first, second = mass + weight, first + weight * offset, second + square
        third, fourth = third + square * offset, fourth + square * offset * offset
    return first / mass, second / mass, third / mass, fourth / mass


def placeholder(ascending: Floats) -> float | None:
    """A value such as -1 or 999 that stands in for missing ones: it repeats, at one end and apart from the rest."""
    for values in (ascending, ascending[::-1]):
        end = float(values[0])
        if len(values) < 30 or values[2] != end or not end or not end.is_integer():
            continue
        rest = values[np.count_nonzero(values == end) :]
        if len(np.unique(rest[:: len(rest) // 200 + 1])) < 10:
            continue
        neighbour, span = float(rest[0]), abs(float(rest[len(rest) * 99 // 100]) - float(rest[0]))
        lone_negative = end < 0 <= neighbour and len(values) - len(rest) > 3 * np.count_nonzero(rest == neighbour)
        if lone_negative or ((end < 0 or set(f"{end:.0f}") == {"9"}) and abs(end - neighbour) > span / 2):
            return end
    return None
