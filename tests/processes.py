"""Real servers, workers and Redis for tests and benchmarks. All listen on loopback, and end with their block."""

import contextlib
import copy
import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import httpx
import psutil

CENTROIDAL = str(Path(sys.executable).parent / "centroidal")
FIRST_START_SECONDS = 240  # The kernels may have to compile, on a busy machine.


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def eventually(condition, seconds=20):
    """The first true value of `condition`. A server that is not answering yet counts as false."""
    deadline = time.monotonic() + seconds
    while True:
        with contextlib.suppress(httpx.TransportError):
            if value := condition():
                return value
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        time.sleep(0.05)


def environment(**settings):
    """This process's environment, with exactly these CENTROIDAL_ settings, and no way into anyone's own S3."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("CENTROIDAL_", "AWS_"))}
    return inherited | {f"CENTROIDAL_{name.upper()}": str(value) for name, value in settings.items()}


class Process:
    """A child process whose output goes to the file `log`. Leaving the block kills it and all that it started."""

    def __init__(self, command, log, env=None, cwd=None):
        self.log = Path(log)
        with self.log.open("ab") as output:
            self.popen = subprocess.Popen(list(map(str, command)), env=env, cwd=cwd, stdout=output, stderr=output)
        self._family = {psutil.Process(self.popen.pid)}

    def family(self):
        """It and its descendants that still run, including those seen earlier and orphaned since."""
        for member in list(self._family):
            with contextlib.suppress(psutil.NoSuchProcess):
                self._family.update(member.children(recursive=True))
        return [member for member in self._family if _runs(member)]

    def children(self, word):
        """The members of its family whose command holds `word`."""
        found = []
        for member in self.family():
            with contextlib.suppress(psutil.NoSuchProcess):
                found += [member] if word in " ".join(member.cmdline()) else []
        return found

    def events(self, event, **fields):
        """The lines of its log that tell of `event` and have these fields."""
        lines = self.log.read_text().splitlines(keepends=True)
        entries = [json.loads(line) for line in lines if line.startswith("{") and line.endswith("}\n")]
        return [entry for entry in entries if (fields | {"event": event}).items() <= entry.items()]

    def kill(self):
        while members := self.family():
            for member in sorted(members, key=lambda member: member.pid != self.popen.pid):
                with contextlib.suppress(psutil.NoSuchProcess):
                    member.kill()
            self.popen.wait()
            time.sleep(0.02)
        self.popen.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()


def _runs(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


class Worker(Process):
    """`centroidal worker`, with its log in `folder`."""

    def __init__(self, folder, env=None, **settings):
        Path(folder).mkdir(parents=True, exist_ok=True)
        super().__init__([CENTROIDAL, "worker"], Path(folder, "worker.log"), environment(**settings) | (env or {}))

    def until_ready(self):
        eventually(lambda: self.events("worker ready", pid=self.popen.pid), FIRST_START_SECONDS)


class Server(Process):
    """`centroidal serve`, with its store and log in `folder`, and shorthands for the calls that tests make most."""

    def __init__(self, folder, workers=1, arguments=(), env=None, program=CENTROIDAL, **settings):
        self.folder, port = Path(folder), free_port()
        self.folder.mkdir(parents=True, exist_ok=True)
        self.url = f"http://127.0.0.1:{port}"
        self.http = httpx.Client(base_url=self.url, timeout=120, trust_env=False)
        command = [program, "serve", "--port", port, "--workers", workers, *arguments]
        variables = environment(**{"store": self.folder / "store"} | settings) | (env or {})
        super().__init__(command, self.folder / "server.log", variables, cwd=self.folder)
        try:
            eventually(lambda: self._answers("/readyz" if workers else "/healthz"), FIRST_START_SECONDS)
        except BaseException:
            self.kill()
            raise

    def _answers(self, path):
        assert self.popen.poll() is None, self.log.read_text()
        self.family()
        return self.http.get(path, timeout=2).is_success

    def kill(self):
        super().kill()
        self.http.close()

    @contextlib.contextmanager
    def with_key(self, key):
        """The same server, as the holder of `key` sees it."""
        view, headers = copy.copy(self), {"Authorization": f"Bearer {key}"}
        with httpx.Client(base_url=self.url, headers=headers, timeout=120, trust_env=False) as view.http:
            yield view

    def call(self, method, path, **arguments):
        response = self.http.request(method, path, **arguments)
        assert response.is_success, f"{method} {path}: {response.status_code} {response.text[:500]}"
        return response.json() if response.content else None

    def get(self, path, **query):
        return self.call("GET", path, params=query)

    def upload(self, content, **query):
        return self.call("POST", "/v1/datasets", content=content, params=query)

    def submit(self, **request):
        return self.call("POST", "/v1/jobs", json=request)

    def wait(self, job, seconds=100):
        job = self.call("GET", f"/v1/jobs/{job['id']}", headers={"Prefer": f"wait={seconds}"})
        assert job["finished_at"], f"still {job['status']} after {seconds} s"
        return job

    def fit(self, **request):
        job = self.wait(self.submit(**request))
        assert job["status"] == "succeeded", job["error"]
        return job["model"]

    def predict(self, model, rows):
        return self.call("POST", f"/v1/models/{model['id']}/predict", json={"data": rows})

    def labels(self, model, **query):
        return self.get(f"/v1/models/{model['id']}/labels", **query)
