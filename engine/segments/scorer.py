"""Labelling rows with a model: the one assignment routine, for training rows and new ones."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from engine import nearest
from engine.arrays import Bools, Floats, Ints
from engine.errors import InvalidInput, quoted
from engine.preparation.binding import Binding, bind, bind_by_name
from engine.preparation.encoder import Encoder
from engine.preparation.matrix import Matrix
from engine.preparation.plan import Plan
from engine.segments.model import Model, Notice
from engine.stages import Pulse, Stage
from engine.tables import Table
from engine.threads import map_blocks

DROPPED = -1


@dataclass(slots=True)
class Assignment:
    """Arrays of (rows,). A dropped row has the slot DROPPED and no distance."""

    slots: Ints  # Positions among the centers, which are not always the clusters' ids.
    distances: Floats
    reaches: Floats  # The distances without any clip or cap, which would hide an outlier.
    unseen: dict[str, list[str]]
    any_dropped: bool

    def put(self, rows: slice | Ints, part: "Assignment") -> None:
        self.slots[rows], self.distances[rows], self.reaches[rows] = part.slots, part.distances, part.reaches


class Assigner:
    def __init__(self, plan: Plan, centers: Floats) -> None:
        self.plan, self.centers, self.encoder = plan, centers, Encoder(plan)

    def assign(self, table: Table, binding: Binding, first_row: int = 0, pulse: Pulse = lambda: None) -> Assignment:
        if table.rows <= self.encoder.block_rows:
            return self._assign_block(table, binding, first_row)
        whole = Assignment(np.empty(table.rows, np.int32), np.empty(table.rows), np.empty(table.rows), {}, False)

        def fill(start: int, stop: int) -> dict[str, list[str]]:
            block = self._assign_block(table.slice(start, stop), binding, first_row + start)
            whole.put(slice(start, stop), block)
            return block.unseen

        for unseen in map_blocks(fill, table.rows, self.encoder.block_rows, pulse):
            whole.unseen = unseen | whole.unseen
        whole.any_dropped = bool(whole.slots.min() == DROPPED)
        return whole

    def assign_training(self, table: Table, matrix: Matrix, kept: Bools | None, pulse: Stage) -> Assignment:
        """The same answers for the training table, most of whose rows need not be prepared again."""
        slots, distances = np.full(table.rows, DROPPED, np.int32), np.empty(table.rows)
        at = slice(None) if kept is None else kept
        slots[at], distances[at] = nearest(matrix.points, self.centers, metric=self.plan.metric, on_progress=pulse)
        whole, rows = Assignment(slots, distances, distances.copy(), {}, kept is not None), matrix.special_rows
        if len(rows):
            whole.put(rows, self.assign(table.take(rows), bind_by_name(self.plan, table.names), pulse=pulse))
        return whole

    def _assign_block(self, table: Table, binding: Binding, first_row: int) -> Assignment:
        encoded = self.encoder.encode(table, binding, first_row)
        if encoded.dropped is not None:
            encoded.points[encoded.dropped] = self.centers[0]  # Any valid point: its label is not used.
        try:
            slots, distances = nearest(encoded.points, self.centers, metric=self.plan.metric)
        except InvalidInput:
            row = first_row + np.abs(encoded.points).max(axis=1).argmax() + 1
            raise InvalidInput("out_of_range", f"Row {row} holds a value too large to measure. Correct it.") from None
        reaches = distances
        if encoded.unbounded_points is not None:
            offsets = encoded.unbounded_points - self.centers[slots[encoded.bounded]]
            squares = np.einsum("ij,ij->i", offsets, offsets)
            reaches = distances.copy()
            reaches[encoded.bounded] = squares / 2 if self.plan.metric == "cosine" else np.sqrt(squares)
        if encoded.novelty is not None:
            distances, reaches = (np.hypot(lengths, np.sqrt(encoded.novelty)) for lengths in (distances, reaches))
        if encoded.dropped is not None:
            slots[encoded.dropped] = DROPPED
            distances[encoded.dropped] = reaches[encoded.dropped] = np.nan
        return Assignment(slots, distances, reaches, encoded.unseen, encoded.dropped is not None)


class Scorer:
    """A model, ready to answer."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.assigner = Assigner(model.preparation, np.array([cluster.center for cluster in model.clusters]))
        # Each has one more entry, which the slot DROPPED picks.
        self._ids = np.array([cluster.id for cluster in model.clusters] + [DROPPED], dtype=np.int32)
        self._names = np.array([cluster.name for cluster in model.clusters] + [None], dtype=object)
        self._fences: Floats = np.array([cluster.outlier_distance for cluster in model.clusters] + [np.inf])

    def ids(self, assignment: Assignment) -> Ints:
        return self._ids.take(assignment.slots)

    def outliers(self, assignment: Assignment) -> Bools:
        return assignment.reaches > self._fences.take(assignment.slots)

    def predict(self, table: Table) -> dict[str, Any]:
        """An answer's fields, as lists and arrays. NaN stands for null in the distances."""
        binding = bind(self.model.preparation, table)
        assignment = self.assigner.assign(table, binding)
        answer: dict[str, Any] = {
            "labels": self.ids(assignment),
            "distances": assignment.distances,
            "names": self._names.take(assignment.slots).tolist(),
            "outliers": self.outliers(assignment),
            "warnings": [notice.model_dump() for notice in unseen_notices(assignment.unseen)],
        }
        if assignment.any_dropped:
            for field in ("labels", "outliers"):
                answer[field] = np.where(assignment.slots == DROPPED, np.array(None), answer[field]).tolist()
        if binding.id_column is not None:
            answer["ids"] = table.written_list(binding.id_column)
        return answer


def unseen_notices(unseen: dict[str, list[str]]) -> list[Notice]:
    return [
        Notice(
            code="unseen_category",
            column=column,
            message=f"{quoted(column)} has values that training never saw, such as {', '.join(map(quoted, values))}. "
            "They count as different from every known level; refit to learn them.",
        )
        for column, values in unseen.items()
    ]
