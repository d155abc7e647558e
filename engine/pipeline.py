"""A table and options go in; a model, labels and a report come out. The worker and `centroidal fit` both run this."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

import engine
from engine import Clustering
from engine.arrays import Floats
from engine.errors import InvalidInput
from engine.options import FitOptions
from engine.preparation.learning import Training, learn
from engine.preparation.matrix import Matrix, build_matrix, check_memory, with_components
from engine.preparation.selection import select, spelt_as_in
from engine.quality import Sweep, scores, sweep
from engine.segments import lineage, matching
from engine.segments.centroids import starting_centers
from engine.segments.explanation import Explanation, Partition, explain
from engine.segments.labels import label_frame
from engine.segments.lineage import Numbering, Previous
from engine.segments.members import Members
from engine.segments.model import Model
from engine.segments.picture import picture
from engine.segments.report import Findings, HistoryStep, Report, SilhouetteSummary, SweepSummary, TraceStep
from engine.segments.scorer import Assigner, Scorer
from engine.segments.warnings import warnings
from engine.stages import OnStage, Stage
from engine.tables import Table, from_rows

MOST_TRACED_CELLS = 20_000


@dataclass(frozen=True)
class Fitted:
    model: Model
    findings: Findings
    labels: pl.DataFrame


def check(options: FitOptions, columns: Sequence[str], rows: int) -> FitOptions:
    """Refuses what can be seen without reading the data, and spells the options' columns as the table does."""
    wanted = options.k_range
    if wanted.min > rows and (isinstance(options.k, int) or isinstance(options.init, list)):  # A range is cut to fit.
        detail = (
            f"k is {wanted.min}, but the data has only {rows} rows, and each cluster needs a distinct one. Lower k."
        )
        raise InvalidInput("too_few_rows", detail)
    if options.trace and rows * min(wanted.max, rows) > MOST_TRACED_CELLS:
        detail = f"trace is for small data: rows times k may be {MOST_TRACED_CELLS:,}, and is {rows * wanted.max:,}."
        raise InvalidInput("trace_too_large", f"{detail} The report's history has the WCSS of each iteration.")
    return spelt_as_in(options, columns)


def fit_table(
    table: Table,
    options: FitOptions,
    previous: Previous | None = None,
    *,
    memory: int | None = None,
    on_stage: OnStage = lambda stage, done: None,
) -> Fitted:
    """`options` already holds what a refit inherits. A job that needs more than `memory` bytes is refused."""
    stage = Stage(on_stage, "prepare", 0, 0.15)
    options = check(options, table.names, table.rows)
    check_memory(table.rows, 0, memory)
    selection = select(table, options, stage)
    training = learn(table, selection, options, stage)
    if options.pca:
        training = replace(training, plan=with_components(table, training, options.pca, memory, stage))
    plan = training.plan
    matrix = build_matrix(table, training, plan, memory, stage)

    carried = matching.carry(previous.model, plan) if previous else None
    clustering, swept = _search(matrix.points, training, options, carried, Stage(on_stage, "cluster", 0.15, 0.8))
    numbering = _number(matrix.points, training, options, clustering, previous, carried)

    stage = Stage(on_stage, "measure", 0.8, 0.9)
    partition = _partition(table, matrix, training, options, clustering.centroids[numbering.order], numbering, stage)
    slots = partition.members.slots if training.kept is None else partition.members.slots[training.kept]
    drawn = picture(plan, matrix.points, slots, partition.centers, numbering.ids, partition.silhouette)
    del matrix

    stage = Stage(on_stage, "explain", 0.9, 0.97)
    explanation = explain(table, selection, partition, stage)
    resolved = {"k": len(numbering.ids), "features": list(selection.features), "id_column": plan.id_column}
    resolved |= {"columns": selection.columns, "scale": options.resolved_scale}
    model = Model(
        k=len(numbering.ids),
        rows=table.rows,
        features=list(selection.features),
        excluded=selection.excluded,
        options=options.model_copy(update=resolved),
        preparation=plan,
        wcss=partition.scores.wcss,
        silhouette=partition.silhouette.score,
        iterations=clustering.iterations,
        converged=clustering.converged,
        warnings=[],
        clusters=explanation.clusters,
        next_cluster_id=numbering.next_id,
    )
    ids = None if plan.id_column is None else table.written(plan.id_column)
    labels = label_frame(Scorer(model), partition.assignment, ids)
    report = _report(partition, explanation, clustering, swept)
    model.warnings = warnings(model, report, training.shapes, selection.repeating_id)
    if previous:
        report.changes = lineage.changes(previous.model, model, numbering)
        report.migration, report.migration_basis = lineage.migration(previous, table, labels, stage)
    return Fitted(model, Findings(report=report, picture=drawn, baseline=explanation.baseline), labels)


def warm_up() -> None:
    """Compiles or loads every kernel, so that no job or request waits for one."""
    engine.warm_up()
    fit_table(from_rows([[1.0, "a"], [2.0, "b"], [5.0, "a"]]), FitOptions(k=1, pca=2, metric="cosine"))


def _search(
    matrix: Floats, training: Training, options: FitOptions, carried: Floats | None, stage: Stage
) -> tuple[Clustering, Sweep | None]:
    given = starting_centers(training.plan, options.init) if isinstance(options.init, list) else None
    settings: dict[str, Any] = options.model_dump(include={"restarts", "max_iter", "tol", "seed", "metric", "trace"})
    settings |= {"weights": training.weights, "init": options.init if given is None else given, "on_progress": stage}
    if carried is not None and given is None:
        settings["incumbent"] = matching.as_start(carried, training.plan)
    wanted = options.k_range
    if given is not None or isinstance(options.k, int):
        return engine.fit(matrix, wanted.min, **settings), None
    swept = sweep(matrix, wanted.min, wanted.max, **settings)
    return swept.clustering, swept


def _number(
    matrix: Floats,
    training: Training,
    options: FitOptions,
    clustering: Clustering,
    previous: Previous | None,
    carried: Floats | None,
) -> Numbering:
    centers = clustering.centroids
    totals = np.bincount(clustering.labels, training.weights, len(centers)).astype(float)
    ranking = list(range(len(centers))) if isinstance(options.init, list) else lineage.by_size(centers, totals)
    if previous is None or carried is None:
        return lineage.number(ranking, None, {})
    wcss = scores(matrix, clustering.labels, centers, weights=training.weights, metric=options.metric).cluster_wcss
    return lineage.number(
        ranking, previous.model, matching.match(carried, training.plan, centers, np.sqrt(wcss / totals))
    )


def _partition(
    table: Table,
    matrix: Matrix,
    training: Training,
    options: FitOptions,
    centers: Floats,
    numbering: Numbering,
    stage: Stage,
) -> Partition:
    """Labels the rows as predict would, so that stored labels and predictions can never differ."""
    plan, kept, weights = training.plan, training.kept, training.weights
    assignment = Assigner(plan, centers).assign_training(table, matrix, kept, stage)
    slots = assignment.slots if kept is None else assignment.slots[kept]
    row_weights = np.ones(table.rows)
    if weights is not None:
        row_weights[slice(None) if kept is None else kept] = weights
    members = Members(assignment.slots, row_weights, weights is not None, len(centers), options.seed)
    measured = scores(matrix.points, slots, centers, weights=weights, metric=plan.metric, on_progress=stage)
    silhouette = engine.silhouette(
        matrix.points, slots, weights=weights, metric=plan.metric, seed=options.seed, on_progress=stage
    )
    return Partition(plan, centers, numbering, assignment, members, measured, silhouette)


def _report(partition: Partition, explanation: Explanation, clustering: Clustering, swept: Sweep | None) -> Report:
    measured, silhouette, order = partition.scores, partition.silhouette, partition.numbering.order
    id_of_label = np.array(partition.numbering.ids)[np.argsort(order)]
    trace = [
        TraceStep(
            iteration=step.iteration,
            centroids=step.centroids[order].tolist(),
            distances=step.distances[:, order].tolist(),
            labels=id_of_label[step.labels].tolist(),
            wcss=step.wcss,
        )
        for step in clustering.trace
    ]
    return Report(
        wcss=measured.wcss,
        total_ss=measured.total_ss,
        mean_distance=measured.mean_distance,
        calinski_harabasz=measured.calinski_harabasz,
        davies_bouldin=measured.davies_bouldin,
        restarts=list(clustering.restarts),
        silhouette=SilhouetteSummary.model_validate(silhouette, from_attributes=True),
        clusters=explanation.reports,
        population=explanation.population,
        history=[HistoryStep.model_validate(step) for step in clustering.history],
        sweep=swept and SweepSummary.model_validate(swept),
        trace=trace or None,
    )
