"""The work of each kind of job, from stored inputs to files that no caller sees until the outcome names them."""

from contextlib import AbstractContextManager

from engine.options import FitOptions
from engine.pipeline import fit_table
from engine.segments.batch import score_table
from engine.segments.lineage import Previous
from engine.stages import OnStage
from engine.tables import Table
from store.jobs import JobRequest, Outcome, Predictions
from store.labels import ROWS_IN_A_PART
from store.store import Tenant


def perform(tenant: Tenant, request: JobRequest, run_id: str, memory: int, on_stage: OnStage) -> Outcome:
    if request.kind == "fit":
        return _fit(tenant, request, run_id, memory, on_stage)
    return _predict(tenant, request, run_id, on_stage)


def _fit(tenant: Tenant, request: JobRequest, run_id: str, memory: int, on_stage: OnStage) -> Outcome:
    previous = None
    if request.model_id:
        model = tenant.models.shelf.get(request.model_id)
        previous = Previous(model, tenant.models.labels(model).whole)
    with _table(tenant, request) as table:
        fitted = fit_table(table, FitOptions(**request.options), previous, memory=memory, on_stage=on_stage)
    on_stage("store", 0.97)
    tenant.models.draft(run_id, fitted, request.name, request.dataset_id, request.model_id)
    return Outcome(status="succeeded", run_id=run_id)


def _predict(tenant: Tenant, request: JobRequest, run_id: str, on_stage: OnStage) -> Outcome:
    model = tenant.models.shelf.get(request.model_id or "")
    baseline = tenant.models.findings(model).baseline
    with _table(tenant, request) as table:
        labels = tenant.jobs.labels(request.id, run_id, table.rows)
        scored = score_table(model, baseline, table, ROWS_IN_A_PART, labels.write, on_stage)
    predictions = Predictions(rows=labels.rows, scored=scored, names=model.names)
    return Outcome(status="succeeded", run_id=run_id, predictions=predictions)


def _table(tenant: Tenant, request: JobRequest) -> AbstractContextManager[Table]:
    if request.inline_table:
        return tenant.datasets.table(request.id, request.inline_table)
    dataset = tenant.datasets.shelf.get(request.dataset_id or "")
    return tenant.datasets.table(dataset.id, dataset)
