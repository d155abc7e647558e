"""How a job ends: whoever creates its outcome decides, and anyone may then finish the work."""

import logging

from store.errors import Conflict
from store.jobs import JobError, Outcome
from store.store import Tenant
from worker.queue import JobQueue, Ticket, if_redis_is_there

log = logging.getLogger(__name__)


def failure(code: str, detail: str) -> Outcome:
    return Outcome(status="failed", error=JobError(code=code, detail=detail))


def conclude(tenant: Tenant, queue: JobQueue, job_id: str, outcome: Outcome) -> bool:
    """Ends the job with `outcome`. False if it had ended already."""
    if tried := tenant.jobs.attempts.find(job_id):
        outcome = outcome.model_copy(update={"started_at": tried.started_at, "attempts": len(tried.run_ids)})
    if not tenant.jobs.outcomes.create(job_id, outcome):
        return False
    settle(tenant, queue, job_id, outcome)
    code = outcome.error and outcome.error.code
    log.info("job ended", extra={"job_id": job_id, "tenant": tenant.name, "status": outcome.status, "code": code})
    with if_redis_is_there():
        queue.tally({f"ended:{outcome.status}": 1})
    return True


def settle(tenant: Tenant, queue: JobQueue, job_id: str, outcome: Outcome) -> None:
    """Carries out an outcome. Safe to repeat, and recovery does, until the job's marker is gone."""
    ticket = Ticket(tenant.name, job_id)
    if outcome.model_id:
        tenant.models.publish(outcome.model_id)
    with if_redis_is_there():
        queue.announce_end(ticket)
        queue.forget(ticket)
    attempts = tenant.jobs.attempts.find(job_id)
    for run_id in attempts.run_ids if attempts else []:
        if run_id != outcome.run_id and not tenant.models.shelf.has(run_id):
            tenant.models.erase(run_id)
    tenant.jobs.close(job_id, outcome.run_id if outcome.predictions else None)


def cancel(tenant: Tenant, queue: JobQueue, job_id: str) -> None:
    if not conclude(tenant, queue, job_id, Outcome(status="canceled")):
        _settle_if_ended(tenant, queue, job_id)


def delete(tenant: Tenant, queue: JobQueue, job_id: str) -> None:
    """An outcome is carried out before its job goes, so that the model it names is not lost."""
    tenant.jobs.requests.get(job_id)
    if not _settle_if_ended(tenant, queue, job_id):
        raise Conflict("job_not_finished", "The job has not ended. Cancel it first.")
    tenant.jobs.delete(job_id)


def _settle_if_ended(tenant: Tenant, queue: JobQueue, job_id: str) -> bool:
    if outcome := tenant.jobs.outcomes.find(job_id):
        settle(tenant, queue, job_id, outcome)
    return outcome is not None
