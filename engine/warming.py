"""Compiles every kernel ahead of the first request."""

import numpy as np

from engine.inputs import read_only
from engine.kmeans.assignment import nearest
from engine.kmeans.fitting import fit
from engine.quality import scores, silhouette


def warm_up() -> None:
    """Compiles the kernels for both dtypes, or loads them from Numba's disk cache, by running each on a little data."""
    values = np.random.default_rng(0).random((4200, 4))
    for dtype in (np.float64, np.float32):
        rows = read_only(values.astype(dtype))
        clustering = fit(rows, 12, restarts=1, max_iter=2, incumbent=values[:13])
        nearest(rows[:1], clustering.centroids, metric="cosine")
        scores(rows, clustering.labels, clustering.centroids)
        silhouette(rows[:1000], clustering.labels[:1000] % 2, exact=False)
