"""Who gets the CPU when all want it: the API's event loop first, and then jobs, parsing and drawing alike."""

import os
import sys
from contextlib import suppress

import psutil

NICENESS = 5


def give_way_to_the_api() -> None:
    """On Linux each thread has a priority of its own, and imports have started some already."""
    niceness = os.getpriority(os.PRIO_PROCESS, 0) + NICENESS
    for target in [thread.id for thread in psutil.Process().threads()] if sys.platform == "linux" else [0]:
        with suppress(ProcessLookupError, PermissionError):
            os.setpriority(os.PRIO_PROCESS, target, niceness)
