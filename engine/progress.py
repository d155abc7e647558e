"""Progress reports, which are also the caller's chance to stop the work."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from engine.threads import map_blocks

T = TypeVar("T")

OnProgress = Callable[[float], object]

# Work is counted in rows x points x (columns + PAIR_OVERHEAD). A core does a few times 1e10 of these in a second.
PAIR_OVERHEAD = 6
WORK_BETWEEN_PULSES = 400_000_000


class _Stopped(Exception):
    """Ends a helper thread's block after the callback has raised on the calling thread."""


@dataclass
class _Listener:
    callback: OnProgress
    thread: int
    fraction: float = 0.0
    stopped: bool = False


class Progress:
    """A stretch of the whole job's 0 to 1. Any thread may report; only the calling one runs the callback."""

    def __init__(self, on_progress: OnProgress | None = None) -> None:
        self._listener = None if on_progress is None else _Listener(on_progress, threading.get_ident())
        self._start, self._length = 0.0, 1.0

    def part(self, start: float, stop: float) -> "Progress":
        part = Progress()
        part._listener = self._listener
        part._start, part._length = self._start + start * self._length, (stop - start) * self._length
        return part

    def report(self, fraction: float = 0.0) -> None:
        """Says how much of this stretch is done. The whole never goes back, so a bare call is only a sign of life."""
        listener = self._listener
        if listener is None:
            return
        listener.fraction = min(1.0, max(listener.fraction, self._start + fraction * self._length))
        if threading.get_ident() == listener.thread:
            try:
                listener.callback(listener.fraction)
            except BaseException:
                listener.stopped = True
                raise
        elif listener.stopped:
            raise _Stopped

    def map(self, work: Callable[[int, int], T], rows: int, block: int) -> list[T]:
        """`map_blocks`, with signs of life."""
        return map_blocks(work, rows, block, self.report)


def block_rows(points: int, columns: int, most: int = 65_536) -> int:
    """How many rows to measure against `points` points in one call to a kernel."""
    return max(16, min(most, WORK_BETWEEN_PULSES // (points * (columns + PAIR_OVERHEAD))))
