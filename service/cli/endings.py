"""How `centroidal fit` ends: promptly, quietly, and with nothing left behind."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, NoReturn

EXIT_FAILED = 1
EXIT_USAGE = 2
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGPIPE)


@contextmanager
def tidy_on_signals() -> Iterator[ExitStack]:
    """A stop signal unwinds the stack and then kills the process, which is how a shell knows to leave its loop.

    An exception would not do: imports and the compiler's callbacks swallow KeyboardInterrupt, or print it.
    """
    cleanup = ExitStack()

    def die(number: int, _: object) -> None:
        cleanup.close()
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    with _handled_by(die), cleanup:
        yield cleanup


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Stop signals wait until the block has ended."""
    held: list[int] = []
    with _handled_by(lambda number, _: held.append(number)):
        yield
    for number in held:
        signal.raise_signal(number)


@contextmanager
def _handled_by(handler: Any) -> Iterator[None]:
    # What `nohup` or `&` set to be ignored stays so. SIGPIPE is ignored only because Python does that.
    heeded = [n for n in _STOP_SIGNALS if n == signal.SIGPIPE or signal.getsignal(n) != signal.SIG_IGN]
    before = {number: signal.signal(number, handler) for number in heeded}
    try:
        yield
    finally:
        for number, earlier in before.items():
            signal.signal(number, earlier)


def exit_at_once(status: int) -> NoReturn:
    """Skips the interpreter's teardown, which is slow once the compiler is loaded."""
    sys.stderr.flush()  # `show` has flushed the output.
    os._exit(status)
