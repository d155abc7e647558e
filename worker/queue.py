"""What lives in Redis: the RQ queue, leases, progress and wake-ups. All of it can be rebuilt or done without."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from redis import Redis, RedisError
from rq import Queue
from rq.serializers import JSONSerializer
from rq.utils import as_text

log = logging.getLogger(__name__)

TIMEOUTS: dict[str, Any] = {"socket_connect_timeout": 1.0, "socket_timeout": 1.0}


class Ticket(NamedTuple):
    """All that the queue knows of a job."""

    tenant: str
    job_id: str

    def __str__(self) -> str:
        return f"{self.tenant}-{self.job_id}"

    @classmethod
    def parse(cls, text: str) -> "Ticket":
        tenant, _, job_id = text.rpartition("-")
        return cls(tenant, job_id)


@contextmanager
def if_redis_is_there() -> Iterator[None]:
    """For calls that recovery makes up for when they fail."""
    try:
        yield
    except RedisError as error:
        log.debug("redis call skipped", extra={"error": type(error).__name__})


class JobQueue:
    """Methods raise RedisError when Redis is away. Keys carry the store's id, so that stores can share a Redis."""

    def __init__(self, url: str, store_id: str, lease_seconds: float) -> None:
        self.url, self.name = url, f"centroidal-{store_id}"
        self.lease_seconds, self._lease_ms = lease_seconds, round(lease_seconds * 1000)
        self.ended_channel = f"{self.name}:ended"
        self._redis = Redis.from_url(url, max_connections=1000, **TIMEOUTS)
        self._rq = Queue(self.name, connection=self._redis, serializer=JSONSerializer)

    def enqueue(self, ticket: Ticket, at_front: bool = False) -> None:
        # Workers go by the id alone. The function's name is there for RQ's own tools to show.
        job = self._rq.create_job("worker.run.run_job", job_id=str(ticket), description=ticket.job_id)
        with self._redis.pipeline() as pipeline:
            self._rq.enqueue_job(job, pipeline=pipeline, at_front=at_front)
            pipeline.execute()

    def forget(self, ticket: Ticket) -> None:
        """Removes what RQ holds of a job that was taken, or that ended while it waited."""
        with self._redis.pipeline() as pipeline:
            for line in (self._rq.key, self._rq.intermediate_queue_key):
                pipeline.lrem(line, 0, str(ticket))
            pipeline.delete(self._rq.job_class.key_for(str(ticket)))
            pipeline.execute()

    def waiting(self) -> list[Ticket]:
        return [Ticket.parse(text) for text in self._rq.get_job_ids()]

    def take_lease(self, ticket: Ticket) -> bool:
        return bool(self._redis.set(self._lease(ticket), 0, nx=True, px=self._lease_ms))

    def renew_lease(self, ticket: Ticket, progress: float) -> None:
        self._redis.set(self._lease(ticket), progress, px=self._lease_ms)

    def release_lease(self, ticket: Ticket) -> None:
        self._redis.delete(self._lease(ticket))

    def progress(self, tickets: list[Ticket]) -> list[float | None]:
        """None for a job that nobody holds a lease on."""
        values = self._redis.mget([self._lease(ticket) for ticket in tickets]) if tickets else []
        return [None if value is None else float(value) for value in values]

    def announce_end(self, ticket: Ticket) -> None:
        self._redis.publish(self.ended_channel, ticket.job_id)

    def check_in(self, worker: str) -> None:
        """RQ's own count of workers is wrong after Redis is emptied, and slow to notice a death."""
        now = self._now()
        self._redis.zadd(f"{self.name}:workers", {worker: now + self.lease_seconds})
        self._redis.zremrangebyscore(f"{self.name}:workers", 0, now)

    def check_out(self, worker: str) -> None:
        self._redis.zrem(f"{self.name}:workers", worker)

    def workers(self) -> int:
        return int(self._redis.zcount(f"{self.name}:workers", self._now(), "+inf"))

    def tally(self, amounts: dict[str, float]) -> None:
        """Adds to counters that every API process reports."""
        with self._redis.pipeline(transaction=False) as pipeline:
            for counter, amount in amounts.items():
                pipeline.hincrbyfloat(f"{self.name}:tallies", counter, amount)
            pipeline.execute()

    def tallies(self) -> dict[str, float]:
        found = self._redis.hgetall(f"{self.name}:tallies")
        return {as_text(counter): float(amount) for counter, amount in found.items()}

    def _now(self) -> float:
        """By Redis's clock, so that machines needn't agree."""
        seconds, microseconds = self._redis.time()
        return seconds + microseconds / 1e6

    def _lease(self, ticket: Ticket) -> str:
        return f"{self.name}:lease:{ticket}"
