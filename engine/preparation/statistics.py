"""Statistics of a column in which a row's weight counts as copies of it."""

from collections.abc import Sequence

import numpy as np

from engine.arrays import Floats, Ints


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
        return ordered[np.clip(rows, 0, np.maximum(last_rows, 0))]

    low, high = value_of(before + whole), value_of(before + whole + 1)
    return np.where(sizes[:, None] > 0, low + (position - whole) * (high - low), np.nan)


def moments(values: Floats, weights: Floats | None, magnitude: float) -> tuple[float, float, float, float]:
    """The mean, population deviation, skewness and kurtosis. Units of `magnitude` keep the powers in range."""
    unit = float(np.ldexp(1.0, np.frexp(magnitude)[1]))

    def average(terms: Floats) -> float:
        return float(terms.mean() if weights is None else (terms * weights).sum() / weights.sum())

    centred = values / unit
    mean = average(centred)
    centred -= mean
    powers = centred * centred
    variance = average(powers)
    if not variance:
        return mean * unit, 0.0, 0.0, 0.0
    skewness = average(np.multiply(powers, centred, out=powers)) / variance**1.5
    kurtosis = average(np.multiply(powers, centred, out=powers)) / variance**2
    return mean * unit, variance**0.5 * unit, skewness, kurtosis
