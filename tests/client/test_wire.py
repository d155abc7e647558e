"""Whatever holds a table, the server gets the same cells."""

import datetime
import decimal
import io
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest

from centroidal_client import CentroidalError
from tests.client.samples import BIG_SPENDER, CUSTOMERS

HOLDERS = {
    "text path": (lambda: str(CUSTOMERS), "csv"),
    "bytes": (CUSTOMERS.read_bytes, "csv"),
    "open file": (lambda: io.StringIO(CUSTOMERS.read_text()), "csv"),
    "pandas": (lambda: pd.read_csv(CUSTOMERS, parse_dates=["joined"], dtype={"channel": "category"}), "arrow"),
    "pandas with an index": (lambda: pd.read_csv(CUSTOMERS, index_col="customer_id"), "arrow"),
    "polars": (lambda: pl.read_csv(CUSTOMERS, try_parse_dates=True), "arrow"),
    "lazy polars": (lambda: pl.scan_csv(CUSTOMERS), "arrow"),
    "arrow": (lambda: pl.read_csv(CUSTOMERS).to_arrow(), "arrow"),
    "rows with NaN": (lambda: pd.read_csv(CUSTOMERS, parse_dates=["joined"]).to_dict("records"), "json"),
    "generator": (lambda: pl.read_csv(CUSTOMERS, try_parse_dates=True).iter_rows(named=True), "json"),
}


@pytest.mark.parametrize(("hold", "format"), HOLDERS.values(), ids=HOLDERS)
def test_every_holder_gives_the_same_model_and_labels(client, model, hold, format):
    dataset = client.upload(hold())
    assert dataset.read_as["format"] == format
    assert client.fit(dataset, k=4).clusters == model.clusters
    predicted, stored = model.predict(hold()), model.labels()
    assert (predicted.labels, predicted.ids) == (stored.labels, stored.ids)


@pytest.mark.parametrize("dtypes", ["numpy_nullable", "pyarrow"])
def test_pandas_without_arrow_goes_as_rows(client, model, monkeypatch, dtypes):
    frame = pd.read_csv(CUSTOMERS, dtype_backend=dtypes)
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    dataset = client.upload(frame)
    monkeypatch.undo()
    assert dataset.read_as["format"] == "json"
    assert client.fit(dataset, k=4).clusters == model.clusters


@pytest.mark.parametrize("hold", [np.array, np.asfortranarray, pd.DataFrame, list])
def test_numbers_arrive_exactly_and_unnamed(client, hold):
    rows = np.array([[0.1 + 0.2, 1 / 3], [0.1 + 0.2, 1 / 3], [5e-7 / 3, 7.0]])
    fitted = client.fit(hold(rows), k=2, scale="none")
    assert fitted.features == ["x0", "x1"]
    assert fitted.predict(hold(rows)).labels == [0, 0, 1]
    assert fitted.predict(hold(rows)).distances == fitted.predict(rows.tolist()).distances


@pytest.mark.parametrize("hold", [list, np.array, pd.Series, pl.Series])
def test_a_flat_sequence_is_one_column(client, hold):
    assert client.fit(hold([1.5, 2.5, 3.5, 50.5, 51.5]), k=2).labels().labels == [0, 0, 0, 1, 1]


def test_arrays_that_npy_would_misrepresent_go_as_rows(client):
    masked = client.upload(np.ma.masked_equal([[1.5, -9], [2.5, 3]], -9))
    assert [column["missing"] for column in masked.columns] == [0, 1]
    records = client.upload(np.array([(1.5, "a"), (2.5, "b")], dtype=[("spend", "f8"), ("plan", "U1")]))
    assert [column["name"] for column in records.columns] == ["spend", "plan"]


def test_a_column_of_mixed_types_is_sent(client):
    assert client.upload(pd.DataFrame({"code": [1, "b", None], "spend": [1.5, 2.5, 3.5]})).rows == 3


def test_values_from_databases_and_numpy_are_sent(model):
    extras = {"joined": datetime.date(2024, 1, 1), "seen": np.datetime64("2024-01-01T00:00:00.000000001")}
    row = BIG_SPENDER | extras | {"age": np.int64(44), "order_value": decimal.Decimal("190.00")}
    assert model.predict([row]).distances == model.predict([BIG_SPENDER]).distances


@pytest.mark.parametrize(
    ("data", "error", "words"),
    [
        (BIG_SPENDER, TypeError, "list of rows"),
        ([[object()]], TypeError, "type object"),
        ([[1.0], [float("inf")]], ValueError, "Infinity"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), ValueError, "same name"),
        ("no-such-file.csv", FileNotFoundError, "no-such-file.csv"),
        ([], CentroidalError, "empty"),
    ],
)
def test_what_is_no_table_is_refused(client, data, error, words):
    with pytest.raises(error, match=words):
        client.fit(data)
