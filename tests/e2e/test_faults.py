"""Workers, Redis and the disk fail under one running server, which has a short lease so that recovery is quick."""

import contextlib
import gzip
import os
import resource
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.backends import RedisServer
from tests.jobs import ENDLESS, SLOW, SMALL, SMALL_LABELS, cancel, metric, noise, now, refusal, until_workers, worker_of
from tests.processes import Server, eventually

LEASE_SECONDS = 1
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's control of other processes")


@pytest.fixture(scope="module")
def redis(tmp_path_factory):
    with RedisServer(tmp_path_factory.mktemp("redis")) as running:
        yield running


@pytest.fixture(scope="module")
def api(tmp_path_factory, redis):
    with Server(tmp_path_factory.mktemp("faults"), 2, redis_url=redis.url, lease_seconds=LEASE_SECONDS) as running:
        yield running


@pytest.fixture(autouse=True)
def _two_idle_workers(api):
    for job in api.get("/v1/jobs")["items"]:
        if not job["finished_at"]:
            cancel(api, job)
    until_workers(api, 2)


@pytest.fixture(scope="module")
def dataset_id(api):
    return api.upload(noise())["id"]


def occupy_both_workers(api, dataset_id):
    jobs = [api.submit(dataset_id=dataset_id, **ENDLESS) for _ in range(2)]
    assert len({worker_of(api, job).pid for job in jobs}) == 2
    return jobs


def test_another_worker_finishes_a_killed_ones_job_with_the_same_result(api, dataset_id):
    job = api.submit(dataset_id=dataset_id, name="killed", **SLOW)
    worker_of(api, job).kill()
    undisturbed, job = api.fit(dataset_id=dataset_id, **SLOW), api.wait(job)
    assert (job["status"], job["attempts"]) == ("succeeded", 2)
    assert job["model"]["clusters"] == undisturbed["clusters"]
    assert [model["id"] for model in api.get("/v1/models")["items"] if model["name"] == "killed"] == [job["model_id"]]


def test_a_job_that_keeps_killing_workers_fails_and_blocks_nothing(api, dataset_id):
    job, others = api.submit(dataset_id=dataset_id, **ENDLESS), []
    for start in 1, 2, 3:
        worker_of(api, job, start).kill()
        others.append(api.submit(**SMALL))
        assert api.wait(others[-1])["status"] == "succeeded"
    job = api.wait(job)
    assert (job["status"], job["attempts"], job["error"]["code"]) == ("failed", 3, "too_many_attempts")
    assert "memory" in job["error"]["detail"]


def test_a_worker_that_stalls_past_its_lease_does_not_end_the_job_again(api, dataset_id):
    job = api.submit(dataset_id=dataset_id, **SLOW)
    (stalled := worker_of(api, job)).suspend()
    try:
        ended = api.wait(job)
    finally:
        stalled.resume()
    occupy_both_workers(api, dataset_id)  # So the stalled one has let go.
    assert (ended["status"], now(api, job)) == ("succeeded", ended)
    assert len(api.events("job ended", job_id=job["id"])) == 1


def test_a_cancel_frees_the_worker_within_two_seconds(api, dataset_id):
    job, _ = occupy_both_workers(api, dataset_id)
    eventually(lambda: now(api, job)["progress"] >= 0.15)  # It is searching.
    waiting = api.submit(**SMALL)
    assert refusal(api.http.delete(f"/v1/jobs/{job['id']}")) == (409, "job_not_finished")
    assert cancel(api, job)["status"] == "canceled"
    assert worker_of(api, waiting, seconds=2) == worker_of(api, job)
    assert now(api, job)["model"] is None


def test_sigterm_ends_a_worker_and_hands_its_job_on_at_no_cost(api, dataset_id):
    job = api.submit(dataset_id=dataset_id, **ENDLESS)
    (first := worker_of(api, job)).terminate()
    eventually(lambda: api.events("child died, starting another", exit_status=0), 10)
    assert worker_of(api, job, 2) != first
    assert now(api, job)["attempts"] == 1


def test_emptying_redis_loses_no_waiting_job_and_disturbs_no_running_one(api, redis, dataset_id):
    running, waiting = occupy_both_workers(api, dataset_id), [api.submit(**SMALL) for _ in range(5)]
    redis.empty()
    eventually(lambda: metric(api, "queue_depth") >= 5)
    assert metric(api, "queue_age_seconds") > 0
    assert metric(api, "unfinished_jobs") == 7
    cancel(api, running[0])
    assert [api.labels(api.wait(job)["model"])["labels"] for job in waiting] == [SMALL_LABELS] * 5
    assert (now(api, running[1])["status"], now(api, running[1])["attempts"]) == ("running", 1)


@contextlib.contextmanager
def stopped(redis):
    redis.process.kill()
    try:
        yield
    finally:
        redis.start()


@contextlib.contextmanager
def frozen(redis):
    [process] = redis.process.family()
    process.suspend()
    try:
        yield
    finally:
        process.resume()


@pytest.mark.parametrize("away", [stopped, frozen])
def test_without_redis_callers_are_served_and_jobs_wait_for_it(api, redis, dataset_id, away):
    model, running = api.fit(**SMALL), api.submit(dataset_id=dataset_id, **SLOW)
    worker_of(api, running)
    workers = set(api.children("processes.worker"))
    with away(redis):
        back_at = time.monotonic() + 2 * LEASE_SECONDS
        accepted = api.submit(**SMALL)
        assert refusal(api.http.get("/readyz")) == (503, "redis_unavailable")
        assert (api.get("/healthz"), metric(api, "redis_up")) == ({"status": "ok"}, 0)
        assert api.wait(running)["status"] == "succeeded"
        assert api.labels(model)["labels"] == SMALL_LABELS
        assert api.predict(model, [2, 9])["labels"] == [0, 1]
        assert now(api, accepted)["status"] == "queued"
        time.sleep(max(0, back_at - time.monotonic()))
    assert (api.wait(accepted)["status"], now(api, accepted)["attempts"]) == ("succeeded", 1)
    assert set(api.children("processes.worker")) == workers
    eventually(lambda: api.http.get("/readyz").is_success)


@contextlib.contextmanager
def files_limited(processes, size):
    """As on a disk that fills up: a write stops part of the way, with an error."""
    before = [process.rlimit(resource.RLIMIT_FSIZE) for process in processes]
    for process, (_, hard) in zip(processes, before, strict=True):
        process.rlimit(resource.RLIMIT_FSIZE, (size, hard))
    try:
        yield
    finally:
        for process, limits in zip(processes, before, strict=True):
            process.rlimit(resource.RLIMIT_FSIZE, limits)


@on_linux
def test_a_disk_that_fills_in_mid_write_leaves_nothing_half_stored(api):
    def stored():
        files = {path for path in (api.folder / "store").glob("tenants/*/files/**/*") if path.is_file()}
        return api.get("/v1/datasets"), api.get("/v1/models"), files, list(api.folder.glob("store/.scratch/*/*"))

    large = noise(200_000, 1)
    dataset_id, before = api.upload(large)["id"], stored()
    with files_limited(api.children("processes.") + api.children("spawn_main"), 1 << 20):
        # The first fails as it arrives, and the others as they become tables, in a process and on a thread.
        for content in large, b"a\n" + b"1\n" * 200_000, gzip.compress(b"a\n" + b"1\n" * 200_000):
            assert refusal(api.http.post("/v1/datasets", content=content)) == (503, "store_unavailable")
        job = api.wait(api.submit(dataset_id=dataset_id, k=2))
        assert (job["status"], job["error"]["code"]) == ("failed", "too_many_attempts")
    eventually(lambda: stored() == before)
    assert api.fit(dataset_id=dataset_id, k=2)["rows"] == 200_000


def test_the_api_outlives_its_parsing_processes(api):
    for process in api.children("spawn_main"):
        process.kill()
    assert api.upload(noise())["rows"] == 20_000


@on_linux
def test_jobs_and_parsing_give_way_to_the_api_alike(api, dataset_id):
    def standing(word):
        threads = [thread.id for process in api.children(word) for thread in process.threads()]
        return {(os.getsid(thread), os.getpriority(os.PRIO_PROCESS, thread)) for thread in threads}

    [(session, niceness)] = standing("processes.api")
    eventually(lambda: standing("processes.worker") == standing("spawn_main") == {(session, min(niceness + 5, 19))})


def test_racing_retries_make_one_job(api):
    def submit(request):
        return api.http.post("/v1/jobs", json=request, headers={"Idempotency-Key": "march"})

    with ThreadPoolExecutor(16) as pool:
        answers = list(pool.map(submit, [SMALL | {"name": "retried"}] * 32))
    [job_id] = {answer.raise_for_status().json()["id"] for answer in answers}
    assert api.wait({"id": job_id})["status"] == "succeeded"
    assert [job["id"] for job in api.get("/v1/jobs")["items"] if job["name"] == "retried"] == [job_id]
    assert refusal(submit(SMALL | {"k": 3})) == (422, "idempotency_key_reused")


def test_of_a_delete_and_an_alias_move_that_race_exactly_one_wins(api):
    with ThreadPoolExecutor(3) as pool:
        for _ in range(10):
            path = f"/v1/models/{(model_id := api.fit(**SMALL)['id'])}"
            rivals = [
                pool.submit(api.http.delete, path),
                pool.submit(api.http.put, "/v1/aliases/live", json={"model_id": model_id}),
                pool.submit(api.http.patch, path, json={"names": {"0": "Low"}}),
            ]
            deleted, moved, renamed = (rival.result().status_code for rival in rivals)
            assert (deleted, moved, api.http.get(path).status_code) in [(204, 404, 404), (409, 200, 200)]
            assert renamed in (200, 404)
            assert all(api.get(f"/v1/models/{alias['name']}") for alias in api.get("/v1/aliases")["items"])
