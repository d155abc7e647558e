"""The training rows by cluster, and a sample of them from which to take quantiles and draw."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.arrays import Bools, Floats, Ints
from engine.compiled import kernel
from engine.inputs import read_only
from engine.preparation.statistics import quantiles

SAMPLE_ROWS = 30_000
SAMPLE_ROWS_OF_A_CLUSTER = 1000


@dataclass(frozen=True)
class Members:
    slots: Ints  # (table rows,) int32; negative for a dropped row.
    weights: Floats  # (table rows,)
    weighted: bool
    k: int
    seed: int

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.slots + 1, minlength=self.k + 1)[1:]

    @cached_property
    def totals(self) -> Floats:
        """Each cluster's weight."""
        return np.bincount(self.slots + 1, self.weights, self.k + 1)[1:].astype(float)

    def means(self, cells: Floats) -> tuple[Floats, Floats]:
        """For `cells` (table rows, columns): each cluster's mean, and the weight of its cells that have a value."""
        means, present = np.zeros((2, self.k, cells.shape[1]))
        for column in range(cells.shape[1]):
            values = read_only(np.ascontiguousarray(cells[:, column], dtype=np.float64))
            sums, present[:, column] = _sum_by_cluster(values, self.slots, self.weights, self.k)
            means[:, column] = np.divide(sums, present[:, column], out=sums * np.nan, where=present[:, column] > 0)
        return means, present

    def level_totals(self, codes: Ints, levels: int) -> Floats:
        """The weight at each level, as (k, levels + 1). The last column is for gaps."""
        return _tally_levels(codes, self.slots, self.weights, np.zeros((self.k + 1, levels + 1)))[:-1]

    @cached_property
    def sample(self) -> "Sample":
        """Every row of a small table. Of a large one, a uniform draw, topped up from the small clusters."""
        chance = min(1.0, SAMPLE_ROWS / self.sizes.sum())
        wanted = min(SAMPLE_ROWS_OF_A_CLUSTER, max(100, SAMPLE_ROWS // self.k))
        chances = np.append(np.clip(wanted / np.maximum(self.sizes, 1), chance, 1), 0).astype(np.float32)
        draws = np.random.default_rng(self.seed).random(len(self.slots), dtype=np.float32)
        rows = np.flatnonzero(draws < chances[self.slots])
        weightless = rows[(self.weights[rows] == 0) & (draws[rows] < chance)]
        rows = rows[self.weights[rows] > 0]
        weights = self.weights[rows] if self.weighted else None
        return Sample(rows, self.slots[rows], weights, draws[rows] < chance, self.k, weightless)


@dataclass(frozen=True)
class Sample:
    """Arrays of (sampled rows,). Within a cluster every row had the same chance."""

    rows: Ints
    slots: Ints
    weights: Floats | None
    uniform: Bools  # The part in which all rows had the same chance, which stands for the population.
    k: int
    weightless: Ints  # The rows that only their weight of 0 kept out of the uniform part.

    def ascending(self, values: Floats) -> Ints:
        """The sample's positions that have a value, in its order."""
        present = np.flatnonzero(~np.isnan(values))
        return present[np.argsort(values[present])]

    def cluster_quantiles(self, values: Floats, ascending: Ints, shares: tuple[float, ...]) -> Floats:
        slots = self.slots[ascending].astype(np.min_scalar_type(self.k))  # Narrow integers get a radix sort.
        order = ascending[np.argsort(slots, kind="stable")]
        return quantiles(values[order], self.weights_at(order), shares, np.bincount(slots, minlength=self.k))

    def weights_at(self, positions: Ints) -> Floats | None:
        return None if self.weights is None else self.weights[positions]


@kernel
def _tally_levels(codes: Ints, slots: Ints, weights: Floats, totals: Floats) -> Floats:
    """A gap's code and a dropped row's slot are -1, which is the last column or row."""
    for row in range(len(codes)):
        totals[slots[row], codes[row]] += weights[row]
    return totals


@kernel
def _sum_by_cluster(values: Floats, slots: Ints, weights: Floats, k: int) -> tuple[Floats, Floats]:
    sums, present = np.zeros(k), np.zeros(k)
    for row in range(len(values)):
        if slots[row] >= 0 and not np.isnan(values[row]):
            sums[slots[row]] += weights[row] * values[row]
            present[slots[row]] += weights[row]
    return sums, present
