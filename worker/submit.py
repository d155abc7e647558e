"""Accepting a job. Once `submit` returns, the job is in the store and will end, whatever happens to Redis."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from engine.errors import InvalidInput, Refusal
from store.ids import new_id
from store.jobs import Claim, JobRequest
from store.store import Tenant
from worker.queue import JobQueue, Ticket, if_redis_is_there

log = logging.getLogger(__name__)


class QueueFull(Refusal):
    """The tenant has as many unfinished jobs as it may."""


@dataclass(frozen=True)
class Idempotency:
    key_digest: str
    request_digest: str


def submit(
    tenant: Tenant,
    queue: JobQueue,
    checked_request: Callable[[str], JobRequest],
    most_open: int,
    idempotency: Idempotency | None = None,
    inline_table: Path | None = None,
) -> JobRequest:
    """`checked_request` makes the request for a job id, or refuses it.

    A retry gets its job back unchecked, because its dataset may have gone or its alias moved since. If the first try
    was cut short, the retry finishes it.
    """
    jobs = tenant.jobs
    earlier = jobs.find_claim(idempotency.key_digest) if idempotency else None
    if earlier and idempotency and (accepted := jobs.requests.find(_job_of(earlier, idempotency))):
        return accepted

    job_id = new_id("job")  # Never the earlier one, which a racing delete may have made a tombstone.
    request = checked_request(job_id)
    if not earlier and len(jobs.open_ids()) >= most_open:
        raise QueueFull(
            "queue_full", f"You have {most_open:,} unfinished jobs, which is the limit. Wait, or cancel some."
        )
    if idempotency:
        claim = jobs.claim(idempotency.key_digest, Claim(job_id=job_id, request_digest=idempotency.request_digest))
        request = request.model_copy(update={"id": _job_of(claim, idempotency), "key_digest": idempotency.key_digest})
    if inline_table:
        tenant.datasets.keep_table(request.id, inline_table)
    if not jobs.open(request):
        return jobs.requests.get(request.id)
    if earlier:  # Recovery may have been clearing the first try's marker.
        jobs.mark_open(request.id)
    log.info("job accepted", extra={"job_id": request.id, "tenant": tenant.name, "kind": request.kind})
    with if_redis_is_there():
        queue.enqueue(Ticket(tenant.name, request.id))
    return request


def _job_of(claim: Claim, idempotency: Idempotency) -> str:
    if claim.request_digest != idempotency.request_digest:
        detail = "This Idempotency-Key was used for another request. Send the same request again, or use a new key."
        raise InvalidInput("idempotency_key_reused", detail)
    return claim.job_id
