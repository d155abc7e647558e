"""Jobs of known length for a real server, and ways to watch them."""

import io

import numpy as np
import psutil
from prometheus_client.parser import text_string_to_metric_families

from tests.processes import eventually

SMALL = {"data": [1, 2, 3, 8, 9], "k": 2}
SMALL_LABELS = [0, 0, 0, 1, 1]
# On noise, which has no clusters to settle on: about a second, and longer than any test.
SLOW = {"k": 60, "restarts": 20}
ENDLESS = {"k": {"min": 100, "max": 200}, "restarts": 1000}


def noise(rows=20_000, columns=16):
    buffer = io.BytesIO()
    np.save(buffer, np.random.default_rng(0).random((rows, columns)))
    return buffer.getvalue()


def now(server, job):
    return server.get(f"/v1/jobs/{job['id']}")


def cancel(server, job):
    return server.call("POST", f"/v1/jobs/{job['id']}/cancel")


def worker_of(server, job, start=1, seconds=30):
    """Waits until the server's workers have started the job `start` times, and gives the last one to do so."""
    starts = eventually(lambda: server.events("job started", job_id=job["id"])[start - 1 :], seconds)
    return psutil.Process(starts[0]["pid"])


def metric(server, name, **labels):
    """The sum of the samples that have these labels."""
    families = text_string_to_metric_families(server.http.get("/metrics").raise_for_status().text)
    samples = [sample for family in families for sample in family.samples]
    return sum(s.value for s in samples if s.name == f"centroidal_{name}" and labels.items() <= s.labels.items())


def until_workers(server, count):
    """Waits until so many of the server's workers are alive and known to Redis."""

    def alive():
        return {entry["pid"] for entry in server.events("worker ready")} & {member.pid for member in server.family()}

    eventually(lambda: len(alive()) == count <= metric(server, "workers"), 60)


def refusal(response):
    assert response.headers["content-type"] == "application/problem+json", response.text[:200]
    return response.status_code, response.json()["code"]
