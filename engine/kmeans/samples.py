"""A ladder of ever larger weighted samples, ending in the data itself.

Half of a row's chance goes by its weight and half by its error under a rough clustering, and a drawn row is weighted
by the inverse. So a sample's WCSS estimates the whole's, and a few far rows can't be missed (Bachem, Lucic and
Krause, "Practical coreset constructions for machine learning", 2017).
"""

import math

import numpy as np

from engine.arrays import Floats, Ints
from engine.inputs import read_only, refuse_magnitudes
from engine.kmeans import cells
from engine.kmeans.assignment import nearest_squared
from engine.kmeans.data import Data
from engine.kmeans.seeding import greedy_plus_plus
from engine.progress import Progress
from engine.sampling import draw

_SMALLEST = 2048
_ROWS_FOR_EACH_CLUSTER = 10
_GROWTH = 8
_LARGEST_SHARE = 1 / 3  # A larger sample than this saves too little.
_TELLING = 16_384
_ROWS_IN_A_CELL = 10
MANY_CLUSTERS = 12  # From here, restarts alone seldom find the best solution.


def telling_size(data: Data, k: int) -> int:
    """How many rows it takes to tell one good solution from a slightly better one.

    With few columns, solutions differ by small shifts of many borders, which only many rows for each cluster can
    show. With many, they differ by whole groups.
    """
    if _condensable(data, k):
        return max(_TELLING // 2, 200 * k) if len(data) > max(_TELLING, 400 * k) else len(data)
    wanted = max(_TELLING, k * min(400, max(60, 2000 // data.columns)))
    return min(wanted, len(data) // 2) if len(data) > max(3 * _TELLING, 100 * k) else len(data)


def _condensable(data: Data, k: int) -> bool:
    return data.columns <= cells.MOST_COLUMNS and k >= MANY_CLUSTERS and not data.cosine


def sample_ladder(data: Data, distinct: Ints, rng: np.random.Generator, progress: Progress) -> list[Data]:
    """Samples for as many clusters as there are `distinct` rows, which each one holds. All weights are positive."""
    k = len(distinct)
    smallest = max(_SMALLEST, _ROWS_FOR_EACH_CLUSTER * k)
    if len(data) <= 2 * smallest:
        if data.weights.size and not data.weights.all():
            counted = np.flatnonzero(data.weights)
            return [data.take(counted, data.weights[counted]), data]
        return [data]

    telling = telling_size(data, k)
    steps = max(1, round(math.log(telling / smallest, _GROWTH)))
    sizes = [round(smallest * (telling / smallest) ** (step / steps)) for step in range(steps + (telling < len(data)))]
    importance = _importance(data, k, smallest, rng, progress)
    if _condensable(data, k):
        reach = _ROWS_IN_A_CELL * sizes[-1]
        source = (data, importance) if len(data) < 2 * reach else _sample(data, importance, reach, rng)
        rungs = progress.map(lambda index, _: cells.condense(*source, sizes[index]), len(sizes), 1)
    else:
        reach, rungs = sizes[-1], [_sample(data, importance, size, rng)[0] for size in sizes]
    while (reach := reach * _GROWTH) <= len(data) * _LARGEST_SHARE:
        rungs.append(_sample(data, importance, reach, rng)[0])
    return [*(_with_distinct_rows(rung, data, distinct, progress) for rung in rungs), data]


def _importance(data: Data, k: int, size: int, rng: np.random.Generator, progress: Progress) -> Floats:
    """Each row's chance, up to a common factor. The rough clustering is seeded on `size` rows."""
    uniform = draw(data.weights.copy(), size, rng)[0] if data.weights.size else rng.integers(len(data), size=size)
    if not np.isfinite(data.rows[uniform]).all():
        refuse_magnitudes(data.rows)
    rough = greedy_plus_plus(data.take(uniform, np.ones(size)), k, rng, progress)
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


def _sample(data: Data, importance: Floats, size: int, rng: np.random.Generator) -> tuple[Data, Floats]:
    """The rows that `size` draws hit, and how many hit each."""
    drawn = draw(importance, size, rng)[0]
    firsts = np.flatnonzero(np.diff(drawn, prepend=-1))
    picks, copies = drawn[firsts], np.diff(firsts, append=size).astype(np.float64)
    return data.take(picks, data.weights_at(picks) * copies * (importance.sum() / size / importance[picks])), copies


def _with_distinct_rows(rung: Data, data: Data, distinct: Ints, progress: Progress) -> Data:
    if len(rung.distinct_rows(len(distinct), progress)) == len(distinct):
        return rung
    rows, weights = np.concatenate([rung.rows, data.rows[distinct]]), np.append(rung.weights, data.weights_at(distinct))
    return Data(read_only(rows), read_only(weights), data.cosine)
