"""The threads beside a running job: one renews the lease and shows progress, one notices a cancel or the deadline."""

import time
from collections import defaultdict
from contextlib import suppress
from threading import Event, Thread
from typing import Self

from store.errors import StoreUnavailable
from store.store import Tenant
from worker.endings import conclude, failure
from worker.queue import JobQueue, Ticket, if_redis_is_there

BEAT_SECONDS = 0.2


class EndedElsewhere(Exception):
    """The job has an outcome already, so its work is of no use."""


class ShuttingDown(Exception):
    """The worker was told to stop."""


class Heartbeat:
    def __init__(self, tenant: Tenant, queue: JobQueue, job_id: str, seconds: float, stopping: Event) -> None:
        self._tenant, self._queue, self._ticket = tenant, queue, Ticket(tenant.name, job_id)
        self._seconds, self._stopping = seconds, stopping
        self._started = self._stage_started = time.monotonic()
        self._stage, self._progress = "load", 0.0
        self._done, self._ended = Event(), Event()
        # Apart, so that a slow store can't cost the lease, nor a slow Redis delay a cancel.
        self._threads = [Thread(target=duty, daemon=True) for duty in (self._keep_lease, self._watch_for_end)]
        self.stage_seconds: dict[str, float] = defaultdict(float)

    def __enter__(self) -> Self:
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._enter_stage("")
        for thread in self._threads:
            thread.join()

    def on_stage(self, stage: str, progress: float) -> None:
        """Called by the work, on its own thread, which is where it can be stopped."""
        if self._ended.is_set():
            raise EndedElsewhere
        if self._stopping.is_set():
            raise ShuttingDown
        self._progress = max(self._progress, progress)
        if stage != self._stage:
            self._enter_stage(stage)

    def _enter_stage(self, stage: str) -> None:
        now = time.monotonic()
        self.stage_seconds[self._stage] += now - self._stage_started
        self._stage, self._stage_started = stage, now

    def _keep_lease(self) -> None:
        while not self._done.wait(BEAT_SECONDS):
            with if_redis_is_there():
                self._queue.renew_lease(self._ticket, round(self._progress, 3))

    def _watch_for_end(self) -> None:
        job_id = self._ticket.job_id
        while not self._done.wait(BEAT_SECONDS):
            with suppress(StoreUnavailable):
                if self._tenant.jobs.outcomes.has(job_id):
                    self._ended.set()
                elif time.monotonic() - self._started > self._seconds:
                    detail = f"The job ran past its limit of {self._seconds:g} s. Lower k, restarts or max_iter."
                    conclude(self._tenant, self._queue, job_id, failure("deadline_exceeded", detail))
