"""Stopwatches, and the words for what they show."""

import time
from collections.abc import Callable, Iterator
from typing import Generic, NamedTuple, TypeVar

T = TypeVar("T")

Rows = Iterator[dict[str, str]]  # A table, row by row.


class Timed(NamedTuple, Generic[T]):
    seconds: float
    result: T


def best(work: Callable[[], T], patience: float = 2.0) -> Timed[T]:
    """The quickest of up to seven runs. No more start once `patience` seconds have gone."""
    time.sleep(0.25)  # OpenMP threads keep spinning after their work, and would slow whoever comes next.
    runs: list[float] = []
    while True:
        started = time.perf_counter()
        result = work()
        runs.append(time.perf_counter() - started)
        if len(runs) == 7 or sum(runs) > patience:
            return Timed(min(runs), result)


def duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1e3:.3g} ms"


def times(ratio: float) -> str:
    return f"{ratio:.1f}x" if ratio < 10 else f"{ratio:.0f}x"
