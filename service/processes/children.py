"""A child process that is started again when it dies, and that doesn't outlive its parent."""

import ctypes
import logging
import signal
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from service.processes import EXIT_BAD_SETUP

log = logging.getLogger(__name__)

PR_SET_PDEATHSIG = 1
SHORTEST_LIFE_SECONDS = 1.0  # A child that keeps dying is started no more often than this.


@dataclass
class Child:
    name: str
    command: Sequence[str]
    environment: Mapping[str, str]
    descriptors: Sequence[int] = ()
    process: subprocess.Popen[bytes] | None = field(default=None, init=False)
    _started: float = field(default=-SHORTEST_LIFE_SECONDS, init=False)

    def keep_alive(self, setup_has_worked: bool) -> None:
        """Once the setup has worked, a child that can't use it has met an outage, and is started again like any."""
        status = self.process.poll() if self.process else 0
        if status == EXIT_BAD_SETUP and not setup_has_worked:
            raise SystemExit(EXIT_BAD_SETUP)
        if status is None or time.monotonic() - self._started < SHORTEST_LIFE_SECONDS:
            return
        if self.process:
            log.warning("child died, starting another", extra={"child": self.name, "exit_status": status})
        self._started = time.monotonic()
        # In a group of its own, Ctrl-C reaches it only through the supervisor, which stops children in order. Not in
        # a session of its own: Linux shares the CPU equally between sessions, whatever their niceness.
        self.process = subprocess.Popen(
            self.command,
            env=self.environment,
            pass_fds=self.descriptors,
            stdin=subprocess.DEVNULL,
            process_group=0,
            preexec_fn=_end_with_parent if sys.platform == "linux" else None,
        )


def stop(children: Sequence[Child], seconds: float) -> None:
    processes = [child.process for child in children if child.process]
    deadline = time.monotonic() + seconds
    for process in processes:
        process.terminate()
    for process in processes:
        try:
            process.wait(max(0, deadline - time.monotonic()))
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


def _end_with_parent() -> None:
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGTERM)
