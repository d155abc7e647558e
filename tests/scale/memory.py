"""Takes a large table from upload to labels, and fails if any process peaks above twice its float64 matrix.

python -m tests.scale.memory [npy | csv | parquet] [ROWS]
"""

import re
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import polars as pl

from tests.processes import Server

COLUMNS, CLUSTERS, BLOCK_ROWS = 16, 8, 500_000
ROLES = {"processes.api": "API", "processes.worker": "worker", "spawn_main": "parser", "redis": "Redis"}


def write_table(path, form, rows):
    random = np.random.default_rng(0)
    centres = random.normal(0, 4, (CLUSTERS, COLUMNS))
    matrix = np.lib.format.open_memmap(path.with_suffix(".npy"), "w+", np.float64, (rows, COLUMNS))
    for block in np.array_split(matrix, max(1, rows // BLOCK_ROWS)):
        block[:] = (centres[random.integers(CLUSTERS, size=len(block))] + random.normal(size=block.shape)).round(4)
    if form != "npy":
        getattr(pl.DataFrame(matrix, orient="row"), f"write_{form}")(path)


@contextmanager
def step(name):
    started = time.monotonic()
    yield
    print(f"{name:10} {time.monotonic() - started:6.1f} s", flush=True)


def peaks(server):
    """The most that each kind of process has had resident, mapped files included, as Linux recorded it."""

    def peak(process):
        return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1])

    return {role: max(map(peak, server.children(word))) for word, role in ROLES.items()}


def main(form="npy", rows=20_000_000):
    rows = int(rows)
    with tempfile.TemporaryDirectory() as folder, Server(folder) as server:
        write_table(table := Path(folder, f"table.{form}"), form, rows)
        server.http.timeout = 900
        with step("upload"), table.open("rb") as file:
            dataset = server.upload(iter(lambda: file.read(1 << 20), b""))
        with step("fit"):
            fit = server.wait(server.submit(dataset_id=dataset["id"], k=CLUSTERS), 600)
        assert (fit["status"], fit["attempts"]) == ("succeeded", 1), fit
        model = f"/v1/models/{fit['model_id']}"
        with step("score"):
            scored = server.wait(server.call("POST", f"{model}/predictions", json={"dataset_id": dataset["id"]}), 600)
        assert scored["status"] == "succeeded", scored
        with step("labels"), server.http.stream("GET", f"{model}/labels?format=csv") as labels:
            assert sum(chunk.count(b"\n") for chunk in labels.iter_bytes()) == rows + 1
        found, matrix_bytes = peaks(server), 8 * rows * COLUMNS
    for role, peak in found.items():
        print(f"{role:10} {peak / 1e9:6.2f} GB, {peak / matrix_bytes:.2f} times the matrix")
    assert max(found.values()) < 2 * matrix_bytes


if __name__ == "__main__":
    main(*sys.argv[1:])
