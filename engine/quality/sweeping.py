"""A sweep over k: the WCSS curve from one sample, and only the chosen k finished on all rows."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from engine.arrays import Floats
from engine.inputs import read_only, whole_number
from engine.kmeans.assignment import nearest_squared
from engine.kmeans.data import Data
from engine.kmeans.fitting import (
    DEFAULT_TOL,
    best_path,
    check_trace_size,
    checked_centroids,
    checked_data,
    checked_settings,
    clustering_of,
    distinct_rows,
)
from engine.kmeans.paths import Path, Settings, descend_from
from engine.kmeans.results import Clustering
from engine.kmeans.samples import sample_ladder
from engine.kmeans.search import Search
from engine.progress import OnProgress, Progress
from engine.quality.choice import LOOK_AHEAD, choose, elbow
from engine.quality.indices import calinski_harabasz
from engine.quality.silhouettes import silhouette_of


@dataclass(frozen=True)
class Candidate:
    k: int
    wcss: float
    silhouette: float | None
    calinski_harabasz: float | None


@dataclass(frozen=True, eq=False)
class Sweep:
    candidates: tuple[Candidate, ...]  # From k=1. On large data they are estimates, but for the chosen k's WCSS.
    elbow: int
    chosen: int
    reason: str
    clustering: Clustering


def sweep(
    X: ArrayLike,
    k_min: int,
    k_max: int,
    *,
    weights: ArrayLike | None = None,
    init: str = "k-means++",
    restarts: int = 10,
    max_iter: int = 300,
    tol: float = DEFAULT_TOL,
    seed: int = 0,
    metric: str = "euclidean",
    incumbent: ArrayLike | None = None,
    trace: bool = False,
    on_progress: OnProgress | None = None,
) -> Sweep:
    """Fits every k up to `k_max`, chooses one from `k_min` on, and finishes it. The options are those of `fit`."""
    progress = Progress(on_progress)
    data = checked_data(X, weights, metric, progress)
    k_min, rng = whole_number("k_min", k_min, 1), np.random.default_rng(whole_number("seed", seed, 0))
    k_max = whole_number("k_max", k_max, k_min)
    settings = checked_settings(init, restarts, max_iter, tol, trace)
    previous = None if incumbent is None else checked_centroids(incumbent, data, "incumbent")
    distinct = distinct_rows(data, 1, k_max + LOOK_AHEAD, progress)
    k_min, k_max = min(k_min, len(distinct)), min(k_max, len(distinct))
    check_trace_size(data, k_max, settings)

    ladder = sample_ladder(data, distinct, rng, progress.part(0, 0.1))
    quick = settings._replace(restarts=-(-settings.restarts // 4), trace=False)
    paths: list[Path] = []
    for k in range(1, len(distinct) + 1):
        part = progress.part(0.1 + 0.5 * (k - 1) / len(distinct), 0.1 + 0.5 * k / len(distinct))
        paths.append(best_path(ladder[:2], k, quick, rng, part, hints=[path.centroids for path in paths[-1:]]))
        _keep_descending(paths, ladder, quick, rng, part)
    chosen, reason = choose([path.wcss for path in paths], k_min, k_max, len(data))

    paths, found = paths[:k_max], paths[chosen - 1]
    final = best_path(ladder, chosen, settings, rng, progress.part(0.6, 0.9), previous, [found.centroids])
    curve = [path.wcss for path in paths]
    if found.data is data and (chosen == 1 or final.wcss <= curve[chosen - 2]):
        paths[chosen - 1] = final
        _keep_descending(paths, ladder, quick, rng, progress)
        curve = [path.wcss for path in paths]
    elif found.wcss:  # The curve is a sample's, so the one exact point sets its scale.
        curve = [final.wcss * (wcss / found.wcss) for wcss in curve]
    else:
        curve = [wcss + final.wcss for wcss in curve]

    mass = float(data.weights.sum()) if data.weights.size else len(data)
    silhouettes = _silhouettes(paths, ladder[0], progress.part(0.9, 1))
    candidates = tuple(
        Candidate(k, wcss, score, calinski_harabasz(wcss, curve[0], k, mass))
        for k, (wcss, score) in enumerate(zip(curve, silhouettes, strict=True), 1)
    )
    clustering = clustering_of(final, progress)
    progress.report(1)
    return Sweep(candidates, elbow(curve), chosen, reason, clustering)


def _keep_descending(
    paths: list[Path], ladder: list[Data], settings: Settings, rng: np.random.Generator, progress: Progress
) -> None:
    """Replaces a solution that is worse than the one before it by that one plus a centroid, which can't be."""
    for index in range(1, len(paths)):
        fewer = paths[index - 1]
        if paths[index].wcss > fewer.wcss:
            start: Floats = Search(ladder, index + 1, settings, rng).resized(fewer.centroids, progress)
            paths[index] = descend_from(fewer.data, start, settings, progress)


def _silhouettes(paths: list[Path], sample: Data, progress: Progress) -> list[float | None]:
    """Each solution's silhouette on the same small sample, which for small data is all of it."""

    def work(index: int, _: int) -> float | None:
        labels = nearest_squared(sample.rows, read_only(paths[index].centroids), progress)[0]
        return silhouette_of(sample, labels, None, 0, progress.part(index / len(paths), (index + 1) / len(paths))).score

    return progress.map(work, len(paths), 1)
