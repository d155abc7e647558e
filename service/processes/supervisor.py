"""`centroidal serve`: API processes, workers and, unless one is given, a private Redis."""

import ipaddress
import os
import shutil
import signal
import socket
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from threading import Event

from service.logs import log_as_json
from service.processes.children import Child, stop
from service.settings import read_settings
from store.scratch import Scratch

NO_REDIS = """\
centroidal: no Redis server is on PATH. Install one with any of these, or set CENTROIDAL_REDIS_URL:
    sudo apt-get install redis-server
    brew install redis
    conda install -c conda-forge redis-server"""


def serve(host: str, port: int, workers: int, api_processes: int) -> None:
    settings = read_settings()
    log_as_json(settings.log_level)
    stopping = Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: stopping.set())
    with _listen(host, port, bool(settings.api_keys)) as listener, _own_folder() as folder:
        environment = os.environ | {"PYTHONSAFEPATH": "1"}  # Keeps the current directory off sys.path.
        redis = [] if settings.redis_url else [_private_redis(folder)]
        environment["CENTROIDAL_REDIS_URL"] = settings.redis_url or f"unix://{folder}/redis.sock"
        if api_processes > 1:
            environment["PROMETHEUS_MULTIPROC_DIR"] = str(folder)
        python, descriptor = [sys.executable, "-m"], listener.fileno()
        api = [*python, "service.processes.api", str(descriptor)]
        ours = [Child("api", api, environment, [descriptor]) for _ in range(api_processes)]
        ours += [Child("worker", [*python, "service.processes.worker"], environment) for _ in range(workers)]
        try:
            _supervise(redis + ours, listener, "/readyz" if workers else "/healthz", stopping)
        finally:
            listener.close()
            stop(ours, 8)
            stop(redis, 1)


def _supervise(children: list[Child], listener: socket.socket, probe: str, stopping: Event) -> None:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    announced = False
    while not stopping.is_set():
        for child in children:
            child.keep_alive(setup_has_worked=announced)
        if not announced and _answers(host, port, probe):
            address = f"[{host}]" if ":" in host else host
            print(f"Centroidal is ready at http://{address}:{port}", flush=True)
            announced = True
        time.sleep(0.1)  # Not `stopping.wait`, which holds a lock that the signal handler needs.


@contextmanager
def _own_folder() -> Iterator[Path]:
    """New each time, so that nothing that a killed run left is in the way. Its path is short, as a socket's must be."""
    try:
        folder = Scratch.in_temporary_folder().folder
    except OSError as error:
        raise SystemExit(f"centroidal: can't make a temporary folder: {error.strerror}.") from None
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _answers(host: str, port: int, path: str) -> bool:
    with suppress(OSError, HTTPException), closing(HTTPConnection(host, port, timeout=1)) as connection:
        connection.request("GET", path)
        return connection.getresponse().status == 200
    return False


def _listen(host: str, port: int, has_keys: bool) -> socket.socket:
    try:
        found = socket.getaddrinfo(host or None, port, type=socket.SOCK_STREAM, flags=socket.AI_PASSIVE)
        family, _, _, _, address = min(found, key=lambda candidate: candidate[0])  # IPv4 first.
        if not has_keys and not ipaddress.ip_address(address[0]).is_loopback:
            raise SystemExit(
                f"centroidal: anyone could reach {host}. Set CENTROIDAL_API_KEYS=tenant:key to listen there."
            )
        return socket.create_server(address, family=family, backlog=2048)
    except OSError as error:
        raise SystemExit(f"centroidal: can't listen on {host}:{port}: {error.strerror}. Try another --port.") from None


def _private_redis(folder: Path) -> Child:
    """It keeps nothing on disk, because the store is the truth."""
    if not (program := shutil.which("redis-server") or shutil.which("valkey-server")):
        raise SystemExit(NO_REDIS)
    options = {"port": 0, "unixsocket": folder / "redis.sock", "unixsocketperm": 700, "dir": folder}
    options |= {"save": "", "appendonly": "no", "logfile": folder / "redis.log"}
    return Child(
        "redis", [program, *(word for name, value in options.items() for word in (f"--{name}", str(value)))], os.environ
    )
