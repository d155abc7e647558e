"""The service against what a team would write for itself."""

import io
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import httpx
import numpy as np
import orjson
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score
from sklearn.preprocessing import StandardScaler

from benchmarks.timing import Rows, best, duration, times
from benchmarks.workloads import plain_table, saved
from tests.processes import Process, Server, eventually, free_port

WRK_SCRIPT = """
wrk.method, wrk.body = "POST", io.open("body", "rb"):read("*a")
wrk.headers["Content-Type"] = wrk.body:sub(1, 1) == "{" and "application/json" or "application/octet-stream"
"""


@contextmanager
def service() -> Iterator[Any]:
    """A server as `centroidal serve` starts it by default."""
    with tempfile.TemporaryDirectory() as folder, Server(folder, workers=2) as server:
        eventually(lambda: len(server.events("worker ready")) == 2)
        server.upload(saved(plain_table(5000), "csv"))  # Waits for the process that parses.
        yield server


def _rate(url: str, body: bytes, folder: Path) -> float:
    (folder / "body").write_bytes(body)
    (folder / "post.lua").write_text(WRK_SCRIPT)
    report = subprocess.check_output(["wrk", "-t1", "-c8", "-d3s", "-s", "post.lua", url], cwd=folder, text=True)
    if "Non-2xx" in report or not (rate := re.search(r"Requests/sec:\s*(\S+)", report)):
        raise AssertionError(report)
    return float(rate[1])


def predict() -> Rows:
    """Requests a second on 8 connections, against FastAPI with scikit-learn on the same rows as JSON. Needs wrk."""
    table, port = plain_table(10_000), free_port()
    command = [sys.executable, "-m", "uvicorn", "benchmarks.peer_app:app", "--port", port, "--no-access-log"]
    with service() as server, Process(command, server.folder / "peer.log"):
        eventually(lambda: httpx.get(f"http://127.0.0.1:{port}/docs", trust_env=False), 60)
        url = f"{server.url}/v1/models/{server.fit(data=table.rows(), k=8)['id']}/predict"
        table.columns = [f"x{at}" for at in range(table.width)]
        for rows in (1, 100, 10_000):
            bodies = {"JSON": orjson.dumps({"data": table[:rows].rows()})}
            theirs = _rate(f"http://127.0.0.1:{port}/predict", bodies["JSON"], server.folder)
            if rows == 10_000:
                bodies |= {"Arrow": saved(table, "ipc_stream"), ".npy": saved(table, "npy"), "CSV": saved(table, "csv")}
            for form, body in bodies.items():
                ours = _rate(url, body, server.folder)
                yield {"Rows": f"{rows:,}", "As": form, "Ours": f"{ours:,.0f}/s", "Of the peer's": times(ours / theirs)}


def stalls() -> Rows:
    """One-row predictions while the same server does something heavy."""
    content = saved(plain_table(1_000_000), "csv")
    with service() as server, httpx.Client(base_url=server.url, trust_env=False) as caller:
        dataset = server.upload(content)
        path = f"/v1/models/{server.fit(dataset_id=dataset['id'], k=8)['id']}"
        (server.folder / "large.csv").write_bytes(content)

        def curl(route: str, *options: str) -> None:  # In a process of its own, which can't hold our GIL.
            subprocess.run(
                ["curl", "-fsS", "-o", "answer", *options, server.url + route], cwd=server.folder, check=True
            )

        loads: dict[str, Callable[[], object]] = {
            "Nothing": partial(time.sleep, 0.1),
            "Uploads of 1M rows": partial(curl, "/v1/datasets", "-X", "POST", "-T", "large.csv"),
            "HTML reports": partial(curl, f"{path}/report?format=html"),
            "Downloads of 1M labels": partial(curl, f"{path}/labels?format=csv"),
            "Fits of 1M rows": partial(server.fit, dataset_id=dataset["id"]),
        }
        for name, load in loads.items():
            waits = _waits_during(load, partial(caller.post, f"{path}/predict", json={"data": [[0.5] * 12]}))
            median, worst = np.percentile(waits, [50, 99])
            yield {"Meanwhile": name, "Median": duration(median), "99th percentile": duration(worst)}


def _waits_during(load: Callable[[], object], request: Callable[[], httpx.Response]) -> list[float]:
    waits: list[float] = []
    with ThreadPoolExecutor(1) as background:
        deadline = time.monotonic() + 4
        while time.monotonic() < deadline:
            running = background.submit(load)
            while not running.done():
                started = time.perf_counter()
                request().raise_for_status()
                waits.append(time.perf_counter() - started)
                time.sleep(0.005)
            running.result()
    return waits


def job() -> Rows:
    """A CSV in and its labels out, through HTTP, Redis and the store, against a pandas and scikit-learn script."""

    def by_script(content: bytes) -> object:
        table = pd.read_csv(io.BytesIO(content))
        X = StandardScaler().fit_transform(table)
        table["cluster"] = KMeans(7, n_init=10, random_state=1).fit(X).labels_
        return silhouette_score(X, table["cluster"], sample_size=10_000), table["cluster"].to_csv()

    def by_service(content: bytes) -> object:
        model = server.fit(dataset_id=server.upload(io.BytesIO(content))["id"], k=7)
        return server.http.get(f"/v1/models/{model['id']}/labels?format=csv").raise_for_status()

    with service() as server:
        for rows in (300, 30_000, 1_500_000):
            content = saved(plain_table(rows, 10), "csv")
            ours, theirs = (best(partial(way, content)).seconds for way in (by_service, by_script))
            yield {"Data": f"{rows:,} x 10", "Ours": duration(ours), "The script": times(theirs / ours)}
