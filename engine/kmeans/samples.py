"""A ladder of ever larger weighted samples, ending in the data itself.

Half of a row's chance goes by its weight and half by its error under a rough clustering, and a drawn row is weighted
by the inverse. So a sample's WCSS estimates the whole's, and a few far rows can't be missed (Bachem, Lucic and
Krause, "Practical coreset constructions for machine learning", 2017).
"""

import math

import numpy as np

from engine.arrays import Floats, Ints
from engine.inputs import read_only, refuse_magnitudes
from engine.kmeans.assignment import nearest_squared
from engine.kmeans.data import Data
from engine.kmeans.seeding import greedy_plus_plus
from engine.progress import Progress
from engine.sampling import draw

_SMALLEST = 2048
_ROWS_FOR_EACH_CLUSTER = 10
_GROWTH = 8
_LARGEST_SHARE = 1 / 3  # A larger sample than this saves too little.


def sample_ladder(data: Data, distinct: Ints, rng: np.random.Generator, progress: Progress) -> list[Data]:
    """Samples for as many clusters as there are `distinct` rows, which each one holds. All weights are positive."""
    k = len(distinct)
    size = max(_SMALLEST, _ROWS_FOR_EACH_CLUSTER * k)
    if len(data) <= 2 * size:
        if data.weights.size and not data.weights.all():
            counted = np.flatnonzero(data.weights)
            return [data.take(counted, data.weights[counted]), data]
        return [data]

    sizes = [size]
    while sizes[-1] * _GROWTH <= len(data) * _LARGEST_SHARE:
        sizes.append(sizes[-1] * _GROWTH)
    uniform = draw(data.weights.copy(), size, rng)[0] if data.weights.size else rng.integers(len(data), size=size)
    if not np.isfinite(data.rows[uniform]).all():
        refuse_magnitudes(data.rows)
    rough = greedy_plus_plus(data.take(uniform, np.ones(size)), k, rng, progress)
    importance = _importance(data, rough, progress)
    return [*(_sample(data, importance, size, distinct, rng, progress) for size in sizes), data]


def _importance(data: Data, rough: Floats, progress: Progress) -> Floats:
    """Each row's chance, up to a common factor."""
    errors = nearest_squared(data.rows, read_only(rough), progress)[1]
    weighted = bool(data.weights.size)
    with np.errstate(over="ignore"):
        mean = float(np.einsum("i,i", errors, data.weights / data.weights.sum()) if weighted else errors.mean())
    if not math.isfinite(mean):
        refuse_magnitudes(data.rows)
    errors += mean or 1.0
    if weighted:
        errors /= mean or 1.0
        errors *= data.weights
    return errors


def _sample(
    data: Data, importance: Floats, size: int, distinct: Ints, rng: np.random.Generator, progress: Progress
) -> Data:
    drawn = draw(importance, size, rng)[0]
    firsts = np.flatnonzero(np.diff(drawn, prepend=-1))
    picks, copies = drawn[firsts], np.diff(firsts, append=size)
    weights = data.weights_at(picks) * copies * (importance.sum() / size / importance[picks])
    sample = data.take(picks, weights)
    if len(sample.distinct_rows(len(distinct), progress)) < len(distinct):
        return data.take(np.concatenate([picks, distinct]), np.concatenate([weights, data.weights_at(distinct)]))
    return sample
