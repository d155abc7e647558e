"""Whether newly scored rows still look like the training rows."""

import numpy as np
from pydantic import BaseModel, Field

from engine.arrays import Floats, Ints
from engine.preparation.binding import Binding
from engine.preparation.plan import CategoryFeature, NumberFeature, Plan, level_key
from engine.segments.members import Members
from engine.segments.model import Model
from engine.segments.report import Histogram
from engine.segments.scorer import Assignment
from engine.segments.summaries import NumberSummary, Summary
from engine.tables import Table

NOTABLE_PSI = 0.1
FALSE_ALARM_RATE = 0.001
BIN_EDGES = (0.02, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.98)
ROWS_COMPARED = 200_000


class ClusterDrift(BaseModel):
    id: int
    share: float
    expected_share: float


class ColumnDrift(BaseModel):
    column: str
    psi: float = Field(description="The population stability index: 0.1 is a notable shift, 0.25 a large one.")


class Drift(BaseModel):
    detected: bool = Field(description="Whether the cluster shares or any column moved, notably and beyond chance.")
    clusters: list[ClusterDrift]
    clusters_psi: float
    columns: list[ColumnDrift] = Field(description="The columns that moved, the farthest first.")
    outlier_share: float


def baseline(plan: Plan, table: Table, members: Members, summaries: dict[str, Summary]) -> list[Histogram]:
    """Histograms of the features over a uniform sample of the rows that were labelled, whatever their weight."""
    sample = members.sample
    rows = np.append(sample.rows[sample.uniform], sample.weightless)
    histograms = []
    for feature in plan.features:
        summary = summaries[feature.name]
        if isinstance(summary, NumberSummary) and len(values := summary.population_sample):
            if len(sample.weightless):
                more = table.numbers([feature.name])[sample.weightless, 0]
                values = np.sort(np.append(values, more[~np.isnan(more)]))
            edges = np.unique(values[(np.array(BIN_EDGES) * len(values)).astype(int)])
            counts = _number_counts(values, edges, len(rows))
            histograms.append(Histogram(column=feature.name, edges=edges.tolist(), counts=counts.tolist()))
        elif isinstance(feature, CategoryFeature):
            counts = _level_counts(table, feature.name, feature, rows)
            histograms.append(Histogram(column=feature.name, counts=counts.tolist()))
    return histograms


class DriftMeter:
    """Takes the scored rows part by part."""

    def __init__(self, model: Model, baseline: list[Histogram], binding: Binding, rows: int) -> None:
        self._model, self._baseline = model, baseline
        self._step = max(1, rows // ROWS_COMPARED)
        self._random = np.random.default_rng(0)
        features = model.preparation.features
        self._features = {feature.name: feature for feature in features}
        in_bound_order = sorted(features, key=lambda feature: isinstance(feature, CategoryFeature))
        self._columns = dict(zip((f.name for f in in_bound_order), binding.numbers + binding.categories, strict=False))
        self._counts = [np.zeros(len(histogram.counts), dtype=np.int64) for histogram in baseline]
        self._sizes, self._outliers, self._rows = np.zeros(model.k, dtype=np.int64), 0, rows

    def add(self, table: Table, assignment: Assignment, outliers: int) -> None:
        rows = np.flatnonzero(assignment.slots >= 0)
        self._sizes += np.bincount(assignment.slots[rows], minlength=self._model.k)
        self._outliers += outliers
        if self._step > 1:
            rows = rows[self._random.random(len(rows)) * self._step < 1]
        for histogram, counts in zip(self._baseline, self._counts, strict=True):
            feature, name = self._features[histogram.column], self._columns[histogram.column]
            if isinstance(feature, CategoryFeature):
                counts += _level_counts(table, name, feature, rows)
            elif isinstance(feature, NumberFeature):
                values = table.numbers([name])[rows, 0].astype(np.float64)
                values = values[~np.isnan(values) & ~np.isin(values, self._model.preparation.null_numbers)]
                counts += _number_counts(np.sort(values), np.array(histogram.edges), len(rows))

    def result(self) -> Drift:
        expected = np.array([cluster.size for cluster in self._model.clusters])
        level = FALSE_ALARM_RATE / (len(self._baseline) + 1)
        # Rows that get no label count as one more cluster, since no column's bins hold them.
        clusters_psi, clusters_moved = _compare(
            np.append(expected, self._model.rows - expected.sum()),
            np.append(self._sizes, self._rows - self._sizes.sum()),
            level,
            ordered=False,
        )
        compared = [
            _compare(np.array(h.counts), counts, level, ordered=h.edges is not None)
            for h, counts in zip(self._baseline, self._counts, strict=True)
        ]
        columns = [
            ColumnDrift(column=h.column, psi=psi)
            for h, (psi, moved) in zip(self._baseline, compared, strict=True)
            if moved
        ]
        rows = max(1, int(self._sizes.sum()))
        return Drift(
            detected=clusters_moved or bool(columns),
            clusters=[
                ClusterDrift(id=cluster.id, share=size / rows, expected_share=cluster.size / expected.sum())
                for cluster, size in zip(self._model.clusters, self._sizes.tolist(), strict=True)
            ],
            clusters_psi=clusters_psi,
            columns=sorted(columns, key=lambda column: -column.psi),
            outlier_share=self._outliers / rows,
        )


def _number_counts(ascending: Floats, edges: Floats, rows: int) -> Ints:
    """A value that equals an edge has a bin of its own, so that a move away from a common value such as 0 shows."""
    cuts = np.column_stack([np.searchsorted(ascending, edges, "left"), np.searchsorted(ascending, edges, "right")])
    return np.diff([0, *cuts.ravel(), len(ascending), rows])


def _level_counts(table: Table, name: str, feature: CategoryFeature, rows: Ints) -> Ints:
    """One bin for each of the feature's levels, one for all others, and one for gaps."""
    levels, slots = table.levels(name), feature.slots
    bins = np.array([slots.get(level_key(level), feature.width) for level in levels.values] + [feature.width + 1])
    return np.bincount(bins[levels.codes[rows]], minlength=feature.width + 2)


def _compare(expected: Ints, seen: Ints, level: float, *, ordered: bool) -> tuple[float, bool]:
    """The population stability index, and whether it is notable and passes a two-sample test at `level`.

    Pearson's test sees any change, but needs many rows. A number's `ordered` bins also get a rank test, which needs few
    to see a rise or a fall.
    """
    from scipy.special import chdtrc  # Slow to import, and only predict jobs need it.

    if not seen.any():
        return 0.0, False
    table = _merge_sparse_bins(np.array([expected, seen], dtype=float))
    if table.shape[1] < 2:
        return 0.0, False
    shares = (table + 0.5) / (table + 0.5).sum(axis=1, keepdims=True)
    psi = float(((shares[1] - shares[0]) * np.log(shares[1] / shares[0])).sum())
    even = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    chance = chdtrc(table.shape[1] - 1, ((table - even) ** 2 / even).sum())
    if ordered:
        chance = 2 * min(chance, chdtrc(1, _rank_statistic(expected[:-1], seen[:-1])))
    return psi, bool(psi >= NOTABLE_PSI and chance < level)


def _rank_statistic(expected: Ints, seen: Ints) -> float:
    """The square of Mann and Whitney's z, with each bin's rows tied."""
    both, old, new = expected + seen, float(expected.sum()), float(seen.sum())
    ranks = np.cumsum(both) - (both + old + new) / 2
    variance = old * new * float(both @ ranks**2) / max((old + new) * (old + new - 1), 1)
    return float(seen @ ranks) ** 2 / variance if variance else 0.0


def _merge_sparse_bins(table: Floats) -> Floats:
    """Joins neighbouring bins until each would hold a few rows of the smaller sample, as Pearson's test needs."""
    least = 3 * table.sum() / table.sum(axis=1).min()
    starts, held = [0], 0.0
    for position, count in enumerate(table.sum(axis=0).tolist()):
        held += count
        if held >= least:
            starts.append(position + 1)
            held = 0.0
    return np.add.reduceat(table, starts[:-1] or [0], axis=1)
