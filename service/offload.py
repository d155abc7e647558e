"""Processes for parsing and drawing, which would otherwise hold the API's GIL and stall its predictions."""

import asyncio
import multiprocessing
import os
import signal
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from threading import Thread
from typing import TypeVar

from starlette.concurrency import run_in_threadpool

from service.problems import Unavailable
from service.processes.priority import give_way_to_the_api

T = TypeVar("T")

MOST_PROCESSES = 4
SMALL_BYTES = 64 << 10


class Offload:
    def __init__(self) -> None:
        self._pool = _new_pool()
        self._starting: Future[None] | None = None

    def start(self, *preparations: Callable[[], object]) -> None:
        """Starts a first process, so that no caller waits for its imports."""
        self._starting = self._pool.submit(_call_each, preparations)

    async def run(self, function: Callable[..., T], *arguments: object, size: int | None = None) -> T:
        """Input of a small `size` takes a thread instead: it is quicker, and never waits behind large work."""
        if size is not None and size <= SMALL_BYTES:
            return await run_in_threadpool(function, *arguments)
        if self._starting and not self._starting.done():  # Its end is nearer than a second process's would be.
            await asyncio.wait([asyncio.wrap_future(self._starting)])
        # A process that died while idle shows only now, so one more try is due.
        for _ in range(2):
            pool = self._pool
            try:
                return await asyncio.wrap_future(pool.submit(function, *arguments))
            except BrokenProcessPool:
                if pool is self._pool:
                    self._pool = _new_pool()
        raise Unavailable("out_of_memory", "The process at work on this died, probably for want of memory. Send less.")

    def close(self) -> None:
        for process in multiprocessing.active_children():
            process.kill()
        self._pool.shutdown(cancel_futures=True)


def _new_pool() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(MOST_PROCESSES, multiprocessing.get_context("spawn"), _settle_in)


def _settle_in() -> None:
    give_way_to_the_api()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)


def _call_each(functions: tuple[Callable[[], object], ...]) -> None:
    for function in functions:
        function()
