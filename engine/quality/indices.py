"""The scores that need only each row's distance to its own centroid."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from engine.arrays import Floats
from engine.inputs import as_labels, read_only, refuse_magnitudes
from engine.kmeans.assignment import nearest_squared
from engine.kmeans.fitting import checked_centroids, checked_data
from engine.moments import MASS, SQUARES, tally_block, tally_rows
from engine.progress import OnProgress, Progress


@dataclass(frozen=True, eq=False)
class Scores:
    wcss: float
    total_ss: float  # The WCSS of a single cluster.
    mean_distance: float  # To the row's own centroid: Euclidean, or 1 - cosine.
    calinski_harabasz: float | None
    davies_bouldin: float | None
    cluster_wcss: Floats  # (k,)


def scores(
    X: ArrayLike,
    labels: ArrayLike,
    centroids: ArrayLike,
    *,
    weights: ArrayLike | None = None,
    metric: str = "euclidean",
    on_progress: OnProgress | None = None,
) -> Scores:
    """Scores a clustering in one pass. Weights count as copies, and what is undefined is None."""
    progress = Progress(on_progress)
    data = checked_data(X, weights, metric, progress)
    centres = checked_centroids(centroids, data, "centroids").copy()
    clusters = as_labels(labels, len(data), len(centres))

    def work(start: int, stop: int) -> tuple[Floats, Floats]:
        moments, squared = tally_block(data.rows, data.weights, clusters, centres, slice(start, stop))
        distances = np.sqrt(squared, squared)
        if data.weights.size:
            with np.errstate(all="ignore"):
                distances *= data.weights[start:stop]
        return moments, np.bincount(clusters[start:stop], distances, len(centres)).astype(float)

    moments, distances = (
        np.sum(part, axis=0) for part in zip(*progress.map(work, len(data), tally_rows(centres)), strict=True)
    )
    held = moments[:, MASS] > 0
    masses, wcss = moments[held, MASS], float(moments[:, SQUARES].sum())
    mass, total_ss = float(masses.sum()), _total_squares(centres[held], moments[held], data.cosine)
    if not math.isfinite(wcss + total_ss):
        refuse_magnitudes(data.rows)
    return Scores(
        wcss=wcss,
        total_ss=total_ss,
        mean_distance=(wcss / 2 if data.cosine else float(distances.sum())) / mass,
        calinski_harabasz=calinski_harabasz(wcss, total_ss, len(masses), mass),
        davies_bouldin=_davies_bouldin(centres[held], distances[held] / masses, progress),
        cluster_wcss=moments[:, SQUARES].copy(),
    )


def calinski_harabasz(wcss: float, total_ss: float, k: int, mass: float) -> float | None:
    """The spread between clusters over that within them, each for one degree of freedom."""
    if k < 2 or mass <= k or wcss <= 0:
        return None
    index = max(total_ss - wcss, 0.0) / wcss * (mass - k) / (k - 1)
    return index if math.isfinite(index) else None


def _total_squares(centroids: Floats, moments: Floats, cosine: bool) -> float:
    """Restates the clusters' squares about the one best centre: |x-m|^2 = |x-c|^2 + 2 (x-c)(c-m) + |c-m|^2."""
    sums, masses = moments[:, :MASS], moments[:, MASS, None]
    with np.errstate(all="ignore"):
        centre = centroids[0] + (masses * (centroids - centroids[0]) + sums).sum(axis=0) / masses.sum()
        if cosine:
            length = math.hypot(*centre)
            centre = centre / length if length else centroids[0]
        offsets = centroids - centre
        return float(moments[:, SQUARES].sum() + (offsets * (2 * sums + masses * offsets)).sum())


def _davies_bouldin(centroids: Floats, radii: Floats, progress: Progress) -> float | None:
    """The mean, over clusters, of the worst ratio of two clusters' radii to the distance between them."""
    points = read_only(centroids)

    def worst_ratio(cluster: int) -> float:
        apart = np.sqrt(nearest_squared(points, points[cluster : cluster + 1])[1])
        apart[cluster] = np.inf
        return float(((radii + radii[cluster]) / apart).max()) if apart.all() else math.inf

    blocks = progress.map(lambda start, stop: sum(map(worst_ratio, range(start, stop))), len(points), 32)
    return sum(blocks) / len(points) if len(points) > 1 and math.isfinite(sum(blocks)) else None
