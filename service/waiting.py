"""Requests that wait for a job to end. They share one subscription, and look at the store too in case Redis is away."""

import asyncio
import re
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress

from redis import RedisError
from redis.asyncio import Redis
from starlette.concurrency import run_in_threadpool

from worker.queue import TIMEOUTS, JobQueue
from worker.status import Job

LONGEST_WAIT_SECONDS = 600
LOOK_AGAIN_SECONDS = 1.0


def preferred_wait(prefer: str | None) -> float:
    """The seconds that a Prefer header (RFC 7240) asks for. What can't be understood is ignored, as that says."""
    found = re.search(r'(?:^|[,;])\s*wait\s*=\s*"?(\d{1,9}(?:\.\d{1,9})?)', prefer or "", re.IGNORECASE)
    return min(float(found[1]), LONGEST_WAIT_SECONDS) if found else 0


class Waiters:
    def __init__(self, queue: JobQueue) -> None:
        self._queue = queue
        self._events: dict[str, set[asyncio.Event]] = defaultdict(set)
        self.closing = False  # Once set, waiting requests get the job as it stands.

    async def listen(self) -> None:
        while True:
            with suppress(RedisError, OSError):
                async with Redis.from_url(self._queue.url, **TIMEOUTS) as redis, redis.pubsub() as channel:
                    await channel.subscribe(self._queue.ended_channel)
                    while True:
                        if message := await channel.get_message(ignore_subscribe_messages=True, timeout=30):
                            for event in self._events.get(message["data"].decode(errors="replace"), ()):
                                event.set()
            await asyncio.sleep(0.5)

    async def until_ended(self, job_id: str, describe: Callable[[], Job], seconds: float) -> Job:
        deadline, woken = time.monotonic() + seconds, asyncio.Event()
        self._events[job_id].add(woken)
        try:
            while True:
                woken.clear()
                job = await run_in_threadpool(describe)
                if job.ended or self.closing or (left := deadline - time.monotonic()) <= 0:
                    return job
                with suppress(TimeoutError):
                    await asyncio.wait_for(woken.wait(), min(left, LOOK_AGAIN_SECONDS))
        finally:
            self._events[job_id].discard(woken)
            if not self._events[job_id]:
                del self._events[job_id]
