"""Recovery: every unfinished job is either queued or leased, or else it is lost and must be queued again.

A dead worker, a restart and an emptied Redis are all this one case. It reads only the markers of unfinished jobs, so
its cost doesn't grow with the store.
"""

import logging
import time

from pydantic import ValidationError

from store.store import Store, Tenant
from worker.endings import settle
from worker.queue import JobQueue, Ticket

log = logging.getLogger(__name__)

UNFINISHED_SUBMIT_SECONDS = 600


class Recovery:
    def __init__(self, store: Store, queue: JobQueue) -> None:
        self._store, self._queue = store, queue
        self._missing_since: dict[Ticket, float] = {}

    def run_pass(self) -> None:
        """A job is briefly neither queued nor leased as it is submitted or taken, so it must be missing twice."""
        earlier, self._missing_since = self._missing_since, {}  # A pass that fails starts the count again.
        tickets = [Ticket(tenant.name, job_id) for tenant, job_id in self._store.open_jobs()]
        waiting = set(self._queue.waiting()) if tickets else set()
        taken = [ticket for ticket in tickets if ticket not in waiting]
        missing = [ticket for ticket, lease in zip(taken, self._queue.progress(taken), strict=True) if lease is None]
        now = time.monotonic()
        self._missing_since = {ticket: earlier.get(ticket, now) for ticket in missing}
        # Lost jobs are older than any that wait, and the oldest must end up first.
        for ticket in reversed([ticket for ticket in missing if ticket in earlier]):
            try:
                self._recover(self._store.tenant(ticket.tenant), ticket, now - earlier[ticket])
            except ValidationError:  # One damaged record must not hold up the other jobs.
                log.error("job's record is damaged", extra={"job_id": ticket.job_id, "tenant": ticket.tenant})

    def _recover(self, tenant: Tenant, ticket: Ticket, seconds_missing: float) -> None:
        if outcome := tenant.jobs.outcomes.find(ticket.job_id):
            settle(tenant, self._queue, ticket.job_id, outcome)
        elif tenant.jobs.requests.has(ticket.job_id):
            log.info("job queued again", extra={"job_id": ticket.job_id, "tenant": tenant.name})
            self._queue.forget(ticket)
            self._queue.enqueue(ticket, at_front=True)
            del self._missing_since[ticket]
        elif seconds_missing > UNFINISHED_SUBMIT_SECONDS:
            tenant.jobs.abandon(ticket.job_id)
