"""The silhouette (Rousseeuw, 1987): exact while that is cheap, and beyond that an estimate with its standard error.

The estimate averages independent rounds. Each scores a sample of every cluster's rows against another sample of every
cluster's rows, so no cluster can be missed, and the spread between rounds covers both kinds of sampling error.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from engine.arrays import Floats, Ints
from engine.inputs import as_labels, refuse_magnitudes, whole_number
from engine.kmeans.data import Data
from engine.kmeans.fitting import checked_data
from engine.moments import tally_block, tally_rows
from engine.progress import OnProgress, Progress, block_rows
from engine.quality.pairs import Members, mean_distances
from engine.sampling import draw
from engine.simd import LANES
from engine.tiles import frame_of

EXACT_ROWS = 10_000
_ROUNDS = 10
_SCORED_ROWS, _FEWEST_SCORED = 1600, 4  # In a round: in all, and for each cluster.
_MEMBER_ROWS, _FEWEST_MEMBERS = 2400, 128
_ANCHOR_ROWS = 64
_FLOAT32_REACH = 30  # A frame serves a cluster whose radius is at least 1/30 of its distance from the origin.


@dataclass(frozen=True, eq=False)
class Silhouette:
    score: float | None  # None for a single cluster.
    exact: bool
    standard_error: float
    by_cluster: Floats  # (k,); 0 for a cluster with no rows
    rows: Ints  # The rows that were scored, ascending,
    values: Floats  # and their silhouettes.


class _Draw(NamedTuple):
    """Some of a cluster's rows, and the share of its mass that each stands for."""

    rows: Ints
    shares: Floats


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
    """Weights count as copies, and a row alone in its cluster scores 0. By default it is exact up to 10,000 rows."""
    progress = Progress(on_progress)
    data = checked_data(X, weights, metric, progress)
    result = silhouette_of(data, as_labels(labels, len(data)), exact, whole_number("seed", seed, 0), progress)
    progress.report(1)
    return result


def silhouette_of(data: Data, labels: Ints, exact: bool | None, seed: int, progress: Progress) -> Silhouette:
    """`silhouette`, for checked input."""
    by_cluster = np.zeros(int(labels.max()) + 1)
    names, groups = _group(data, labels)
    if len(groups) < 2:
        return Silhouette(None, True, 0.0, by_cluster, np.empty(0, np.int64), np.empty(0))
    clusters = _Clusters(data, groups)
    progress.report()
    if exact is None:
        exact = sum(map(len, groups)) <= EXACT_ROWS
    if exact:
        whole = [clusters.whole(cluster) for cluster in range(len(groups))]
        rounds = [(whole, whole)]
    else:
        rounds = clusters.sampled(labels, names, seed, progress.part(0, 0.3))

    values = clusters.score(rounds, progress.part(0 if exact else 0.3, 1))
    if not all(np.isfinite(part).all() for part in values):
        refuse_magnitudes(data.rows)
    means = np.array([_cluster_means(scored, part) for (scored, _), part in zip(rounds, values, strict=True)])
    by_cluster[names] = means.mean(axis=0)
    estimates = (means * clusters.shares).sum(axis=1)
    error = 0.0 if exact else float(estimates.std(ddof=1)) / math.sqrt(len(rounds))
    rows, firsts = np.unique(np.concatenate([part.rows for scored, _ in rounds for part in scored]), return_index=True)
    return Silhouette(float(estimates.mean()), exact, error, by_cluster, rows, np.concatenate(values)[firsts])


def _group(data: Data, labels: Ints) -> tuple[Ints, list[Ints]]:
    """The labels that have rows of positive weight, and those rows."""
    order = np.argsort(labels.astype(np.min_scalar_type(labels.max())), kind="stable")  # A radix sort, if narrow.
    if data.weights.size and not data.weights.all():
        order = order[data.weights[order] > 0]
        labels = labels[order]
    sizes = np.bincount(labels)
    names = np.flatnonzero(sizes)
    return names, np.split(order, sizes[names].cumsum()[:-1])


def _cluster_means(scored: list[_Draw], values: Floats) -> Floats:
    starts = np.cumsum([0] + [len(part.rows) for part in scored[:-1]])
    return np.add.reduceat(values * np.concatenate([part.shares for part in scored]), starts)


_Round = tuple[list[_Draw], list[_Draw]]  # For each cluster: the rows to score, and the members to measure them by.


class _Clusters:
    def __init__(self, data: Data, groups: list[Ints]) -> None:
        self._data, self._groups = data, groups
        self._masses = np.array(
            [data.weights[rows].sum() if data.weights.size else len(rows) for rows in groups], float
        )
        self.shares = self._masses / self._masses.sum()
        # An anchor is a point amid a cluster's rows. A few of them place it well enough.
        self._anchors, self._radii = np.empty((len(groups), data.columns)), np.empty(len(groups))
        with np.errstate(all="ignore"):
            for cluster, rows in enumerate(groups):
                few = np.sort(data.rows[rows[:: len(rows) // _ANCHOR_ROWS + 1]], axis=0).astype(np.float64)
                self._anchors[cluster] = few[len(few) // 2]
                self._radii[cluster] = (few[len(few) * 3 // 4] - few[len(few) // 4]).max()
        if not np.isfinite(self._anchors).all():
            refuse_magnitudes(data.rows)

    def whole(self, cluster: int) -> _Draw:
        rows = self._groups[cluster]
        return _Draw(rows, self._data.weights_at(rows) / self._masses[cluster])

    def sampled(self, labels: Ints, names: Ints, seed: int, progress: Progress) -> list[_Round]:
        data = self._data
        anchors, distances = np.zeros((int(labels.max()) + 1, data.columns)), np.empty(len(data))
        anchors[names] = self._anchors

        def measure(start: int, stop: int) -> None:
            squared = tally_block(data.rows, data.weights, labels, anchors, slice(start, stop))[1]
            distances[start:stop] = squared if data.cosine else np.sqrt(squared)

        def sample(cluster: int, _: int) -> list[tuple[_Draw, _Draw]]:
            return self._sample_cluster(cluster, distances, np.random.default_rng([seed, cluster]))

        progress.map(measure, len(data), tally_rows(anchors))
        draws = progress.map(sample, len(self._groups), 1)
        return [([pair[0] for pair in one], [pair[1] for pair in one]) for one in zip(*draws, strict=True)]

    def _sample_cluster(self, cluster: int, distances: Floats, rng: np.random.Generator) -> list[tuple[_Draw, _Draw]]:
        """Rows to score go by weight. Members go by distance too, because far ones weigh most in a mean distance."""
        rows, share = self._groups[cluster], self.shares[cluster]
        weights, spread = self._data.weights_at(rows), distances[rows]
        with np.errstate(all="ignore"):
            typical = float(np.einsum("i,i", spread, weights) / self._masses[cluster])
        if not math.isfinite(typical):
            refuse_magnitudes(self._data.rows)
        spread += 2 * typical or 1.0

        def draws(count: int, importance: Floats) -> list[_Draw]:
            if len(rows) <= count:
                return [self.whole(cluster)] * _ROUNDS
            picks = draw(importance, count, rng, _ROUNDS)
            shares = weights[picks] / importance[picks]
            return list(map(_Draw, rows[picks], shares / shares.sum(axis=1, keepdims=True)))

        scored = draws(max(_FEWEST_SCORED, round(_SCORED_ROWS * share)), weights)
        members = draws(
            max(_FEWEST_MEMBERS, round(_MEMBER_ROWS * (share + 1 / len(self.shares)) / 2)), spread * weights
        )
        return list(zip(scored, members, strict=True))

    def score(self, rounds: list[_Round], progress: Progress) -> list[Floats]:
        """For each round, the silhouettes of its rows in order."""
        origin, scale = frame_of(np.concatenate([self._anchors, self._anchors + self._radii[:, None]]))
        remote = np.abs(self._anchors - origin).max(axis=1) > _FLOAT32_REACH * self._radii
        blocks = []
        for number, (scored, drawn) in enumerate(rounds):
            members = Members(
                np.concatenate([part.rows for part in drawn]).astype(np.uint32),
                np.concatenate([part.shares for part in drawn]),
                np.cumsum([len(part.rows) for part in drawn]),
            )
            rows, sizes = np.concatenate([part.rows for part in scored]), [len(part.rows) for part in scored]
            owners, ends = np.repeat(np.arange(len(scored)), sizes), np.cumsum(sizes)
            size = block_rows(len(members.rows), self._data.columns, most=512) // LANES * LANES
            # A remote cluster's rows get blocks, and so a frame, of their own.
            cuts = sorted({*range(0, len(rows), size), *ends[remote], *(ends - sizes)[remote], len(rows)})
            blocks += [(number, rows[a:b], owners[a:b], members) for a, b in zip(cuts, cuts[1:], strict=False)]

        def work(index: int, _: int) -> Floats:
            _, rows, owners, members = blocks[index]
            progress.report(index / len(blocks))
            return self._score_block(
                rows, owners, members, self._anchors[owners[0]] if remote[owners[0]] else origin, scale
            )

        values: list[list[Floats]] = [[] for _ in rounds]
        for block, part in zip(blocks, progress.map(work, len(blocks), 1), strict=True):
            values[block[0]].append(part)
        return list(map(np.concatenate, values))

    def _score_block(self, rows: Ints, owners: Ints, members: Members, origin: Floats, scale: float) -> Floats:
        data, places = self._data, np.arange(len(rows))
        picks = np.resize(rows, -(-len(rows) // LANES) * LANES).astype(np.uint32)
        means = mean_distances(data.rows, picks, members, origin, scale, data.cosine)[:, : len(rows)]
        masses = self._masses[owners]
        others = masses - np.minimum(data.weights_at(rows), 1.0)  # The row's own cluster, less one copy of the row.
        with np.errstate(all="ignore"):
            within = means[owners, places] * (masses / others)
            means[owners, places] = np.inf
            beyond = means.min(axis=0)
            larger = np.maximum(within, beyond)
            return np.where((others <= 0) | (larger == 0), 0.0, (beyond - within) / larger)
