"""The engine's thread pool. Work is cut into blocks that don't depend on the thread count, so results don't either."""

import math
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from itertools import chain
from pathlib import Path
from typing import TypeVar

from threadpoolctl import threadpool_limits

T = TypeVar("T")

WAITING_PULSE_SECONDS = 0.05
CELLS_WORTH_A_THREAD = 50_000


def usable_cpus(cgroup: Path = Path("/sys/fs/cgroup")) -> int:
    """The CPUs that this process may use, going by its affinity and its container's quota."""
    cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for files in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):  # cgroup v2, then v1
        try:
            quota, period = map(int, " ".join((cgroup / name).read_text() for name in files).split())
        except (OSError, ValueError):  # No such controller, or a quota of "max".
            continue
        if quota > 0:
            return min(cpus, math.ceil(quota / period))
    return cpus


class _Pool:
    """The calling thread works too, so there is one helper fewer than there are threads."""

    def __init__(self, threads: int) -> None:
        self.helpers = threads - 1
        self.executor = ThreadPoolExecutor(max(1, self.helpers), thread_name_prefix="engine")


_pool = _Pool(usable_cpus())


def set_threads(threads: int | None) -> None:
    """Sets how many threads the engine and BLAS use. None means every CPU that the process may use."""
    global _pool
    if threads is not None and threads < 1:
        raise ValueError(f"The engine needs at least one thread, not {threads}.")
    _pool = _Pool(threads or usable_cpus())
    threadpool_limits(_pool.helpers + 1, user_api="blas")


def map_columns(work: Callable[[str], T], names: list[str], rows: int, pulse: Callable[[], None]) -> dict[str, T]:
    """`work(name)` for each column of a table, on as many threads as its size is worth."""
    block = max(1, CELLS_WORTH_A_THREAD // rows)
    blocks = map_blocks(lambda start, stop: list(map(work, names[start:stop])), len(names), block, pulse)
    return dict(zip(names, chain.from_iterable(blocks), strict=True))


def map_blocks(
    work: Callable[[int, int], T], rows: int, block: int, pulse: Callable[[], None] = lambda: None
) -> list[T]:
    """Runs `work(start, stop)` over `rows` in blocks of `block`, and returns the results in order.

    `pulse` is called on the calling thread, after each of its blocks and while it waits. If it or a block raises, no
    more blocks start. Calls may nest and may come from several threads, because a caller never waits for a helper
    that hasn't started.
    """
    if rows <= block:
        return [work(0, rows)] if rows else []
    starts = range(0, rows, block)
    unclaimed = iter(starts)
    results: dict[int, T] = {}

    def drain(after_block: Callable[[], None] = lambda: None) -> None:
        try:
            for start in unclaimed:
                results[start] = work(start, min(start + block, rows))
                after_block()
        finally:
            for _ in unclaimed:
                pass

    pool = _pool
    helpers = [pool.executor.submit(drain) for _ in range(min(pool.helpers, len(starts) - 1))]
    try:
        drain(pulse)
        helpers = [helper for helper in helpers if not helper.cancel()]
        while wait(helpers, WAITING_PULSE_SECONDS).not_done:
            pulse()
    except BaseException:
        wait([helper for helper in helpers if not helper.cancel()])
        raise
    for helper in helpers:
        helper.result()
    return [results[start] for start in starts]
