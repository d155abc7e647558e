"""Each row's nearest centroid."""

import math

import numpy as np
from numpy.typing import ArrayLike

from engine.arrays import Floats, Ints
from engine.compiled import kernel
from engine.inputs import as_centroids, as_rows, is_cosine, refuse_magnitudes, require_finite
from engine.kmeans.screening import Panel, ceiling, lead, panel_of, screen, settle
from engine.moments import squared_distance
from engine.progress import OnProgress, Progress, block_rows
from engine.simd import LANES, not_above, root, splat, store
from engine.tiles import empty_vectors, fill_tile

_FEW_ROWS = 8
_LITTLE_WORK = 100_000  # rows x k x columns. Below either, laying out a panel costs more than it saves.


def nearest(
    X: ArrayLike, centroids: ArrayLike, *, metric: str = "euclidean", on_progress: OnProgress | None = None
) -> tuple[Ints, Floats]:
    """Each row's nearest centroid, ties to the lower index, and its distance: Euclidean, or 1 - cosine."""
    cosine = is_cosine(metric)
    rows = as_rows(X, cosine)
    points = as_centroids(centroids, rows.shape[1], cosine)
    labels, squared = nearest_squared(rows, points, on_progress and Progress(on_progress))
    return labels, as_distances(squared, cosine)


def as_distances(squared: Floats, cosine: bool) -> Floats:
    """Turns squared distances into the metric's, in place. On the unit sphere, |a - b|^2 = 2 (1 - cosine)."""
    return np.multiply(squared, 0.5, squared) if cosine else np.sqrt(squared, squared)


def nearest_squared(rows: Floats, centroids: Floats, progress: Progress | None = None) -> tuple[Ints, Floats]:
    """Labels and squared distances, for checked rows and read-only centroids."""
    count = len(rows)
    labels, squared = np.empty(count, np.int32), np.empty(count)
    if count <= _FEW_ROWS or count * centroids.size <= _LITTLE_WORK:
        finite = _label_directly(rows, centroids, labels, squared)
    else:
        require_finite(centroids, "centroids")
        panel = panel_of(centroids)

        def work(start: int, stop: int) -> bool:
            return _label_by_tiles(rows[start:stop], panel, labels[start:stop], squared[start:stop])

        finite = all((progress or Progress()).map(work, count, block_rows(len(centroids) + 16, rows.shape[1])))
    if not finite:
        require_finite(centroids, "centroids")
        refuse_magnitudes(rows)
    return labels, squared


@kernel
def _label_directly(rows: Floats, centroids: Floats, labels: Ints, squared: Floats) -> bool:
    """Returns whether the centroids and the answers are finite."""
    finite = True
    for row in range(len(rows)):
        label, least = 0, math.inf
        for cluster in range(len(centroids)):
            distance = squared_distance(rows, row, centroids, cluster)
            if distance < least:
                label, least = cluster, distance
            elif not distance < math.inf:  # Merely too far to measure, unless it is NaN even from itself.
                finite &= squared_distance(centroids, cluster, centroids, cluster) == 0
        labels[row], squared[row] = label, least
        finite &= least < math.inf
    return finite


@kernel
def _label_by_tiles(rows: Floats, panel: Panel, labels: Ints, squared: Floats) -> bool:
    """The same answers through a panel of one band."""
    count, columns = rows.shape
    tile = empty_vectors(columns)
    scratch, picks = np.empty(LANES, np.float32), np.empty(LANES, np.uint32)
    finite, at, only_band = (
        True,
        int(np.int64(0)),
        int(np.int64(1)),
    )  # Numba would compile the callees again for literals.
    for first in range(0, count, LANES):
        for lane in range(LANES):
            picks[lane] = min(first + lane, count - 1)
        fill_tile(tile, rows, picks, at, panel.origin, panel.scale)
        slots, best, second = screen(tile, panel, only_band, scratch)
        close = not_above(lead(root(second), ceiling(tile, columns, best), columns), splat(0))
        store(scratch, 0, slots)
        for lane in range(min(LANES, count - first)):
            row = picks[lane]
            label = settle(rows, row, panel, only_band) if close >> lane & 1 else int(scratch[lane])
            labels[row], squared[row] = label, squared_distance(rows, row, panel.centroids, label)
            finite &= squared[row] < math.inf
    return finite
