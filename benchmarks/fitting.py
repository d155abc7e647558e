"""The engine against scikit-learn, Intel's extension and faiss. A ratio is the peer's time over ours."""

import platform
import tracemalloc
from collections.abc import Callable
from functools import partial
from typing import Any

import faiss
import numpy as np
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score

import engine
from benchmarks.timing import Rows, best, duration, times
from benchmarks.workloads import matrices, numbers
from engine.arrays import Floats

ESTIMATORS = {"scikit-learn": KMeans}
if platform.machine() == "x86_64":
    from sklearnex.cluster import KMeans as IntelKMeans

    ESTIMATORS["Intel"] = IntelKMeans


def _estimator(kind: Any, X: Floats, k: int, **options: Any) -> Any:
    return kind(k, random_state=1, **options).fit(X).cluster_centers_


def _faiss(X: Floats, k: int, init: Floats | None = None, **options: Any) -> Any:
    """faiss trains without labelling, so the labelling is added."""
    single, kmeans = np.asarray(X, np.float32), faiss.Kmeans(X.shape[1], k, min_points_per_centroid=1, **options)
    kmeans.train(single, init_centroids=None if init is None else np.asarray(init, np.float32))
    kmeans.assign(single)
    return kmeans.centroids


def _wcss(X: Floats, centroids: Floats) -> float:
    return float(np.square(engine.nearest(X, centroids)[1]).sum())


def lloyd() -> Rows:
    """Up to 25 iterations from the same start."""
    engine.warm_up()
    for name, X, k in matrices():
        options: dict[str, Any] = {"init": X[:k], "max_iter": 25, "tol": 0}
        ours = best(partial(engine.fit, X, k, **options))
        peers: dict[str, Callable[[], Floats]] = {
            **{peer: partial(_estimator, kind, X, k, n_init=1, **options) for peer, kind in ESTIMATORS.items()},
            "Elkan": partial(_estimator, KMeans, X, k, n_init=1, algorithm="elkan", **options),
            "faiss": partial(_faiss, X, k, X[:k], niter=ours.result.iterations, max_points_per_centroid=len(X)),
        }
        runs = {peer: best(work) for peer, work in peers.items()}
        if not np.isclose(_wcss(X, runs["Elkan"].result), ours.result.wcss, rtol=1e-3):
            raise AssertionError(f"{name}: scikit-learn reached another answer")
        ratios = {peer: times(run.seconds / ours.seconds) for peer, run in runs.items()}
        yield {"Data": name, "Ours": duration(ours.seconds), **ratios}


def fit() -> Rows:
    """Our defaults against ten restarts and against faiss's defaults: their time, and their WCSS above ours."""
    engine.warm_up()
    for name, X, k in matrices():
        ours = best(partial(engine.fit, X, k))
        runs = {f"{peer} x10": best(partial(_estimator, kind, X, k, n_init=10)) for peer, kind in ESTIMATORS.items()}
        runs["faiss, one sampled run"] = best(partial(_faiss, X, k))
        cells = {
            peer: f"{times(run.seconds / ours.seconds)}, {_wcss(X, run.result) / ours.result.wcss - 1:+.2%}"
            for peer, run in runs.items()
        }
        yield {"Data": name, "Ours": duration(ours.seconds), **cells}


def silhouette() -> Rows:
    """The exact silhouette, and our estimate of it."""
    engine.warm_up()
    for rows, columns in (25_000, 4), (25_000, 20), (15_000, 80), (12_000, 384):
        X = numbers(rows, columns)
        labels = engine.fit(X, 7).labels
        exact, estimate = (best(partial(engine.silhouette, X, labels, exact=exact)) for exact in (True, False))
        yield {
            "Data": f"{rows:,} x {columns}",
            "Exact": duration(exact.seconds),
            "scikit-learn": times(best(partial(silhouette_score, X, labels)).seconds / exact.seconds),
            "Estimate": duration(estimate.seconds),
            "Its error": f"{(estimate.result.score or 0) - (exact.result.score or 0):+.4f}",
        }


def sweep() -> Rows:
    """Choosing k from 2 to 10, against one fit at the k that was chosen."""
    engine.warm_up()
    for columns in (3, 12, 40):
        X = numbers(1_000_000, columns)
        swept = best(partial(engine.quality.sweep, X, 2, 10))
        single = best(partial(engine.fit, X, swept.result.chosen))
        ratio = times(swept.seconds / single.seconds)
        yield {"Data": f"1,000,000 x {columns}", "Sweep": duration(swept.seconds), "Of one fit": ratio}


def memory() -> Rows:
    """The most memory that a fit holds beyond its input."""
    engine.warm_up()
    X = np.tile(numbers(1_000_000, 16), (20, 1))
    for k in (8, 200):
        tracemalloc.start()
        seconds = best(partial(engine.fit, X, k), patience=0).seconds
        share = tracemalloc.get_traced_memory()[1] / X.nbytes
        tracemalloc.stop()
        yield {"Data": f"20,000,000 x 16, k={k}", "Time": duration(seconds), "Of the matrix": f"{share:.2f}x"}
