"""Drawing rows in proportion to their importance."""

import numpy as np

from engine.arrays import Floats, Ints
from engine.compiled import kernel


def draw(importance: Floats, count: int, rng: np.random.Generator, repeats: int = 1) -> Ints:
    """(repeats, count) indexes, ascending in each repeat. A row's expected number is count times its share.

    The rows are laid end to end, each as long as its importance, and every one of `count` equal stretches gives one
    draw. That varies less than independent draws, and is sure to take a row that is two stretches long.
    """
    places = (np.arange(count)[:, None] + rng.random((count, repeats))) * (importance.sum() / count)
    order = places.argsort(axis=1) if repeats > 1 else np.zeros((count, 1), np.intp)
    picks = np.empty(places.size, np.int64)
    _walk(importance, np.take_along_axis(places, order, axis=1).ravel(), picks)
    shuffled = np.empty((count, repeats), np.int64)
    np.put_along_axis(shuffled, order, picks.reshape(count, repeats), axis=1)
    return shuffled.T


@kernel
def _walk(importance: Floats, places: Floats, picks: Ints) -> None:
    """The row that covers each of the ascending places. Rounding never yields a row of no importance."""
    last = len(importance) - 1
    while last > 0 and not importance[last] > 0:
        last -= 1
    row, covered = 0, importance[0]
    for index in range(len(places)):
        while covered <= places[index] and row < last:
            row += 1
            covered += importance[np.uint64(row)]
        picks[index] = row
