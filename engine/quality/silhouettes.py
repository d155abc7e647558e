"""The silhouette (Rousseeuw, 1987): exact while that is cheap, and beyond that an estimate with its standard error.

The estimate averages independent rounds. Each scores a sample of every cluster's rows against another sample of every
cluster's rows, so no cluster can be missed, and the spread between rounds covers both kinds of sampling error.
The least of several sampled means is too low. Half-samples show by how much, and that is added back.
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
# The least mean's bias, over what halving the samples adds to it: 1 between distinct rivals, 2.4 between equal ones.
_BIAS_PER_HALVING = 1.25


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
        members, splits = _laid_out(groups, drawn)
        rows, sizes = np.concatenate([part.rows for part in scored]), [len(part.rows) for part in scored]
        owners, ends = np.repeat(np.arange(len(scored)), sizes), np.cumsum(sizes)
        # Each block frames all the members again, so a block of wide rows is not cut as short as usual.
        size = max(128, block_rows(len(members.rows), groups.data.columns, most=512) // LANES * LANES)
        # A remote cluster's rows get blocks, and so a frame, of their own.
        cuts = sorted({*range(0, len(rows), size), *ends[remote], *(ends - sizes)[remote], len(rows)})
        blocks += [(number, rows[a:b], owners[a:b], members, splits) for a, b in pairwise(cuts)]

    def work(index: int, _: int) -> Floats:
        _, rows, owners, members, splits = blocks[index]
        progress.report(index / len(blocks))
        about = anchors[owners[0]] if remote[owners[0]] else origin
        picks = np.resize(rows, -(-len(rows) // LANES) * LANES).astype(np.uint32)
        sums = mean_distances(groups.data.rows, picks, members, about, scale, groups.data.cosine)
        return _values(groups, rows, owners, sums[:, : len(rows)], splits)

    values: list[list[Floats]] = [[] for _ in rounds]
    for block, part in zip(blocks, progress.map(work, len(blocks), 1), strict=True):
        values[block[0]].append(part)
    return list(map(np.concatenate, values))


def _laid_out(groups: Groups, drawn: list[Draw]) -> tuple[Members, Floats]:
    """The members, with each sampled cluster's second half after all the clusters.

    Also each cluster's share in its first half, which is 1 if it is there whole.
    """
    firsts, seconds, splits = list(drawn), [], np.ones(len(drawn))
    for cluster, (rows, shares) in enumerate(drawn):
        if len(rows) < groups.sizes[cluster] and 0 < (split := shares[::2].sum()) < 1:
            firsts[cluster], splits[cluster] = Draw(rows[::2], shares[::2]), split
            seconds.append(Draw(rows[1::2], shares[1::2]))
    parts = firsts + seconds
    members = Members(
        np.concatenate([part.rows for part in parts]).astype(np.uint32),
        np.concatenate([part.shares for part in parts]),
        np.cumsum([len(part.rows) for part in parts]),
    )
    return members, splits


def _values(groups: Groups, rows: Ints, owners: Ints, sums: Floats, splits: Floats) -> Floats:
    """The rows' silhouettes, from their distances to each part of the members."""
    places, means, halved = np.arange(len(rows)), sums[: len(splits)], splits < 1
    masses = groups.masses[owners]
    others = masses - np.minimum(groups.data.weights_at(rows), 1.0)  # The row's own cluster, less one copy of the row.

    def least_rival(distances: Floats) -> Floats:
        distances[owners, places] = np.inf
        return np.asarray(distances.min(axis=0))

    with np.errstate(all="ignore"):
        halves = []
        if halved.any():
            first, second = means / splits[:, None], means.copy()
            second[halved] = sums[len(splits) :] / (1 - splits[halved, None])
            halves = [least_rival(first), least_rival(second)]
            means[halved] += sums[len(splits) :]
        within = means[owners, places] * (masses / others)
        beyond = least_rival(means)
        if halves:
            beyond += _BIAS_PER_HALVING * np.maximum(beyond - sum(halves) / 2, 0)
        larger = np.maximum(within, beyond)
        return np.where((others <= 0) | (larger == 0), 0.0, (beyond - within) / larger)
