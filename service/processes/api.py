"""One API process, on a listening socket that the supervisor hands it."""

import socket
import sys
from functools import partial
from types import FrameType

import uvicorn

from service.app import create_app
from service.context import Services
from service.offload import Offload
from service.processes.wiring import connect
from service.scorers import Scorers
from service.settings import read_settings
from service.waiting import Waiters
from service.web.drawing import warm_up_drawing
from worker.warmup import warm_up


class _Server(uvicorn.Server):
    def __init__(self, services: Services) -> None:
        config = uvicorn.Config(
            create_app(services),
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            ws="none",
            timeout_keep_alive=75,
            timeout_graceful_shutdown=5,
        )
        super().__init__(config)
        self._services = services

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        self._services.waiters.closing = True
        super().handle_exit(sig, frame)


def main(descriptor: int) -> None:
    settings = read_settings()
    store, queue = connect(settings, announce_compiling=True)
    services = Services(settings, store, queue, Waiters(queue), Scorers(), Offload())
    server = _Server(services)
    services.offload.start(partial(warm_up, settings.threads), warm_up_drawing)
    server.run([socket.socket(fileno=descriptor)])


if __name__ == "__main__":
    main(int(sys.argv[1]))
