"""Times start-up, listing, a fit and recovery on a directory store of many finished jobs, each with its model.

python -m tests.scale.stored_jobs [JOBS]
"""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

from store.ids import new_id
from tests.backends import RedisServer
from tests.jobs import ENDLESS, SMALL, cancel, noise, worker_of
from tests.processes import Server


def multiply(tenant, job, copies):
    """Copies one job and its model under new ids. Each copy's folder of files is there, but empty."""
    owners = {"jobs": "id", "attempts": "id", "outcomes": "id", "models": "model_id"}
    records = {shelf: (tenant / shelf / job[owner]).read_text() for shelf, owner in owners.items()}
    for _ in range(copies):
        copy = {"id": new_id("job"), "model_id": new_id("model")}
        for shelf, record in records.items():
            record = record.replace(job["id"], copy["id"]).replace(job["model_id"], copy["model_id"])
            (tenant / shelf / copy[owners[shelf]]).write_text(record)
        (tenant / "files" / copy["model_id"]).mkdir()
    os.sync()


def timed(name, work, times=1):
    """Prints the median time of `work`, and gives its last result."""
    seconds = []
    for _ in range(times):
        started = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - started)
    print(f"  {name:24} {statistics.median(seconds):7.3f} s", flush=True)
    return result


def measure(folder, redis):
    with timed("start until ready", lambda: Server(folder, workers=2, redis_url=redis.url)) as server:
        job = timed("small fit", lambda: server.wait(server.submit(**SMALL)), 9)
        timed("page of jobs", lambda: server.get("/v1/jobs"), 9)
        timed("page of models", lambda: server.get("/v1/models"), 9)
        timed("metrics", lambda: server.http.get("/metrics").raise_for_status(), 9)
        long = server.submit(dataset_id=server.upload(noise())["id"], **ENDLESS)
        worker_of(server, long).kill()
        timed("take over after a kill", lambda: worker_of(server, long, 2))
        cancel(server, long)
    return job


def main(jobs=100_000):
    with tempfile.TemporaryDirectory() as folder, RedisServer(Path(folder)) as redis:
        print("A new store")
        job = measure(folder, redis)
        multiply(Path(folder, "store/tenants/default"), job, int(jobs))
        print(f"{int(jobs):,} stored jobs")
        measure(folder, redis)


if __name__ == "__main__":
    main(*sys.argv[1:])
