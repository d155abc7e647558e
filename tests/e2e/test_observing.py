"""Metrics, logs and readiness."""

import json
import logging

import pytest

from service.logs import JsonLines
from tests.jobs import SMALL, metric, refusal
from tests.processes import eventually


@pytest.fixture(scope="module")
def api(guarded_server):
    with guarded_server.with_key("contract-key") as view:
        yield view


def test_metrics_count_requests_jobs_and_their_stages(api):
    def counts():
        return [
            metric(api, "request_seconds_count", method="POST", route="/v1/models/{model}/predict", status="200"),
            metric(api, "jobs_total", status="succeeded"),
            metric(api, "jobs_total", status="failed"),
        ]

    eventually(lambda: metric(api, "unfinished_jobs") == 0)
    before, seconds = counts(), metric(api, "job_stage_seconds_total", stage="cluster")
    api.predict(model := api.fit(**SMALL), [1])
    api.wait(api.submit(data=["some words"] * 3, k=2))
    eventually(lambda: counts() == [count + 1 for count in before])
    assert metric(api, "job_stage_seconds_total", stage="cluster") > seconds
    assert [metric(api, name) for name in ("workers", "store_up", "redis_up", "queue_depth")] == [1, 1, 1, 0]
    assert not any(private in api.http.get("/metrics").text for private in (model["id"], "contract"))


def test_the_log_leads_from_a_request_to_its_jobs_end(api):
    answer = api.http.post("/v1/jobs", json=SMALL, headers={"X-Request-Id": "trace-7"})
    assert answer.headers["X-Request-Id"] == "trace-7"
    eventually(lambda: api.events("request", request_id="trace-7", status=202, path="/v1/jobs", tenant="contract"))
    [accepted] = api.events("job accepted", request_id="trace-7")
    assert accepted["job_id"] == answer.json()["id"]
    eventually(lambda: api.events("job ended", job_id=accepted["job_id"], status="succeeded"))
    assert api.http.get("/healthz", headers={"X-Request-Id": 'a "b"'}).headers["X-Request-Id"] != 'a "b"'


def test_the_log_is_json_and_holds_no_cell_and_no_key(api):
    rows = [{"spend": spend} for spend in [*range(30), "Lovelace"]]
    job = api.wait(api.submit(data=rows, features=["spend"]))
    answer = api.http.post(f"/v1/models/{api.fit(**SMALL)['id']}/predict?null=Lovelace2", json={"data": ["Lovelace"]})
    assert "Lovelace" in job["error"]["detail"]
    assert "Lovelace" in answer.json()["detail"]
    eventually(lambda: api.events("request", request_id=answer.headers["X-Request-Id"]))
    log = api.log.read_text()
    assert "Lovelace" not in log
    assert "contract-key" not in log
    lines = [line for line in log.splitlines() if not line.startswith(("Centroidal is ready", "Compiling"))]
    assert all({"time", "level", "event"} <= json.loads(line).keys() for line in lines)


def test_an_exception_is_logged_without_its_message():
    with pytest.raises(ValueError, match="ecalevoL") as raised:
        float("Lovelace"[::-1])
    line = JsonLines().format(logging.makeLogRecord({"exc_info": (raised.type, raised.value, raised.tb)}))
    assert json.loads(line)["error"] == "ValueError"
    assert "ecalevoL" not in line


def test_it_is_not_ready_while_the_store_takes_no_writes(api):
    scratch = api.folder / "store/.scratch"
    away = scratch.rename(scratch.with_name("away"))
    try:
        assert refusal(api.http.get("/readyz")) == (503, "store_unavailable")
        assert api.http.get("/healthz").is_success
    finally:
        away.rename(scratch)
    assert api.http.get("/readyz").is_success
