"""Rows by cluster, and the samples of them from which the silhouette is estimated."""

import math
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints
from engine.compiled import kernel
from engine.inputs import refuse_magnitudes
from engine.kmeans.data import Data
from engine.moments import squared_distance, weight_of
from engine.progress import Progress, block_rows
from engine.sampling import draw

_ROUNDS = 10
_SCORED_ROWS = 400  # In a round, for each unit of effort.
_MEMBER_ROWS, _FEWEST_MEMBERS = 2400, 128  # In a round: in all, and for each cluster.
_ANCHOR_ROWS = 64


class Draw(NamedTuple):
    """Some of a cluster's rows, and the share of its mass that each stands for."""

    rows: Ints
    shares: Floats


class Round(NamedTuple):
    """For each cluster: the rows to score, and the members to measure them by."""

    scored: list[Draw]
    members: list[Draw]


class Groups:
    """The clusters that have rows of positive weight. `names` are their labels, and arrays follow that order."""

    def __init__(self, data: Data, labels: Ints) -> None:
        self.data, self.k, self._labels = data, int(labels.max()) + 1, labels
        order, ends, masses = _by_cluster(labels, data.weights, self.k)
        self.names, self.rows = np.flatnonzero(masses), int(ends[-1])
        self._groups = np.split(order[: self.rows], ends[self.names[:-1]])
        self.sizes, self.masses = list(map(len, self._groups)), masses[self.names]
        self.shares = self.masses / self.masses.sum()
        self._spreads: Floats | None = None
        # An anchor is a point amid a cluster's rows. A few of them place it well enough.
        self.anchors, self.radii = np.empty((len(self.names), data.columns)), np.empty(len(self.names))
        with np.errstate(all="ignore"):
            for cluster, rows in enumerate(self._groups):
                few = np.sort(data.rows[rows[:: len(rows) // _ANCHOR_ROWS + 1]], axis=0).astype(np.float64)
                self.anchors[cluster] = few[len(few) // 2]
                self.radii[cluster] = (few[len(few) * 3 // 4] - few[len(few) // 4]).max()
        if not np.isfinite(self.anchors).all():
            refuse_magnitudes(data.rows)

    def whole(self) -> Round:
        every_row = list(map(self._whole, range(len(self.names))))
        return Round(every_row, every_row)

    def sampled(self, effort: int, seed: int, progress: Progress) -> list[Round]:
        spreads = self._spreads = self._distances_to_anchors(progress) if self._spreads is None else self._spreads

        def sample(cluster: int, _: int) -> list[tuple[Draw, Draw]]:
            return self._sample(cluster, spreads, effort, np.random.default_rng([seed, effort, cluster]))

        draws = progress.map(sample, len(self.names), 1)
        return [Round(*map(list, zip(*pairs, strict=True))) for pairs in zip(*draws, strict=True)]

    def _whole(self, cluster: int) -> Draw:
        rows = self._groups[cluster]
        return Draw(rows, self.data.weights_at(rows) / self.masses[cluster])

    def _distances_to_anchors(self, progress: Progress) -> Floats:
        data, labels = self.data, self._labels
        anchors, distances = np.zeros((self.k, data.columns)), np.empty(len(data))
        anchors[self.names] = self.anchors
        progress.map(
            lambda a, b: _measure(data.rows[a:b], labels[a:b], anchors, data.cosine, distances[a:b]),
            len(data),
            block_rows(32, data.columns),
        )
        return distances

    def _sample(self, cluster: int, spreads: Floats, effort: int, rng: np.random.Generator) -> list[tuple[Draw, Draw]]:
        """Rows to score go by weight. Members go by distance too, because far ones weigh most in a mean distance."""
        rows, share = self._groups[cluster], self.shares[cluster]
        weights, spread = self.data.weights_at(rows), spreads.take(rows)
        with np.errstate(all="ignore"):
            typical = float(np.einsum("i,i", spread, weights) / self.masses[cluster])
        if not math.isfinite(typical):
            refuse_magnitudes(self.data.rows)
        spread += 2 * typical or 1.0
        spread *= weights

        def draws(count: int, importance: Floats) -> list[Draw]:
            if len(rows) <= count:
                return [self._whole(cluster)] * _ROUNDS
            picks = draw(importance, count, rng, _ROUNDS)
            shares = weights[picks] / importance[picks]
            return list(map(Draw, rows[picks], shares / shares.sum(axis=1, keepdims=True)))

        # The score of a small cluster is reported too, so each has a quarter of an even share at least.
        even = 1 / len(self.names)
        scored = draws(effort * max(1, round(_SCORED_ROWS * max(share, even / 4))), weights)
        members = draws(max(_FEWEST_MEMBERS, round(_MEMBER_ROWS * (share + even) / 2)), spread)
        return list(zip(scored, members, strict=True))


@kernel
def _by_cluster(labels: Ints, weights: Floats, k: int) -> tuple[Ints, Ints, Floats]:
    """A counting sort of the rows of positive weight. Returns them, where each cluster's end, and its mass."""
    order, places, masses = np.empty(len(labels), np.int32), np.zeros(k + 1, np.int64), np.zeros(k)
    for row in range(len(labels)):
        places[labels[row] + 1] += weight_of(weights, row) > 0
        masses[labels[row]] += weight_of(weights, row)
    for cluster in range(k):
        places[cluster + 1] += places[cluster]
    for row in range(len(labels)):
        if weight_of(weights, row) > 0:
            order[places[labels[row]]] = row
            places[labels[row]] += 1
    return order, places[:k], masses


@kernel
def _measure(rows: Floats, labels: Ints, anchors: Floats, cosine: bool, distances: Floats) -> None:
    for row in range(len(rows)):
        squared = squared_distance(rows, row, anchors, labels[row])
        distances[row] = squared if cosine else math.sqrt(squared)
