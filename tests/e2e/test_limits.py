"""Past each limit of the guarded server comes a refusal, before the work and the memory are spent."""

import gzip
import json
import socket
from urllib.parse import urlsplit

import pytest

from tests.jobs import ENDLESS, SMALL, cancel, noise, refusal


@pytest.fixture(scope="module")
def api(guarded_server):
    with guarded_server.with_key("limits-key") as view:
        yield view


@pytest.fixture(scope="module")
def predict(api):
    return f"/v1/models/{api.fit(**SMALL)['id']}/predict"


def nested(depth):
    return b'{"data": ' + b"[" * depth + b"1" + b"]" * depth + b"}"


def test_a_declared_size_is_refused_before_any_of_the_body_is_sent(api, predict):
    for line in "POST /v1/datasets", "POST /v1/jobs", f"POST {predict}", "PUT /v1/aliases/live":
        headers = f"Host: localhost\r\nAuthorization: Bearer limits-key\r\nContent-Length: {1 << 40}"
        with socket.create_connection(("127.0.0.1", urlsplit(api.url).port), timeout=10) as connection:
            connection.sendall(f"{line} HTTP/1.1\r\n{headers}\r\n\r\n".encode())
            assert connection.recv(12) == b"HTTP/1.1 413"


def test_a_body_of_undeclared_size_is_refused_and_not_held(api, predict):
    def endless(start=b""):
        yield start
        for _ in range(128):
            yield b"1" * (1 << 20)
            sizes.append(process.memory_info().rss)

    [process] = api.children("processes.api")
    sizes = [process.memory_info().rss]
    part = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n'
    multipart = {"Content-Type": "multipart/form-data; boundary=b"}
    answers = [api.http.post(path, content=endless()) for path in ("/v1/datasets", "/v1/jobs", predict)]
    answers.append(api.http.post("/v1/datasets", content=endless(part), headers=multipart))
    assert set(map(refusal, answers)) == {(413, "body_too_large")}
    assert max(sizes) - sizes[0] < 32 << 20
    assert not list(api.folder.glob("store/.scratch/*/*"))


@pytest.mark.parametrize(
    ("content", "code"),
    [
        pytest.param(gzip.compress(b"1" * (1 << 20)) * 1000, "too_large", id="a gigabyte in a megabyte"),
        pytest.param(b"a\n" + b"1\n" * 30_001, "too_many_rows", id="rows"),
        pytest.param(noise(2, 51), "too_many_columns", id="columns"),
    ],
)
def test_an_upload_past_a_limit_stores_nothing(api, content, code):
    before = api.get("/v1/datasets")
    assert refusal(api.http.post("/v1/datasets", content=content)) == (413, code)
    assert api.get("/v1/datasets") == before


@pytest.mark.parametrize(
    ("options", "figures"),
    [({"k": 201}, "201, and the limit is 200"), ({"k": {"max": 152}}, "151,"), ({"restarts": 1001}, "limit is 1,000")],
)
def test_too_much_effort_is_refused_with_the_figures(api, options, figures):
    answer = api.http.post("/v1/jobs", json={"data": list(range(300))} | options)
    assert refusal(answer) == (422, "past_limit")
    assert figures in answer.json()["detail"]


def test_inline_rows_have_the_limits_of_an_upload(api):
    assert refusal(api.http.post("/v1/jobs", json={"data": [1] * 30_001})) == (413, "too_many_rows")
    assert refusal(api.http.post("/v1/jobs", json={"data": [[1] * 51] * 2})) == (413, "too_many_columns")


def test_deep_json_is_refused(api, predict):
    assert refusal(api.http.post("/v1/jobs", content=nested(6))) == (422, "too_deep")
    for path in "/v1/jobs", predict, "/v1/datasets":
        assert refusal(api.http.post(path, content=nested(900)))[0] == 422
        assert refusal(api.http.post(path, content=nested(100_000)))[0] in (400, 422)


def test_a_predict_of_too_many_rows_is_told_to_become_a_job(api, predict):
    assert len(api.call("POST", predict, json={"data": [1] * 100})["labels"]) == 100
    for content in json.dumps({"data": [1] * 101}), noise(101, 1), b"x0\n" + b"1\n" * 101:
        answer = api.http.post(predict, content=content)
        assert refusal(answer) == (413, "too_many_rows")
        assert "/predictions" in answer.json()["detail"]


def test_a_job_that_cannot_fit_in_memory_is_refused_with_the_figures(api):
    error = api.wait(api.submit(dataset_id=api.upload(noise(30_000))["id"], k=2))["error"]
    assert error["code"] == "not_enough_memory"
    assert "30,000 rows, and a worker may use 5 MiB" in error["detail"]


def test_a_backlog_is_bounded_for_its_tenant_alone_and_a_deadline_ends_a_job(api):
    request = {"dataset_id": api.upload(noise())["id"]} | ENDLESS
    jobs = [api.call("POST", "/v1/jobs", json=request, headers={"Idempotency-Key": key}) for key in "abc"]
    answer = api.http.post("/v1/jobs", json=SMALL)
    assert (refusal(answer), answer.headers["Retry-After"]) == ((429, "queue_full"), "5")
    assert api.call("POST", "/v1/jobs", json=request, headers={"Idempotency-Key": "c"})["id"] == jobs[2]["id"]
    with api.with_key("contract-key") as other:
        behind = other.submit(**SMALL)
        assert [cancel(api, job)["status"] for job in jobs[1:]] == ["canceled"] * 2
        assert api.wait(jobs[0])["error"]["code"] == "deadline_exceeded"
        assert other.wait(behind)["status"] == "succeeded"
