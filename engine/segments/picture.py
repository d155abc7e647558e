"""A small sample of the clustered rows, laid flat for the report's plots."""

import numpy as np

from engine.arrays import Floats, Ints
from engine.preparation.plan import NumberFeature, Plan
from engine.preparation.projection import principal_components
from engine.quality import Silhouette
from engine.segments.centroids import unscale
from engine.segments.report import Picture

POINTS = 2000
POINTS_OF_A_CLUSTER = 20
WIDEST_PLAIN_PCA = 64
SILHOUETTE_QUANTILES = 40


def picture(
    plan: Plan, matrix: Floats, slots: Ints, centers: Floats, ids: list[int], silhouette: Silhouette
) -> Picture:
    """`slots` has an entry for each row of `matrix`."""
    sizes = np.bincount(slots, minlength=len(ids))
    chances = np.maximum(POINTS / len(slots), min(POINTS_OF_A_CLUSTER, POINTS / len(ids)) / np.maximum(sizes, 1))
    random = np.random.default_rng(0)
    rows = np.flatnonzero(random.random(len(slots), dtype=np.float32) < chances.astype(np.float32)[slots])
    flat, axes = _flatten(plan, np.vstack([matrix[rows], centers]), len(rows))
    if flat.shape[1] == 1:  # One dimension: each cluster gets a jittered lane.
        lanes = np.append(slots[rows] + random.uniform(-0.3, 0.3, len(rows)), range(len(ids)))
        flat, axes = np.column_stack([flat, lanes]), [*axes, ""]
    return Picture(
        axes=(axes[0], axes[1]),
        points=flat[: len(rows)].tolist(),
        labels=np.array(ids)[slots[rows]].tolist(),
        centers=flat[len(rows) :].tolist(),
        silhouettes=_silhouette_profiles(silhouette, slots, len(ids)),
    )


def _flatten(plan: Plan, points: Floats, rows: int) -> tuple[Floats, list[str]]:
    """`points` holds `rows` sampled rows and then the centers. One or two numeric features keep their own units."""
    numbers = [feature for feature in plan.features if isinstance(feature, NumberFeature)]
    if len(numbers) == len(plan.features) <= 2 and not plan.projection and plan.metric == "euclidean":
        return np.column_stack(list(map(unscale, numbers, points.T))), [number.name for number in numbers]
    total = float(np.var(points[:rows] / (np.abs(points).max() or 1), axis=0).sum()) or 1.0
    points = points / (np.abs(points).max() or 1)
    reduced = _leading_subspace(points, rows) if points.shape[1] > WIDEST_PLAIN_PCA else points
    plane = principal_components(reduced[:rows], None, min(2, reduced.shape[1]))
    flat = np.einsum("ij,jk->ik", reduced - plane.mean, plane.axes)
    shares = np.var(flat[:rows], axis=0) / total
    return flat.round(5), [f"Component {place} ({share:.0%} of the variance)" for place, share in enumerate(shares, 1)]


def _leading_subspace(points: Floats, rows: int) -> Floats:
    """Wide points, cut to the few directions that matter most by power iteration (Halko, Martinsson and Tropp)."""
    centred = points - points[:rows].mean(axis=0)
    basis = np.random.default_rng(0).standard_normal((points.shape[1], 8))
    for _ in range(4):
        basis = np.linalg.qr(centred[:rows].T @ (centred[:rows] @ basis))[0]
    return np.asarray(centred @ basis)


def _silhouette_profiles(silhouette: Silhouette, slots: Ints, k: int) -> list[list[float]]:
    if silhouette.score is None:
        return []
    scored = slots[silhouette.rows]
    ordered = silhouette.values[np.lexsort((-silhouette.values, scored))]
    return [
        values[np.linspace(0, len(values) - 1, min(len(values), SILHOUETTE_QUANTILES)).astype(int)].round(3).tolist()
        for values in np.split(ordered.astype(float), np.cumsum(np.bincount(scored, minlength=k))[:-1])
    ]
