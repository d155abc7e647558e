"""A job as callers see it, put together from the store and, for its progress, from Redis."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from engine.segments.drift import Drift
from engine.segments.model import Notice
from store.ids import made_at
from store.jobs import JobError, JobRequest
from store.models import StoredModel
from store.store import Tenant
from worker.queue import JobQueue, Ticket, if_redis_is_there


class Job(BaseModel):
    id: str
    name: str | None
    kind: Literal["fit", "predict"]
    status: Literal["queued", "running", "succeeded", "failed", "canceled"] = "queued"
    progress: float = Field(0, description="From 0 to 1.")
    attempts: int = Field(0, description="More than 1 if a worker died on the way.")
    created_at: datetime
    started_at: datetime | None = None
    finished_at: datetime | None = None
    error: JobError | None = None
    dataset_id: str | None
    model_id: str | None = Field(None, description="The model that a fit made, or that a predict job scores with.")
    model: StoredModel | None = Field(None, description="A fit's model, from its success until it is deleted.")
    drift: Drift | None = Field(None, description="Once a predict job has succeeded.")
    warnings: list[Notice] = Field([], description="A predict job's warnings; a fit's are in its model.")

    @property
    def ended(self) -> bool:
        return self.finished_at is not None


def describe(tenant: Tenant, queue: JobQueue, request: JobRequest) -> Job:
    job = Job(
        id=request.id,
        name=request.name,
        kind=request.kind,
        created_at=made_at(request.id),
        dataset_id=request.dataset_id,
    )
    if request.kind == "predict":
        job.model_id = request.model_id
    outcome = tenant.jobs.outcomes.find(request.id)
    if outcome is None or (outcome.model_id and tenant.models.is_draft(outcome.model_id)):
        if attempts := tenant.jobs.attempts.find(request.id):
            job.status = "running" if attempts.running else "queued"
            job.started_at, job.attempts = attempts.started_at, len(attempts.run_ids)
        if job.status == "running":
            with if_redis_is_there():
                job.progress = queue.progress([Ticket(tenant.name, job.id)])[0] or 0
        return job
    job.status, job.finished_at, job.error = outcome.status, outcome.finished_at, outcome.error
    job.started_at, job.attempts = outcome.started_at, outcome.attempts
    job.progress = float(outcome.status == "succeeded")
    if outcome.model_id:
        job.model_id, job.model = outcome.model_id, tenant.models.shelf.find(outcome.model_id)
    if outcome.predictions:
        job.drift, job.warnings = outcome.predictions.scored.drift, outcome.predictions.scored.warnings
    return job
