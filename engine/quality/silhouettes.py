"""The silhouette (Rousseeuw, 1987): exact while that is cheap, and beyond that an estimate with its standard error.

The estimate averages independent rounds. Each scores a sample of every cluster's rows against another sample of every
cluster's rows, so no cluster can be missed, and the spread between rounds covers both kinds of sampling error.
"""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from engine.arrays import Floats, Ints
from engine.inputs import as_labels, refuse_magnitudes, whole_number
from engine.kmeans.data import Data
from engine.kmeans.fitting import checked_data
from engine.progress import PAIR_OVERHEAD, OnProgress, Progress, block_rows
from engine.quality.groups import Draw, Groups, Round
from engine.quality.pairs import Members, mean_distances
from engine.simd import LANES
from engine.tiles import frame_of

EXACT_ROWS = 10_000
_EXACT_WORK = 10**10
_EFFORTS = (1, 4)  # The larger sample is drawn only if the smaller one's standard error is above the next figure.
_CLOSE_ENOUGH = 0.0015
_FLOAT32_REACH = 30  # A frame serves a cluster whose radius is at least 1/30 of its distance from the origin.


@dataclass(frozen=True, eq=False)
class Silhouette:
    score: float | None  # None for a single cluster.
    exact: bool
    standard_error: float
    by_cluster: Floats  # (k,); 0 for a cluster with no rows
    rows: Ints  # The rows that were scored, ascending,
    values: Floats  # and their silhouettes.


def silhouette(
    X: ArrayLike,
    labels: ArrayLike,
    *,
    weights: ArrayLike | None = None,
    metric: str = "euclidean",
    exact: bool | None = None,
    seed: int = 0,
    on_progress: OnProgress | None = None,
) -> Silhouette:
    """Weights count as copies, and a row alone in its cluster scores 0.

    By default it is exact up to 10,000 rows, or fewer from about 100 columns on.
    """
    progress = Progress(on_progress)
    data = checked_data(X, weights, metric, progress)
    result = silhouette_of(data, as_labels(labels, len(data)), exact, whole_number("seed", seed, 0), progress)
    progress.report(1)
    return result


def silhouette_of(data: Data, labels: Ints, exact: bool | None, seed: int, progress: Progress) -> Silhouette:
    """`silhouette`, for checked input."""
    groups = Groups(data, labels)
    if len(groups.names) < 2:
        return Silhouette(None, True, 0.0, np.zeros(groups.k), np.empty(0, np.int64), np.empty(0))
    progress.report()
    if exact is None:
        exact = groups.rows <= EXACT_ROWS and groups.rows**2 * (data.columns + PAIR_OVERHEAD) <= _EXACT_WORK
    if exact:
        return _averaged(groups, [groups.whole()], progress)
    for effort in _EFFORTS:
        part = progress.part((effort - 1) / sum(_EFFORTS), effort / max(_EFFORTS))
        result = _averaged(groups, groups.sampled(effort, seed, part), part)
        if result.standard_error <= _CLOSE_ENOUGH:
            break
    return result


def _averaged(groups: Groups, rounds: list[Round], progress: Progress) -> Silhouette:
    """A lone round is taken to be all the rows."""
    values, exact = _score(groups, rounds, progress), len(rounds) == 1
    if not all(np.isfinite(part).all() for part in values):
        refuse_magnitudes(groups.data.rows)
    means = np.array([_cluster_means(each.scored, part) for each, part in zip(rounds, values, strict=True)])
    by_cluster = np.zeros(groups.k)
    by_cluster[groups.names] = means.mean(axis=0)
    estimates = (means * groups.shares).sum(axis=1)
    error = 0.0 if exact else float(estimates.std(ddof=1)) / math.sqrt(len(rounds))
    rows, firsts = np.unique(np.concatenate([part.rows for each in rounds for part in each.scored]), return_index=True)
    return Silhouette(float(estimates.mean()), exact, error, by_cluster, rows, np.concatenate(values)[firsts])


def _cluster_means(scored: list[Draw], values: Floats) -> Floats:
    starts = np.cumsum([0] + [len(part.rows) for part in scored[:-1]])
    return np.add.reduceat(values * np.concatenate([part.shares for part in scored]), starts)


def _score(groups: Groups, rounds: list[Round], progress: Progress) -> list[Floats]:
    """For each round, the silhouettes of its rows in order."""
    anchors, radii = groups.anchors, groups.radii
    origin, scale = frame_of(np.concatenate([anchors, anchors + radii[:, None]]))
    remote = np.abs(anchors - origin).max(axis=1) > _FLOAT32_REACH * radii
    blocks = []
    for number, (scored, drawn) in enumerate(rounds):
        members = Members(
            np.concatenate([part.rows for part in drawn]).astype(np.uint32),
            np.concatenate([part.shares for part in drawn]),
            np.cumsum([len(part.rows) for part in drawn]),
        )
        rows, sizes = np.concatenate([part.rows for part in scored]), [len(part.rows) for part in scored]
        owners, ends = np.repeat(np.arange(len(scored)), sizes), np.cumsum(sizes)
        # Each block frames all the members again, so a block of wide rows is not cut as short as usual.
        size = max(128, block_rows(len(members.rows), groups.data.columns, most=512) // LANES * LANES)
        # A remote cluster's rows get blocks, and so a frame, of their own.
        cuts = sorted({*range(0, len(rows), size), *ends[remote], *(ends - sizes)[remote], len(rows)})
        blocks += [(number, rows[a:b], owners[a:b], members) for a, b in pairwise(cuts)]

    def work(index: int, _: int) -> Floats:
        _, rows, owners, members = blocks[index]
        progress.report(index / len(blocks))
        return _score_block(groups, rows, owners, members, anchors[owners[0]] if remote[owners[0]] else origin, scale)

    values: list[list[Floats]] = [[] for _ in rounds]
    for block, part in zip(blocks, progress.map(work, len(blocks), 1), strict=True):
        values[block[0]].append(part)
    return list(map(np.concatenate, values))


def _score_block(groups: Groups, rows: Ints, owners: Ints, members: Members, origin: Floats, scale: float) -> Floats:
    data, places = groups.data, np.arange(len(rows))
    picks = np.resize(rows, -(-len(rows) // LANES) * LANES).astype(np.uint32)
    means = mean_distances(data.rows, picks, members, origin, scale, data.cosine)[:, : len(rows)]
    masses = groups.masses[owners]
    others = masses - np.minimum(data.weights_at(rows), 1.0)  # The row's own cluster, less one copy of the row.
    with np.errstate(all="ignore"):
        within = means[owners, places] * (masses / others)
        means[owners, places] = np.inf
        beyond = means.min(axis=0)
        larger = np.maximum(within, beyond)
        return np.where((others <= 0) | (larger == 0), 0.0, (beyond - within) / larger)
