"""Prometheus metrics. Requests are counted here; the queue's figures come from the store and Redis when asked for."""

import os
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from http import HTTPMethod

from prometheus_client import CollectorRegistry, Histogram, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector
from redis import RedisError

from store.errors import StoreUnavailable
from store.ids import made_at
from store.store import Store
from worker.queue import JobQueue

_REQUESTS = Histogram(
    "centroidal_request_seconds",
    "Time to answer a request.",
    ["method", "route", "status"],
    buckets=(0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60),
    registry=None,
)


def record_request(method: str, route: str, status: int, seconds: float) -> None:
    _series(method, route, status).observe(seconds)


@lru_cache(maxsize=1024)
def _series(method: str, route: str, status: int) -> Histogram:
    return _REQUESTS.labels(method if method in HTTPMethod.__members__ else "other", route, status)


def exposition(store: Store, queue: JobQueue) -> bytes:
    registry = CollectorRegistry()
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:  # `serve` sets it when it runs several API processes.
        MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    else:
        registry.register(_REQUESTS)
    registry.register(_Jobs(store, queue))
    return generate_latest(registry)


class _Jobs(Collector):
    def __init__(self, store: Store, queue: JobQueue) -> None:
        self._store, self._queue = store, queue

    def collect(self) -> Iterator[Metric]:
        """An outage is when metrics are needed most, so it costs only the figures of the part that is out."""
        for part, figures in ("store", self._from_store()), ("redis", self._from_redis()):
            found: list[Metric] = []
            with suppress(StoreUnavailable, RedisError):
                found = list(figures)
            yield GaugeMetricFamily(f"centroidal_{part}_up", "1 if it answers.", bool(found))
            yield from found

    def _from_store(self) -> Iterator[Metric]:
        yield GaugeMetricFamily("centroidal_unfinished_jobs", "Jobs queued or running.", len(self._store.open_jobs()))

    def _from_redis(self) -> Iterator[Metric]:
        waiting, workers, tallies = self._queue.waiting(), self._queue.workers(), self._queue.tallies()
        now = datetime.now(UTC)
        age = max(((now - made_at(ticket.job_id)).total_seconds() for ticket in waiting), default=0)
        yield GaugeMetricFamily("centroidal_queue_depth", "Jobs waiting for a worker.", len(waiting))
        yield GaugeMetricFamily("centroidal_queue_age_seconds", "How long the oldest waiting job has waited.", age)
        yield GaugeMetricFamily("centroidal_workers", "Workers that are alive.", workers)
        counters = {
            "ended": CounterMetricFamily("centroidal_jobs", "Jobs that ended.", labels=["status"]),
            "seconds": CounterMetricFamily("centroidal_job_stage_seconds", "Time that jobs took.", labels=["stage"]),
        }
        for name, amount in sorted(tallies.items()):
            kind, _, label = name.partition(":")
            counters[kind].add_metric([label], amount)
        yield from counters.values()
