"""Starting centroids."""

import numpy as np

from engine.arrays import Floats
from engine.compiled import kernel, subroutine
from engine.kmeans.data import Data
from engine.progress import Progress, block_rows
from engine.simd import LANES, lesser, load, multiply_add, splat, store, total
from engine.tiles import QUAD, empty_vectors, quad_distances


def random_rows(data: Data, k: int, rng: np.random.Generator) -> Floats:
    """k rows, drawn by weight without replacement (Efraimidis and Spirakis, 2006)."""
    keys = rng.exponential(size=len(data)) / (data.weights if data.weights.size else 1.0)
    return data.rows[np.argsort(keys)[:k]].astype(np.float64)


def greedy_plus_plus(
    data: Data, k: int, rng: np.random.Generator, progress: Progress, given: Floats | None = None
) -> Floats:
    """Adds to the given centroids, if any, until there are k.

    Each new one is the best of four rows drawn by their squared distance to the centroids so far (Arthur and
    Vassilvitskii, "k-means++", 2007).
    """
    tiled, kept = data.tiled, 0 if given is None else len(given)
    seeds, draws = np.empty((k, data.columns)), rng.random((k, QUAD))
    if given is None:
        draws[0] = draws[0, 0]  # The best of four would always be central, and the starts too alike.
    else:
        seeds[:kept] = tiled.framed(given)
    weights = tiled.weights.astype(np.float32)
    errors = np.full(len(weights), 16 * data.columns, np.float32)  # Farther than any two framed rows.
    block = max(1, block_rows(len(data), data.columns) // 16)
    for start in range(0, k, block):
        span = slice(start, start + block)
        _choose_seeds(tiled.points, tiled.tiles, weights, errors, seeds[span], kept - start, draws[span])
        progress.report()
    return tiled.unframed(seeds)


@kernel
def _choose_seeds(
    points: Floats, tiles: Floats, weights: Floats, errors: Floats, seeds: Floats, kept: int, draws: Floats
) -> None:
    """Fills in the seeds after the first `kept`, and keeps `errors` at each row's squared distance to its nearest."""
    candidates, rows = np.empty((QUAD, points.shape[1]), np.float32), np.empty(QUAD, np.int64)
    trials, running = empty_vectors(QUAD * len(tiles)), np.empty(len(tiles))
    for seed in range(len(seeds)):
        accumulate_errors(errors, weights, running)
        for trial in range(QUAD):
            rows[trial] = min(draw_by_error(errors, weights, running, draws[seed, trial]), len(points) - 1)
            for column in range(points.shape[1]):
                candidates[trial, column] = seeds[seed, column] if seed < kept else points[rows[trial], column]
        best = _best_candidate(tiles, weights, errors, candidates, trials)
        for tile in range(len(tiles)):
            store(errors, tile, load(trials, QUAD * tile + best))
        if seed >= kept:
            for column in range(points.shape[1]):
                seeds[seed, column] = points[rows[best], column]


@subroutine
def _best_candidate(tiles: Floats, weights: Floats, errors: Floats, candidates: Floats, trials: Floats) -> int:
    """The candidate that leaves the least error. `trials` gets the errors that each would leave, tile by tile."""
    sum_a = sum_b = sum_c = sum_d = splat(0)
    for tile in range(len(tiles)):
        a, b, c, d = quad_distances(tiles, tile, candidates, 0)
        error, weight = load(errors, tile), load(weights, tile)
        a, b, c, d = lesser(a, error), lesser(b, error), lesser(c, error), lesser(d, error)
        store(trials, QUAD * tile, a)
        store(trials, QUAD * tile + 1, b)
        store(trials, QUAD * tile + 2, c)
        store(trials, QUAD * tile + 3, d)
        sum_a, sum_b = multiply_add(a, weight, sum_a), multiply_add(b, weight, sum_b)
        sum_c, sum_d = multiply_add(c, weight, sum_c), multiply_add(d, weight, sum_d)
    sums, best = (total(sum_a), total(sum_b), total(sum_c), total(sum_d)), 0
    for trial in range(1, QUAD):
        if sums[trial] < sums[best]:
            best = trial
    return best


@subroutine
def accumulate_errors(errors: Floats, weights: Floats, running: Floats) -> None:
    """The running total of weighted error, at the end of each tile."""
    so_far = 0.0
    for tile in range(len(running)):
        so_far += total(load(errors, tile) * load(weights, tile))
        running[tile] = so_far


@subroutine
def draw_by_error(errors: Floats, weights: Floats, running: Floats, uniform: float) -> int:
    """A row, in proportion to its weighted error."""
    place, low, high = uniform * running[-1], 0, len(running) - 1
    while low < high:
        middle = (low + high) >> 1
        if running[middle] > place:
            high = middle
        else:
            low = middle + 1
    row, covered = (low + 1) * LANES - 1, running[low]
    while row > low * LANES and covered - errors[row] * weights[row] > place:
        covered -= errors[row] * weights[row]
        row -= 1
    return row
