import json
import pickle

import duckdb
import numpy as np
import polars as pl
import pytest

import centroidal_client
from centroidal_client import CentroidalError, JobFailed, WaitTimeout, resource
from engine.options import ColumnOptions, KRange
from engine.tables import ReadOptions
from service.schemas import FitRequest
from tests.client.samples import BIG_SPENDER, CUSTOMERS, SEGMENT_SIZES

ENDLESS = {"k": {"min": 100, "max": 250}, "restarts": 1000, "tol": 0}


@pytest.fixture(scope="module")
def noise(client):
    return client.upload(np.random.default_rng(0).random((30_000, 20)))


@pytest.mark.parametrize(
    ("ours", "servers"),
    [("FitOptions", FitRequest), ("ColumnOptions", ColumnOptions), ("KRange", KRange), ("ReadOptions", ReadOptions)],
)
def test_the_typed_options_are_the_servers(ours, servers):
    assert set(getattr(centroidal_client, ours).__annotations__) == set(servers.model_fields) - {"data", "dataset_id"}


def test_one_call_fits_and_leaves_no_upload_behind(client):
    seen = []
    model = client.fit(CUSTOMERS, name="January", on_progress=seen.append)
    assert [cluster.size for cluster in model.clusters] == SEGMENT_SIZES
    assert (model.name, model.k, model.rows, set(model.excluded)) == ("January", 4, 300, {"customer_id", "joined"})
    assert seen[-1] == 1
    assert model.document["dataset_id"] not in {dataset.id for dataset in client.datasets()}


def test_a_large_array_is_streamed_whole(client):
    assert client.upload(np.random.default_rng(0).random((50_000, 4))).rows == 50_000


def test_a_model_is_named_after_its_file(model):
    assert model.name == "customers.csv"


def test_a_model_and_a_range_serve_as_options(client, model):
    report = client.fit(CUSTOMERS, previous_model=model, k=range(5, 8)).report()
    assert report["migration"]
    assert report["sweep"]["candidates"][-1]["k"] == 7
    with pytest.raises(ValueError, match="goes up by 1"):
        client.fit(CUSTOMERS, k=range(2, 20, 2))


def test_an_address_needs_its_scheme():
    with pytest.raises(ValueError, match="http://"):
        centroidal_client.Client("127.0.0.1:8000")


def test_read_overrides_reach_the_server(client):
    read = {"separator": "|", "null": ["-1", "?"], "header": False}
    dataset = client.upload(b"1.5|2\n-1|?\n3.5|4\n", read=read, name="pipes")
    assert [column["missing"] for column in dataset.columns] == [1, 1]
    assert client.dataset(dataset.id) == dataset


def test_labels_are_joined_from_pages(model, monkeypatch):
    whole = model.labels()
    monkeypatch.setattr(resource, "ROWS_IN_A_PAGE", 40)
    assert model.labels() == whole
    assert pl.DataFrame(whole.to_dict()).shape == (300, 5)
    assert model.labels(cluster=1).rows == [row for row, label in enumerate(whole.labels) if label == 1]


def test_labels_and_reports_go_to_files(model, tmp_path):
    assert pl.read_csv(model.save_labels(tmp_path / "a.csv"))["cluster"].to_list() == model.labels().labels
    assert pl.read_parquet(model.save_labels(tmp_path / "a.parquet", cluster=3)).height == SEGMENT_SIZES[3]
    assert json.loads(model.save_report(tmp_path / "a.json").read_text()) == model.report()
    assert "<svg" in model.save_report(tmp_path / "a.html").read_text()
    with pytest.raises(ValueError, match="parquet"):
        model.save_labels(tmp_path / "a.xlsx")
    assert len(list(tmp_path.iterdir())) == 4


def test_the_sql_labels_rows_as_the_model_does(model):
    with duckdb.connect() as database:
        database.read_csv(CUSTOMERS).create("people")
        clusters = database.sql(model.sql("people", "duckdb")).order("customer_id").select("cluster").fetchall()
    assert [cluster for (cluster,) in clusters] == model.labels().labels


def test_a_refit_against_an_alias_keeps_names(client):
    first = client.fit(CUSTOMERS, k=4).rename({3: "Champions"})
    first.alias("client.live")
    second = client.fit(pl.read_csv(CUSTOMERS).tail(250), previous_model="client.live")
    alias = second.alias("client.live")
    assert alias.previous_model_id == first.id
    assert alias in client.aliases()
    answer = client.predict("client.live", [BIG_SPENDER])
    assert (answer.model_id, answer.names) == (second.id, ["Champions"])

    client.delete_alias("client.live")
    second.delete()
    assert {model.id for model in client.models()} & {first.id, second.id} == {first.id}


def test_batch_scoring_gives_labels_and_drift(client, model):
    same = client.score(model, CUSTOMERS)
    assert same.labels().labels == model.labels().labels
    assert not same.drift["detected"]
    assert client.score(model.id, pl.read_csv(CUSTOMERS).with_columns(pl.col("order_value") * 3)).drift["detected"]


def test_the_same_key_gives_the_same_job(client):
    dataset = client.upload(CUSTOMERS)
    job = client.submit(dataset, k=2, idempotency_key="client-nightly")
    assert client.submit(dataset, k=2, idempotency_key="client-nightly").id == job.id
    assert client.job(job.id).wait().model.k == 2


def test_a_refusal_carries_its_code(client):
    with pytest.raises(CentroidalError, match="income") as raised:
        client.fit(CUSTOMERS, features=["income"])
    copy = pickle.loads(pickle.dumps(raised.value))
    assert (copy.code, copy.status) == ("unknown_column", 422)


def test_a_failed_job_carries_its_code(client):
    job = client.submit(client.upload(CUSTOMERS), missing="error")
    with pytest.raises(JobFailed, match="age") as raised:
        job.wait()
    assert raised.value.code == job.document["error"]["code"]


@pytest.mark.parametrize("name", ["..", "a?b", "a#b"])
def test_an_odd_name_is_not_taken_for_another_route(client, name):
    with pytest.raises(CentroidalError) as raised:
        client.model(name)
    assert name in raised.value.detail


def test_a_job_outlasts_a_wait_and_can_be_canceled(client, noise):
    job = client.submit(noise, **ENDLESS)
    try:
        with pytest.raises(WaitTimeout):
            job.wait(timeout=0.05)
        assert not job.refresh().ended
    finally:
        job.cancel()
    with pytest.raises(JobFailed) as raised:
        job.wait()
    assert raised.value.code == "canceled"


def test_an_interrupted_fit_cancels_its_job(client, noise):
    def interrupt(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        client.fit(noise, name="interrupted", on_progress=interrupt, **ENDLESS)
    assert next(job for job in client.jobs() if job.name == "interrupted").status == "canceled"
