"""Scoring a whole table in parts, so that memory doesn't grow with it."""

from collections.abc import Callable

import polars as pl
from pydantic import BaseModel

from engine.preparation.binding import bind
from engine.segments.drift import Drift, DriftMeter
from engine.segments.labels import label_frame
from engine.segments.model import Model, Notice
from engine.segments.report import Histogram
from engine.segments.scorer import Scorer, unseen_notices
from engine.stages import OnStage, Stage
from engine.tables import Table


class Scored(BaseModel):
    drift: Drift
    warnings: list[Notice]
    id_column: str | None


def score_table(
    model: Model,
    baseline: list[Histogram],
    table: Table,
    part_rows: int,
    keep: Callable[[pl.DataFrame, int], None],
    on_stage: OnStage,
) -> Scored:
    """Hands the labels to `keep`, `part_rows` at a time, with the position of the first."""
    stage = Stage(on_stage, "score", 0, 1)
    scorer, binding = Scorer(model), bind(model.preparation, table)
    meter = DriftMeter(model, baseline, binding, table.rows)
    unseen: dict[str, list[str]] = {}
    for start in range(0, table.rows, part_rows):
        stage(start / table.rows)
        part = table.slice(start, min(start + part_rows, table.rows))
        assignment = scorer.assigner.assign(part, binding, start, stage)
        labels = label_frame(scorer, assignment, None if binding.id_column is None else part.written(binding.id_column))
        meter.add(part, assignment, int(labels["outlier"].sum()))
        unseen = assignment.unseen | unseen
        keep(labels, start)
    return Scored(drift=meter.result(), warnings=unseen_notices(unseen), id_column=binding.id_column)
