"""`centroidal serve` with its default settings and a private Redis, killed, started again and stopped."""

import socket
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from store.store import Store
from tests.backends import REDIS
from tests.jobs import ENDLESS, SMALL, SMALL_LABELS, noise, refusal, until_workers, worker_of
from tests.processes import Process, Server, eventually

ONCE = {"Idempotency-Key": "once"}


def scratch_files(server):
    return list(server.folder.glob("store/.scratch/*/*"))


def half_an_upload(server):
    connection = socket.create_connection(("127.0.0.1", urlsplit(server.url).port))
    before = len(scratch_files(server))
    connection.sendall(b"POST /v1/datasets HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9000\r\n\r\na\n1\n2\n")
    eventually(lambda: len(scratch_files(server)) > before)
    return connection


@pytest.fixture
def first(tmp_path):
    with Server(tmp_path, workers=2) as server:
        until_workers(server, 2)
        yield server


def test_a_worker_and_then_everything_is_killed_and_nothing_is_lost(first, tmp_path):
    dataset = first.upload(noise())
    long = first.submit(dataset_id=dataset["id"], **ENDLESS)
    worker = worker_of(first, long)
    model = first.fit(**SMALL)  # One long job blocks nobody.
    worker.kill()
    assert worker_of(first, long, 2, seconds=15) != worker

    for process in first.children("processes.worker"):
        process.suspend()
    waiting = first.call("POST", "/v1/jobs", json=SMALL, headers=ONCE)
    with half_an_upload(first):
        [redis] = first.children("redis.sock")
        folder = Path(redis.cwd())
        first.kill()
    leftovers = scratch_files(first)

    # On Linux a private Redis ends with its supervisor, so this one takes the place of one that didn't.
    orphan = [REDIS, "--port", 0, "--unixsocket", folder / "redis.sock", "--dir", folder]
    with Process(orphan, tmp_path / "orphan.log"), Server(tmp_path, workers=2) as second:
        assert leftovers
        assert not any(path.exists() for path in leftovers)
        assert second.get("/v1/datasets")["items"] == [dataset]
        assert second.labels(model)["labels"] == SMALL_LABELS
        assert second.call("POST", "/v1/jobs", json=SMALL, headers=ONCE)["id"] == waiting["id"]
        assert refusal(second.http.post("/v1/jobs", json=SMALL | {"k": 3}, headers=ONCE))[0] == 422
        assert second.wait(waiting)["status"] == "succeeded"

        worker_of(second, long, 3)
        second.family()
        with half_an_upload(second):
            second.popen.terminate()
            assert second.popen.wait(10) == 0
        eventually(lambda: not second.family(), 2)

    jobs = Store.at(str(tmp_path / "store")).tenant("default").jobs
    attempts = jobs.attempts.get(long["id"])
    assert (jobs.open_ids(), attempts.running, len(attempts.run_ids)) == ([long["id"]], False, 2)


def test_with_no_worker_it_is_not_ready_and_its_children_end_with_it(tmp_path):
    with Server(tmp_path, workers=0) as server:
        assert refusal(server.http.get("/readyz")) == (503, "no_workers")
        job = server.submit(**SMALL)
        server.popen.kill()
        eventually(lambda: not server.family(), 10)
    assert Store.at(str(tmp_path / "store")).tenant("default").jobs.open_ids() == [job["id"]]
