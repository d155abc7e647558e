"""Compiling the engine's kernels at start-up, once, however many processes start together."""

import sys
from contextlib import ExitStack
from pathlib import Path

from numba.core import event

import engine.pipeline
from store.scratch import locked


class _TakeTurns(event.Listener):
    """Numba raises its event only for a kernel that is not in its cache. Whoever waited finds the rest there."""

    def __init__(self, stack: ExitStack, announce: bool) -> None:
        self._stack: ExitStack | None = stack
        self._announce = announce

    def on_start(self, _: event.Event) -> None:
        if self._stack:
            if self._announce:
                print("Compiling the engine for this machine. It takes about half a minute, once.", file=sys.stderr)
            self._stack.enter_context(locked(Path(engine.__file__).parent))
            self._stack = None

    def on_end(self, _: event.Event) -> None:
        pass


def warm_up(threads: int | None, announce: bool = False) -> None:
    engine.set_threads(threads)
    with ExitStack() as stack, event.install_listener("numba:compile", _TakeTurns(stack, announce)):
        engine.pipeline.warm_up()
