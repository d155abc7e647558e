"""Submitting, watching and ending jobs."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Header, Request, Response
from starlette.concurrency import run_in_threadpool

from engine.preparation.binding import bind_columns
from service import openapi
from service.bodies import read_body, read_json
from service.context import PAGE_ITEMS, Cursor, Limit, ModelReference, Services, WithServices, WithTenant
from service.fit_requests import checked_fit, decode_fit, digest_of, named_in_the_body
from service.schemas import FitRequest, PredictionsRequest
from service.waiting import preferred_wait
from store.jobs import JobRequest
from store.shelf import Page
from store.store import Tenant
from worker import endings
from worker.status import Job, describe
from worker.submit import Idempotency, submit

router = APIRouter(prefix="/v1", tags=["jobs"])

Prefer = Annotated[str | None, Header(description="`wait=N` holds the answer until the job ends, for up to N seconds.")]
IdempotencyKey = Annotated[
    str | None, Header(min_length=1, max_length=255, description="Any retry with this key gets the same job.")
]
_ENDED_IN_TIME: dict[int | str, dict[str, Any]] = {200: {"model": Job, "description": "It ended within the wait."}}


@dataclass(frozen=True)
class Submitter:
    """What both kinds of job share: the headers that they honour, and the answer."""

    services: Services
    tenant: Tenant
    response: Response
    seconds: float
    key: str | None

    async def __call__(self, checked: Callable[[str], JobRequest], digest: str, rows: Path | None = None) -> Job:
        services, tenant = self.services, self.tenant
        idempotency = Idempotency(hashlib.sha256(self.key.encode()).hexdigest(), digest) if self.key else None
        most_open = services.settings.max_queued_jobs
        request = await run_in_threadpool(submit, tenant, services.queue, checked, most_open, idempotency, rows)
        job = await _after_waiting(services, tenant, request, self.seconds)
        self.response.status_code = 200 if job.ended and self.seconds else 202
        self.response.headers["Location"] = f"/v1/jobs/{job.id}"
        return job


async def _submitter(
    services: WithServices,
    tenant: WithTenant,
    response: Response,
    prefer: Prefer = None,
    idempotency_key: IdempotencyKey = None,
) -> Submitter:
    return Submitter(services, tenant, response, preferred_wait(prefer), idempotency_key)


WithSubmitter = Annotated[Submitter, Depends(_submitter)]


async def _after_waiting(services: Services, tenant: Tenant, request: JobRequest, seconds: float) -> Job:
    return await services.waiters.until_ended(request.id, partial(describe, tenant, services.queue, request), seconds)


@router.post("/jobs", status_code=202, responses=_ENDED_IN_TIME, openapi_extra=openapi.body(FitRequest))
async def fit(request: Request, services: WithServices, tenant: WithTenant, submitter: WithSubmitter) -> Job:
    """Fits a model. An accepted job always ends, exactly once, as succeeded, failed or canceled."""
    settings = services.settings
    body = await read_body(request, settings.max_json_bytes)
    with services.store.blobs.scratch.file() as rows:
        limits = services.upload_limits, settings.max_json_depth
        decoded = await services.offload.run(decode_fit, body, rows, *limits, size=len(body))
        del body
        return await submitter(
            partial(checked_fit, tenant, settings, decoded), decoded.digest, rows if decoded.inline_table else None
        )


@router.post(
    "/models/{model}/predictions",
    status_code=202,
    responses=_ENDED_IN_TIME,
    openapi_extra=openapi.body(PredictionsRequest),
)
async def score_dataset(
    request: Request, reference: ModelReference, tenant: WithTenant, submitter: WithSubmitter
) -> Job:
    """Labels a whole dataset as a job, and reports its drift. The labels are at `/v1/jobs/{job_id}/labels`."""
    asked = await read_json(request, PredictionsRequest)

    def checked(job_id: str) -> JobRequest:
        model = tenant.models.shelf.get(tenant.aliases.resolve(reference))
        with named_in_the_body():
            dataset = tenant.datasets.shelf.get(asked.dataset_id)
        bind_columns(model.preparation, [column.name for column in dataset.columns], dataset.read_as.header)
        return JobRequest(id=job_id, kind="predict", name=asked.name, dataset_id=dataset.id, model_id=model.id)

    return await submitter(checked, digest_of([reference, asked.model_dump()]))


@router.get("/jobs")
def list_jobs(
    services: WithServices, tenant: WithTenant, limit: Limit = PAGE_ITEMS, cursor: Cursor = None
) -> Page[Job]:
    page = tenant.jobs.requests.page(limit, cursor)
    return Page(items=services.store.blobs.each(partial(describe, tenant, services.queue), page.items), next=page.next)


@router.get("/jobs/{job_id}")
async def get_job(job_id: str, services: WithServices, tenant: WithTenant, prefer: Prefer = None) -> Job:
    request = await run_in_threadpool(tenant.jobs.requests.get, job_id)
    return await _after_waiting(services, tenant, request, preferred_wait(prefer))


@router.post("/jobs/{job_id}/cancel")
def cancel_job(job_id: str, services: WithServices, tenant: WithTenant) -> Job:
    """Stops a queued or running job. One that has ended already stays as it is."""
    request = tenant.jobs.requests.get(job_id)
    endings.cancel(tenant, services.queue, job_id)
    return describe(tenant, services.queue, request)


@router.delete("/jobs/{job_id}", status_code=204)
def delete_job(job_id: str, services: WithServices, tenant: WithTenant) -> None:
    """Deletes a job that has ended, and frees its idempotency key. A fit's model stays."""
    endings.delete(tenant, services.queue, job_id)
