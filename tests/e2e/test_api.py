"""The routes, as a caller meets them."""

import gzip
import io

import numpy as np
import polars as pl
import pytest

from tests.tables import CENTRES, csv, month

DATA = month()


def written(method):
    buffer = io.BytesIO()
    method(buffer)
    return buffer.getvalue()


def problem(response):
    assert response.headers["content-type"] == "application/problem+json"
    assert len(response.content) < 2000
    return response.status_code, response.json()["code"], response.json()["detail"]


@pytest.fixture(scope="module")
def dataset(server):
    return server.upload(csv(DATA), name="January")


@pytest.fixture(scope="module")
def model(server, dataset):
    return server.fit(dataset_id=dataset["id"], name="segments")


def test_an_upload_says_how_it_was_read(server, dataset):
    assert (dataset["name"], dataset["rows"], dataset["read_as"]["separator"]) == ("January", 900, ",")
    assert [column["name"] for column in dataset["columns"]] == DATA.columns
    assert server.get(f"/v1/datasets/{dataset['id']}") == dataset


def test_the_automatic_features_are_known_before_a_fit(server, dataset, model):
    foreseen = server.get(f"/v1/datasets/{dataset['id']}/features")
    assert foreseen == {"features": model["features"], "excluded": model["excluded"]}
    words = server.upload(b"note\n" + b"".join(b"dear %c\n" % letter for letter in b"abcdef"))
    assert problem(server.http.get(f"/v1/datasets/{words['id']}/features"))[:2] == (422, "no_features")


def test_a_multipart_upload_is_named_after_its_file(server):
    dataset = server.call("POST", "/v1/datasets", files={"file": ("march.csv.gz", gzip.compress(csv(DATA)))})
    assert (dataset["name"], dataset["rows"]) == ("march.csv.gz", 900)


def test_a_refused_upload_stores_nothing(server):
    before = server.get("/v1/datasets")
    assert problem(server.http.post("/v1/datasets", content=b"a,b\n1,2\n3,4\n5,6,7\n8,9\n"))[0] == 422
    assert server.get("/v1/datasets") == before


def test_with_no_options_k_is_chosen_and_explained(server, model):
    assert [cluster["size"] for cluster in model["clusters"]] == [500, 300, 100]
    assert (model["name"], model["features"], model["options"]["k"]) == ("segments", ["days", "spend"], 3)
    sweep = server.get(f"/v1/models/{model['id']}/report")["sweep"]
    assert [candidate["k"] for candidate in sweep["candidates"]] == list(range(1, 11))
    assert sweep["chosen"] == 3
    assert sweep["reason"]


def test_the_textbook_run_step_by_step(server):
    model = server.fit(data=[[1, 1], [2, 1], [4, 4], [5, 4]], scale="none", init=[[1, 1], [2, 1]], trace=True)
    report = server.get(f"/v1/models/{model['id']}/report")
    assert [cluster["centroid"] for cluster in model["clusters"]] == [{"x0": 1.5, "x1": 1}, {"x0": 4.5, "x1": 4}]
    assert [step["wcss"] for step in report["history"]] == pytest.approx([32 / 3, 1, 1])
    assert [step["labels"] for step in report["trace"]] == [[0, 1, 1, 1], [0, 0, 1, 1], [0, 0, 1, 1]]


def test_a_job_is_accepted_at_once_or_waited_for(server):
    body = b'{"data": [1, 2, 8, 9], "k": 2}'
    accepted = server.http.post("/v1/jobs", content=body)
    assert (accepted.status_code, accepted.headers["location"]) == (202, f"/v1/jobs/{accepted.json()['id']}")
    waited = server.http.post("/v1/jobs", content=body, headers={"Prefer": "respond-async, wait=60"})
    assert (waited.status_code, waited.json()["status"], waited.json()["progress"]) == (200, "succeeded", 1)


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        (b"", 400, "not valid JSON"),
        (b"\xff\x00", 400, "not valid JSON"),
        (b'{"data": [1, NaN]}', 400, "write null"),
        (b'{"data": [1e999]}', 400, "not valid JSON"),
        (b'{"data": ["\\ud800"]}', 400, "not valid JSON"),
        (b'{"data": ' + b"[" * 100_000, 400, "not valid JSON"),
        (b"[1, 2]", 422, "JSON object"),
        (b'{"k": 2}', 422, "exactly one of dataset_id and data"),
        (b'{"data": [1, 2], "kk": 1}', 422, "kk: there is no such field"),
        (b'{"data": [1, 2], "k": 0}', 422, "k: input should be greater"),
        (b'{"data": [1, 2], "k": 3}', 422, "only 2 rows"),
        (b'{"data": [[1, 2], [3]], "k": 1}', 422, "Row 2"),
        (b'{"data": [{"age": 1}], "k": 1, "features": ["agee"]}', 422, "Is it 'age'"),
        (b'{"dataset_id": "../x"}', 422, "no dataset"),
        (b'{"data": [1, 2], "previous_model": "nope"}', 422, "no model"),
    ],
    ids=range(15),
)
def test_a_bad_request_names_its_cause(server, body, status, words):
    answer = problem(server.http.post("/v1/jobs", content=body))
    assert answer[0] == status
    assert words in answer[2]


def test_what_shows_only_in_the_data_fails_the_job_in_words(server):
    job = server.wait(server.submit(data=[4, 4, 4, 9], k=3))
    assert job["status"] == "failed"
    assert "distinct" in job["error"]["detail"]


def test_an_unknown_route_is_a_problem_document_too(server):
    assert problem(server.http.get("/v1/nothing"))[:2] == (404, "not_found")
    assert problem(server.http.get("/v1/models/live/predict"))[:2] == (405, "method_not_allowed")


@pytest.mark.parametrize(
    "body",
    [
        csv(DATA),
        written(DATA.write_parquet),
        written(DATA.write_ipc),
        written(lambda file: np.save(file, DATA[:, 1:].to_numpy())),
    ],
    ids=["csv", "parquet", "arrow", "npy"],
)
def test_a_file_predicts_the_stored_labels(server, model, body):
    answer = server.call("POST", f"/v1/models/{model['id']}/predict", content=body)
    stored = server.labels(model)
    assert all(answer[field] == stored[field] for field in ("labels", "distances", "names", "outliers"))


def test_a_file_to_predict_takes_read_overrides(server, model):
    path = f"/v1/models/{model['id']}/predict"
    assert server.call("POST", path, content=b"days;spend\n120;3.000\n", params={"decimal": ","})["labels"] == [2]


def test_a_form_or_a_bare_list_to_predict_is_told_what_to_send(server, model):
    path = f"/v1/models/{model['id']}/predict"
    assert "--data-binary" in problem(server.http.post(path, files={"file": csv(DATA)}))[2]
    assert '{"data": rows}' in problem(server.http.post(path, json=[[1, 2]]))[2]


def test_a_bad_name_is_explained_without_a_pattern(server):
    assert "line breaks" in problem(server.http.post("/v1/jobs", json={"data": [1, 2], "name": "a\nb"}))[2]


def test_large_bodies_give_the_same_answers_as_small_ones(server):
    rows = month((40_000, 20_000, 10_000)).to_dicts()
    model = server.fit(data=rows, k=3)
    answer = server.predict(model, rows)
    assert answer["labels"] == [0] * 40_000 + [1] * 20_000 + [2] * 10_000
    assert answer["distances"][-5:] == server.predict(model, rows[-5:])["distances"]


def test_a_value_too_large_to_measure_is_refused(server):
    model = server.fit(data=[1e-9, 2e-9, 9e-9], k=2, scale="standard")
    response = server.http.post(f"/v1/models/{model['id']}/predict", json={"data": [1, 1e308]})
    assert problem(response)[0] == 422
    assert "Row 2" in problem(response)[2]


def test_labels_page_across_stored_parts_and_by_cluster(server):
    values = np.arange(300_000) % 3 // 2 * 10.0
    model = server.fit(dataset_id=server.upload(written(lambda file: np.save(file, values)))["id"], k=2)
    page = server.labels(model, offset=262_140, limit=9)
    assert (page["labels"], page["total"], page["next"]) == ([0, 0, 1] * 3, 300_000, 262_149)
    members = server.labels(model, cluster=1, offset=87_380, limit=3)
    assert (members["rows"], members["total"]) == ([262_142, 262_145, 262_148], 100_000)
    assert server.labels(model, offset=300_000)["labels"] == []
    for kind, read in (("csv", pl.read_csv), ("parquet", pl.read_parquet)):
        frame = read(server.http.get(f"/v1/models/{model['id']}/labels", params={"format": kind}).content)
        assert frame.columns == ["row", "cluster", "name", "distance", "outlier"]
        assert frame["row"].to_list() == list(range(300_000))
        np.testing.assert_array_equal(frame["cluster"], values / 10)


def test_a_rename_shows_everywhere_at_once(server, dataset):
    model = server.fit(dataset_id=dataset["id"], k=3)
    path = f"/v1/models/{model['id']}"
    server.predict(model, [CENTRES[0]])
    server.call("PATCH", path, json={"names": {"0": "Regulars"}})
    assert server.predict(model, [CENTRES[0]])["names"] == server.labels(model, limit=1)["names"] == ["Regulars"]
    assert server.get(f"{path}/report")["clusters"][0]["name"] == "Regulars"
    assert problem(server.http.patch(path, json={"names": {"1": "Regulars"}}))[1] == "duplicate_name"
    assert problem(server.http.patch(path, json={"names": {"7": "Ghosts"}}))[1] == "unknown_cluster"


def test_an_alias_guards_its_callers_and_its_model(server, dataset):
    both, one = (server.fit(dataset_id=dataset["id"], k=3, features=names) for names in (["days", "spend"], ["days"]))
    server.call("PUT", "/v1/aliases/guarded", json={"model_id": both["id"]})
    assert problem(server.http.put("/v1/aliases/guarded", json={"model_id": one["id"]}))[:2] == (409, "features_differ")
    assert problem(server.http.delete(f"/v1/models/{both['id']}"))[:2] == (409, "model_in_use")
    moved = server.call("PUT", "/v1/aliases/guarded", json={"model_id": one["id"], "force": True})
    assert moved["previous_model_id"] == both["id"]
    assert server.predict({"id": "guarded"}, [20])["model_id"] == one["id"]
    assert problem(server.http.put(f"/v1/aliases/{one['id']}", json={"model_id": one["id"]}))[1] == "invalid_alias"
    server.call("DELETE", "/v1/aliases/guarded")
    server.call("DELETE", f"/v1/models/{one['id']}")
    assert server.http.post(f"/v1/models/{one['id']}/predict", json={"data": [20]}).status_code == 404


def test_a_predict_job_keeps_its_labels_after_its_model_is_gone(server, dataset):
    model = server.fit(dataset_id=dataset["id"], k=3)
    path = f"/v1/models/{model['id']}"
    other = server.upload(b"age\n1\n2\n")
    assert problem(server.http.post(f"{path}/predictions", json={"dataset_id": other["id"]}))[1] == "unknown_column"
    job = server.wait(server.call("POST", f"{path}/predictions", json={"dataset_id": dataset["id"]}))
    assert job["drift"]["detected"] is False
    stored = server.labels(model)
    server.call("DELETE", path)
    assert server.get(f"/v1/jobs/{job['id']}/labels") == stored


def test_a_model_stays_whole_without_its_dataset_and_job(server):
    dataset = server.upload(csv(DATA))
    job = server.wait(server.submit(dataset_id=dataset["id"], k=3))
    server.call("DELETE", f"/v1/datasets/{dataset['id']}")
    server.call("DELETE", f"/v1/jobs/{job['id']}")
    assert server.http.get(f"/v1/jobs/{job['id']}").status_code == 404
    assert server.labels(job["model"])["ids"] == DATA["customer_id"].to_list()
    refit = server.fit(data=DATA.to_dicts(), previous_model=job["model_id"])
    assert server.get(f"/v1/models/{refit['id']}/report")["migration"][0] == {"from": 0, "to": 0, "rows": 500}


def test_lists_page_from_the_newest(server):
    newest = [server.upload(b"a\n1\n2\n")["id"] for _ in range(3)][::-1]
    first = server.get("/v1/datasets", limit=2)
    second = server.get("/v1/datasets", limit=1, cursor=first["next"])
    assert [item["id"] for item in first["items"] + second["items"]] == newest
    assert problem(server.http.get("/v1/datasets", params={"cursor": "x"}))[1] == "invalid_cursor"


def test_a_null_spelling_from_the_upload_holds_for_json_predictions(server):
    model = server.fit(dataset_id=server.upload(b"v\n1\n2\ntbd\n50\n", null="tbd")["id"], k=2)
    assert server.predict(model, [{"v": "tbd"}])["labels"] == server.predict(model, [{"v": None}])["labels"]


def test_a_misspelt_override_is_refused(server):
    answer = server.http.post("/v1/datasets?seperator=pipe", content=b"v\n1\n")
    assert (answer.status_code, "seperator" in answer.json()["detail"]) == (422, True)
