"""`fit`: checks a request, runs the search, and writes up the result."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from engine.arrays import Floats, Ints
from engine.errors import InvalidInput, quoted
from engine.inputs import as_centroids, as_rows, as_weights, is_cosine, read_only, require_finite, whole_number
from engine.kmeans.assignment import as_distances, nearest_squared
from engine.kmeans.data import Data
from engine.kmeans.lloyd import Stopping
from engine.kmeans.paths import Path, Settings, descend_from
from engine.kmeans.results import Clustering, Step, TraceStep
from engine.kmeans.samples import sample_ladder
from engine.kmeans.search import Search
from engine.progress import OnProgress, Progress

DEFAULT_TOL = 1e-5
INCUMBENT_ADVANTAGE = 0.005
MOST_TRACE_CELLS = 2_000_000  # rows x k, in each step


def fit(
    X: ArrayLike,
    k: int,
    *,
    weights: ArrayLike | None = None,
    init: str | ArrayLike = "k-means++",
    restarts: int = 10,
    max_iter: int = 300,
    tol: float = DEFAULT_TOL,
    seed: int = 0,
    metric: str = "euclidean",
    incumbent: ArrayLike | None = None,
    trace: bool = False,
    on_progress: OnProgress | None = None,
) -> Clustering:
    """Finds k clusters in the rows of X. See docs/engine.md for the options."""
    progress = Progress(on_progress)
    data = checked_data(X, weights, metric, progress)
    k, seed = whole_number("k", k, 1), whole_number("seed", seed, 0)
    settings = checked_settings(init if isinstance(init, str) else "k-means++", restarts, max_iter, tol, trace)
    check_trace_size(data, k, settings)
    distinct = distinct_rows(data, k, k, progress)
    if isinstance(init, str):
        rng = np.random.default_rng(seed)
        previous = None if incumbent is None else checked_centroids(incumbent, data, "incumbent")
        ladder = sample_ladder(data, distinct, rng, progress.part(0, 0.1)) if k > 1 else [data]
        path = best_path(ladder, k, settings, rng, progress.part(0.1, 1), previous)
    else:
        start = checked_centroids(init, data, "init")
        if len(start) != k:
            raise InvalidInput("invalid_option", f"init has {len(start)} centroids but k is {k}; make them agree.")
        path = descend_from(data, start, settings, progress)
    clustering = clustering_of(path, progress)
    progress.report(1)
    return clustering


def best_path(
    ladder: list[Data],
    k: int,
    settings: Settings,
    rng: np.random.Generator,
    progress: Progress,
    incumbent: Floats | None = None,
    hints: Iterable[Floats] = (),
) -> Path:
    """The search's winner on the ladder's last rung, or the incumbent's descent if that is nearly as good."""
    data = ladder[-1]
    if k == 1:
        return descend_from(data, data.rows[data.distinct_rows(1, progress)].astype(np.float64), settings, progress)
    search = Search(ladder, k, settings, rng)
    if incumbent is None:
        return search.run(progress, hints)
    challenger = search.run(progress.part(0, 0.7), hints)
    holder = descend_from(data, search.resized(incumbent, progress), settings, progress.part(0.7, 1))
    winner = holder if holder.wcss <= challenger.wcss * (1 + INCUMBENT_ADVANTAGE) else challenger
    return Path(data, winner.centroids, winner.wcss, winner.steps, challenger.starts, winner.descent)


def clustering_of(path: Path, progress: Progress) -> Clustering:
    descent = path.descent
    assert descent is not None
    history = tuple([Step(number, step.wcss, step.moved, stage) for number, (stage, step) in enumerate(path.steps, 1)])
    trace = tuple(
        _table(number, path.data, step.centroids, step.wcss, progress)
        for number, (_, step) in enumerate(path.steps, 1)
        if step.centroids is not None
    )
    return Clustering(
        descent.centroids, descent.labels, descent.wcss, len(history), descent.converged, history, path.starts, trace
    )


def _table(iteration: int, data: Data, centroids: Floats, wcss: float, progress: Progress) -> TraceStep:
    points = read_only(centroids)
    squared = np.column_stack([nearest_squared(data.rows, point[None], progress)[1] for point in points])
    labels = squared.argmin(axis=1).astype(np.int32)
    progress.report()
    return TraceStep(iteration, centroids, as_distances(squared, data.cosine), labels, wcss)


def checked_data(X: ArrayLike, weights: ArrayLike | None, metric: str, progress: Progress) -> Data:
    cosine = is_cosine(metric)
    rows = as_rows(X, cosine, progress)
    return Data(rows, as_weights(weights, len(rows)), cosine)


def checked_settings(init: object, restarts: int, max_iter: int, tol: float, trace: bool) -> Settings:
    if not isinstance(init, str) or init not in ("k-means++", "random"):
        raise InvalidInput("invalid_option", f"init is {quoted(init)}; use 'k-means++' or 'random'.")
    if not isinstance(tol, int | float | np.number) or not 0 <= tol < math.inf:
        raise InvalidInput("invalid_option", f"tol is {quoted(tol)}; use a number from 0 up.")
    stopping = Stopping(whole_number("max_iter", max_iter, 1), float(tol))
    return Settings(init == "random", whole_number("restarts", restarts, 1), stopping, trace)


def checked_centroids(values: ArrayLike, data: Data, name: str) -> Floats:
    centroids = as_centroids(values, data.columns, data.cosine, name)
    require_finite(centroids, name)
    return centroids


def check_trace_size(data: Data, k: int, settings: Settings) -> None:
    if settings.trace and len(data) * k > MOST_TRACE_CELLS:
        detail = f"A trace holds rows x k distances for each step, at most {MOST_TRACE_CELLS:,}; turn it off."
        raise InvalidInput("trace_too_large", detail)


def distinct_rows(data: Data, least: int, most: int, progress: Progress) -> Ints:
    """Up to `most` distinct rows. Refuses data with fewer than `least`."""
    distinct = data.distinct_rows(most, progress) if len(data) else np.empty(0, np.int64)
    if len(distinct) < least:
        counted = " of positive weight" if data.weights.size else " directions" if data.cosine else ""
        detail = f"k is {least}, but the data has only {len(distinct)} distinct rows{counted}; ask for fewer clusters."
        raise InvalidInput("too_few_distinct_rows", detail.replace("rows directions", "directions"))
    return distinct
