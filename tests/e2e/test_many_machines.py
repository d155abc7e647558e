"""Two APIs and two workers that share only Redis and a bucket."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from tests.backends import RedisServer
from tests.jobs import ENDLESS, SMALL, SMALL_LABELS, cancel, metric, noise, now
from tests.processes import Server, Worker, eventually


@pytest.fixture(scope="module")
def machines(tmp_path_factory, s3_server):
    with ExitStack() as stack:
        redis = stack.enter_context(RedisServer(tmp_path_factory.mktemp("redis")))

        def start(kind, **arguments):
            folder = tmp_path_factory.mktemp("machine")
            shared = {"store": f"{s3_server.url}/many", "redis_url": redis.url, "lease_seconds": 2}
            own = s3_server.variables | {"TMPDIR": str(folder)}
            return stack.enter_context(kind(folder, env=own, **shared, **arguments))

        workers = [start(Worker) for _ in range(2)]
        apis = [start(Server, workers=0), start(Server, workers=0, arguments=["--api-processes", 2])]
        for worker in workers:
            worker.until_ready()
        yield apis, workers


def test_what_one_api_is_told_the_other_knows(machines):
    (one, other), _ = machines
    dataset = one.upload(b"x0\n1\n2\n3\n8\n9\n")
    old, new = (one.wait(other.submit(dataset_id=dataset["id"], k=k))["model"] for k in (2, 3))
    for model in new, old:
        one.call("PUT", "/v1/aliases/live", json={"model_id": model["id"]})
        eventually(lambda model=model: other.predict({"id": "live"}, [1])["model_id"] == model["id"], 2)
    one.call("PATCH", "/v1/models/live", json={"names": {"0": "Low"}})
    eventually(lambda: other.predict(old, [1])["names"] == ["Low"], 2)
    scored = one.wait(other.call("POST", "/v1/models/live/predictions", json={"dataset_id": dataset["id"]}))
    assert other.get(f"/v1/jobs/{scored['id']}/labels")["labels"] == one.labels(old)["labels"] == SMALL_LABELS
    assert [job["model_id"] for job in other.get("/v1/jobs")["items"]] == [old["id"], new["id"], old["id"]]
    assert metric(other, "request_seconds_count", route="/v1/jobs", status="202") == 2


def test_retries_that_reach_both_apis_make_one_job(machines):
    apis, _ = machines

    def submit(api):
        return api.call("POST", "/v1/jobs", json=SMALL, headers={"Idempotency-Key": "march"})["id"]

    with ThreadPoolExecutor(8) as pool:
        [job_id] = set(pool.map(submit, apis * 4))
    assert apis[0].wait({"id": job_id})["status"] == "succeeded"


def test_the_rest_carry_on_when_an_api_and_a_worker_are_lost(machines):
    (one, other), workers = machines
    job = other.submit(dataset_id=other.upload(noise())["id"], **ENDLESS)
    [busy] = eventually(lambda: [worker for worker in workers if worker.events("job started", job_id=job["id"])])
    behind = [other.submit(**SMALL) for _ in range(3)]
    busy.kill()
    other.kill()
    eventually(lambda: now(one, job)["attempts"] == 2)
    assert cancel(one, job)["status"] == "canceled"
    assert [one.labels(one.wait(job)["model"])["labels"] for job in behind] == [SMALL_LABELS] * 3
