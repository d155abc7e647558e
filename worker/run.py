"""One attempt at one job."""

import logging
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from threading import Event

from polars.exceptions import PanicException

from engine.errors import Refusal
from store.errors import StoreUnavailable
from store.ids import new_id
from store.jobs import Attempts, JobRequest, Outcome
from store.store import Tenant
from worker.endings import conclude, failure, settle
from worker.heartbeat import EndedElsewhere, Heartbeat, ShuttingDown
from worker.queue import JobQueue, Ticket, if_redis_is_there
from worker.tasks import perform

log = logging.getLogger(__name__)

MOST_ATTEMPTS = 3


@dataclass(frozen=True)
class WorkerLimits:
    memory: int
    job_seconds: float
    retention: timedelta | None


def run_job(tenant: Tenant, queue: JobQueue, job_id: str, limits: WorkerLimits, stopping: Event) -> None:
    """If this dies at any point, or raises because the store or Redis is away, recovery queues the job again."""
    ticket = Ticket(tenant.name, job_id)
    request = tenant.jobs.requests.find(job_id)
    if request is None or not queue.take_lease(ticket):
        return
    heartbeat, handed_back = Heartbeat(tenant, queue, job_id, limits.job_seconds, stopping), False
    try:
        with heartbeat:
            _attempt(tenant, queue, request, limits, heartbeat)
    except ShuttingDown:
        handed_back = True
        log.info("job handed back", extra={"job_id": job_id})
    finally:
        with if_redis_is_there():
            queue.release_lease(ticket)
            if handed_back:
                queue.enqueue(ticket, at_front=True)
            queue.tally({f"seconds:{stage}": seconds for stage, seconds in heartbeat.stage_seconds.items()})


def _attempt(tenant: Tenant, queue: JobQueue, request: JobRequest, limits: WorkerLimits, heartbeat: Heartbeat) -> None:
    jobs, job_id = tenant.jobs, request.id
    if jobs.outcomes.has(job_id):
        return
    before = jobs.attempts.find(job_id) or Attempts(started_at=datetime.now(UTC), run_ids=[])
    if len(before.run_ids) >= MOST_ATTEMPTS:
        detail = (
            f"The job was cut short in all {MOST_ATTEMPTS} attempts: its worker died, or could not write to the store. "
            "It may need more memory or disk than there is; try fewer rows or features."
        )
        conclude(tenant, queue, job_id, failure("too_many_attempts", detail))
        return

    run_id = new_id("model")
    jobs.attempts.put(job_id, Attempts(started_at=before.started_at, run_ids=[*before.run_ids, run_id]))
    log.info("job started", extra={"job_id": job_id, "tenant": tenant.name, "attempt": len(before.run_ids) + 1})
    try:
        outcome = _outcome_of(tenant, request, run_id, limits, heartbeat)
    except (ShuttingDown, StoreUnavailable) as interruption:
        tenant.models.erase(run_id)
        if isinstance(interruption, ShuttingDown):  # No fault of the job's, so the attempt doesn't count.
            jobs.attempts.put(job_id, before.model_copy(update={"running": False}))
        raise
    if outcome is None or not conclude(tenant, queue, job_id, outcome):
        _clear_after_losing(tenant, queue, job_id, run_id)


def _outcome_of(
    tenant: Tenant, request: JobRequest, run_id: str, limits: WorkerLimits, heartbeat: Heartbeat
) -> Outcome | None:
    try:
        return perform(tenant, request, run_id, limits.memory, heartbeat.on_stage)
    except EndedElsewhere:
        return None
    except (ShuttingDown, StoreUnavailable):
        raise
    except Refusal as refusal:
        return failure(refusal.code, refusal.detail)
    except MemoryError:
        return failure("not_enough_memory", "The worker ran out of memory. Try fewer rows, features or clusters.")
    except (Exception, PanicException):
        log.exception("job crashed", extra={"job_id": request.id})
        return failure(
            "internal_error", "The job met a fault in Centroidal. The worker's log has it under the job's id."
        )


def _clear_after_losing(tenant: Tenant, queue: JobQueue, job_id: str, run_id: str) -> None:
    """This run may have written files after the winner cleared up."""
    if outcome := tenant.jobs.outcomes.find(job_id):
        # A write to S3 that was retried can report a loss to itself.
        if outcome.run_id != run_id and not tenant.models.shelf.has(run_id):
            tenant.models.erase(run_id)
        settle(tenant, queue, job_id, outcome)
