"""Summaries, turned into the profiles that users read."""

import math
from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.segments.members import Members
from engine.segments.model import Cell
from engine.segments.report import ClusterColumn, PopulationColumn, TypicalRow
from engine.segments.summaries import CategorySummary, NumberSummary, Summary, VectorSummary
from engine.tables import Table

MOST_ENTRIES = 20_000  # Clusters times columns; past it, the least important columns are left out.
MOST_SHARES = 30
POPULATION = -1


class Profiles:
    def __init__(self, summaries: dict[str, Summary], features: list[str], k: int) -> None:
        self._features = set(features)
        plain = {name: summary for name, summary in summaries.items() if not isinstance(summary, VectorSummary)}
        ranked = sorted(plain, key=lambda name: -round(plain[name].importance, 9))
        self.summaries = {name: plain[name] for name in ranked[: max(10, MOST_ENTRIES // k)]}

    def of_population(self) -> list[PopulationColumn]:
        return [
            PopulationColumn(**self._fields(name, POPULATION), importance=summary.importance)
            for name, summary in self.summaries.items()
        ]

    def of_cluster(self, slot: int) -> list[ClusterColumn]:
        columns = []
        for name, summary in self.summaries.items():
            if isinstance(summary, NumberSummary):
                contrast, level = summary.contrasts[slot], None
            else:
                # The level with the most surplus members, so that a rare one doesn't speak for the cluster.
                place = int(np.argmax(summary.shares[slot] - summary.shares[POPULATION]))
                contrast, level = summary.contrasts[slot, place], [*summary.levels, None][place]
            columns.append(ClusterColumn(**self._fields(name, slot), contrast=contrast, level=level))
        return sorted(columns, key=lambda column: -round(abs(column.contrast), 9))

    def typical_rows(
        self, table: Table, members: Members, distances: Floats, id_column: str | None
    ) -> dict[int, TypicalRow]:
        """The member nearest to each centroid, by slot."""
        least = np.full(members.k + 1, np.inf)
        eligible = np.where((members.weights > 0) & (members.slots >= 0), distances, np.inf)
        np.minimum.at(least, members.slots, eligible)
        nearest = np.flatnonzero((eligible == least[members.slots]) & (eligible < np.inf))
        rows = np.sort(nearest[np.unique(members.slots[nearest], return_index=True)[1]])
        chosen = table.take(rows)
        ids = [None] * len(rows) if id_column is None else chosen.written_list(id_column)
        columns = {name: self._cells(chosen, name) for name in table.names if name in self.summaries}
        return {
            int(members.slots[row]): TypicalRow(row=row, id=ids[at], values={n: c[at] for n, c in columns.items()})
            for at, row in enumerate(rows.tolist())
        }

    def _cells(self, table: Table, name: str) -> list[Cell]:
        if isinstance(self.summaries[name], NumberSummary):
            return [_defined(value) for value in table.numbers([name])[:, 0].tolist()]
        levels = table.levels(name)
        return [levels.values[code] if code >= 0 else None for code in levels.codes.tolist()]

    def _fields(self, name: str, slot: int) -> dict[str, Any]:
        summary, fields = self.summaries[name], {"column": name, "used": name in self._features}
        if isinstance(summary, CategorySummary):
            *shares, missing = summary.shares[slot].tolist()
            commonest = sorted(zip(summary.levels, shares, strict=True), key=lambda pair: -pair[1])[:MOST_SHARES]
            return fields | {"type": "categorical", "shares": dict(commonest), "missing": missing}
        q1, median, q3 = map(_defined, summary.quartiles[slot].tolist())
        numbers = {"mean": _defined(summary.means[slot]), "q1": q1, "median": median, "q3": q3}
        return fields | numbers | {"type": "numeric", "missing": round(float(summary.missing[slot]), 12)}


def _defined(value: float) -> float | None:
    return value if math.isfinite(value) else None
