"""A worker process: RQ's loop on the main thread, and recovery and tidying beside it."""

import logging
import os
import secrets
import signal
import time
from collections.abc import Callable
from threading import Event, Thread
from typing import Any

from redis import Redis, RedisError
from rq import Queue, SimpleWorker
from rq.exceptions import StopRequested
from rq.job import Job
from rq.serializers import JSONSerializer

from store import TENANT_NAME
from store.errors import StoreUnavailable
from store.ids import is_id
from store.store import Store
from store.tidying import tidy
from worker.queue import TIMEOUTS, JobQueue, Ticket, if_redis_is_there
from worker.recovery import Recovery
from worker.run import WorkerLimits, run_job

log = logging.getLogger(__name__)

PASSES_IN_A_LEASE = 6
TIDY_SECONDS = 3600
LONGEST_STOP_SECONDS = 7


class _Worker(SimpleWorker):
    """Runs jobs in this process, which keeps the kernels and the threads warm; a forked child would have neither."""

    max_connection_wait_time = 0.5

    def __init__(self, queue: JobQueue, run: Callable[[Ticket], None], stopping: Event) -> None:
        connection = Redis.from_url(queue.url, **TIMEOUTS | {"socket_timeout": 5.0})
        super().__init__(queue.name, connection=connection, serializer=JSONSerializer, worker_ttl=30)
        self._run, self._stopping = run, stopping

    def execute_job(self, job: Job, queue: Queue) -> None:
        """Only the id is read, so whoever can write to Redis still can't name a function or a callback to run."""
        self._run(Ticket.parse(job.id))

    def heartbeat(self, *args: Any, **kwargs: Any) -> None:
        """RQ calls this before each wait for a job, also while it retries a Redis that is away."""
        if self._stopping.is_set():
            raise StopRequested
        super().heartbeat(*args, **kwargs)

    @property
    def dequeue_timeout(self) -> int:
        return 1

    def run_maintenance_tasks(self) -> None:
        """Recovery does this work, from the store."""

    def subscribe(self) -> None:
        """RQ's commands are not used, and their thread can stall an exit."""

    def _install_signal_handlers(self) -> None:
        """`work` below does."""


def work(store: Store, queue: JobQueue, limits: WorkerLimits) -> None:
    """Takes jobs until SIGTERM or SIGINT, and outlasts any absence of Redis or the store."""
    stopping, name = _stop_on_signals(), secrets.token_hex(8)

    def run(ticket: Ticket) -> None:
        queue.forget(ticket)
        if TENANT_NAME.fullmatch(ticket.tenant) and is_id(ticket.job_id, "job"):
            _surviving(lambda: run_job(store.tenant(ticket.tenant), queue, ticket.job_id, limits, stopping))

    def repeat(chore: Callable[[], object], seconds: float) -> None:
        worked = True
        while not stopping.is_set():
            worked = _surviving(chore, quietly=not worked)
            stopping.wait(seconds)

    chores = {
        lambda: queue.check_in(name): queue.lease_seconds / PASSES_IN_A_LEASE,
        Recovery(store, queue).run_pass: queue.lease_seconds / PASSES_IN_A_LEASE,
        lambda: tidy(store, limits.retention): TIDY_SECONDS,
    }
    for chore in chores.items():
        Thread(target=repeat, args=chore, daemon=True).start()
    log.info("worker ready")
    repeat(lambda: _Worker(queue, run, stopping).work(), 0.5)
    with if_redis_is_there():
        queue.check_out(name)


def _surviving(chore: Callable[[], object], quietly: bool = False) -> bool:
    """Whether the chore worked. An outage that goes on is logged once, and not at every try."""
    try:
        chore()
        return True
    except (RedisError, StoreUnavailable) as error:
        level = logging.DEBUG if quietly else logging.WARNING
        log.log(level, "waiting for Redis or the store", extra={"error": str(error.__cause__ or error)})
    except Exception:
        log.exception("unexpected fault")
    return False


def _stop_on_signals() -> Event:
    stopping = Event()

    def stop() -> None:
        stopping.set()
        time.sleep(LONGEST_STOP_SECONDS)
        os._exit(1)  # The job didn't let go in time, so recovery takes it from a dead worker instead.

    # On a thread, because the handler may interrupt the main one while that holds the event's lock.
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: Thread(target=stop, daemon=True).start())
    return stopping
