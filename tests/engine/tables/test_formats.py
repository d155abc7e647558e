import datetime
import decimal
import gzip
import io
import json

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.engine.tables.samples import CELLS, FRAME, cells, labels, npy, numbers, read, refusal, saved, workbook

SHEET = [FRAME.columns, *FRAME.rows()]
SAME_TABLE = {
    "Parquet": saved(FRAME, "write_parquet"),
    "Parquet in row groups": saved(FRAME, "write_parquet", row_group_size=1),
    "gzipped Parquet": gzip.compress(saved(FRAME, "write_parquet")),
    "Arrow file": saved(FRAME, "write_ipc"),
    "compressed Arrow file": saved(FRAME, "write_ipc", compression="zstd"),
    "Arrow stream": saved(FRAME, "write_ipc_stream"),
    "Arrow with categories": saved(FRAME.cast({"city": pl.Categorical, "visits": pl.UInt8}), "write_ipc"),
    "JSON": saved(FRAME, "write_json"),
    "JSON, indented, in UTF-16": json.dumps(FRAME.to_dicts(), indent=2).encode("utf-16"),
    "JSON in an envelope": json.dumps({"count": 4, "customers": FRAME.to_dicts()}),
    "JSON by column": json.dumps(CELLS),
    "JSON by column and row number": json.dumps({name: dict(enumerate(cells)) for name, cells in CELLS.items()}),
    "JSON by row number": json.dumps(dict(enumerate(FRAME.to_dicts()))),
    "JSON with names apart": json.dumps({"columns": FRAME.columns, "data": FRAME.rows()}),
    "JSON with numbers in quotes": saved(FRAME.cast(pl.String), "write_json"),
    "JSON Lines": saved(FRAME, "write_ndjson"),
    "JSON Lines from Windows": b"\xef\xbb\xbf" + saved(FRAME, "write_ndjson").replace(b"\n", b"\r\n\r\n"),
    "gzipped JSON Lines": gzip.compress(saved(FRAME, "write_ndjson")),
    "structured array": npy(np.array(FRAME.rows(), list(zip(CELLS, ["U3", "U9", ">f8", "i2"], strict=True)))),
    "workbook": workbook(data=SHEET),
    "workbook with a title and totals": workbook((2, 1), data=[["Export"], [], *SHEET, [], ["Total", None, 6263, 16]]),
    "workbook with a cover": workbook(cover=[["Read me"], ["first"]], data=SHEET),
    "workbook with a hidden sheet": workbook(hidden=[[1, 2]] * 5, data=SHEET),
}


@pytest.mark.parametrize("form", SAME_TABLE)
def test_every_format_gives_the_same_table(form, upload):
    assert cells(upload(SAME_TABLE[form])) == CELLS
    assert cells(read(SAME_TABLE[form])) == CELLS


@pytest.mark.parametrize("form", SAME_TABLE)
def test_a_file_cut_in_half_is_refused(form):
    content = SAME_TABLE[form]
    assert refusal(read, content[: len(content) // 2 + 3])


@pytest.mark.parametrize("method", ["write_parquet", "write_ipc", "write_json", "write_ndjson"])
def test_typed_sources_keep_null_rows_embeddings_and_nested_values(method, upload):
    rows = {"n": [1, None], "e": [[1.0, 2.5], None], "ok": [True, None], "more": [{"tags": ["a"]}, None]}
    table = upload(saved(pl.DataFrame(rows), method))
    assert [(c.type, c.width, c.missing) for c in table.columns] == [
        ("numeric", 1, 1),
        ("vector", 2, 1),
        ("text", 1, 1),
        ("text", 1, 1),
    ]
    np.testing.assert_equal(table.numbers(["e", "n", "ok"]), [[1, 2.5, 1, 1], [np.nan] * 4])
    assert labels(table, "ok") == ["true", None]
    assert table.written("n").dtype == pl.Int64


def test_every_arrow_type_is_read():
    arrays = {
        "money": pa.array([decimal.Decimal("1.10")]),
        "half": pa.array(np.array([0.5], np.float16)),
        "huge": pa.array([2**64 - 1], pa.uint64()),
        "day": pa.array([datetime.date(1970, 1, 3)]),
        "moment": pa.array([86_400], pa.timestamp("s", "Europe/Paris")),
        "span": pa.array([datetime.timedelta(minutes=1)]),
        "bytes": pa.array([b"\xff"]),
        "nothing": pa.nulls(1),
        "words": pa.array([["a", "b"]]),
        "pairs": pa.array([[("k", 1)]], pa.map_(pa.string(), pa.int8())),
        "fixed": pa.array([[1, 2]], pa.list_(pa.int8(), 2)),
        "uuid": pa.array([bytes(range(200, 216))], pa.uuid()),
        "blobs": pa.array([[b"\xff"]]),
    }
    buffer = io.BytesIO()
    pq.write_table(pa.table(arrays), buffer)
    table = read(buffer.getvalue())
    assert table.numbers(["money", "half", "day", "moment", "span", "fixed"]).tolist() == [[1.1, 0.5, 2, 1, 60, 1, 2]]
    assert table.written_list("huge") == [str(2**64 - 1)]
    assert [column.type for column in table.columns[2:5]] == ["code", "date", "date"]


@pytest.mark.parametrize("dtype", ["u1", ">i4", "f2", "f4", ">f8", "?"])
@pytest.mark.parametrize("order", ["C", "F"])
def test_arrays_of_any_type_and_order_keep_their_values(dtype, order, upload):
    array = np.array([[3, 250, 0], [255, 1, 7]]).astype(dtype, order=order)
    for table in upload(npy(array)), upload(gzip.compress(npy(array))), read(npy(array)):
        assert (table.names, table.named) == (["x0", "x1", "x2"], False)
        assert table.numbers(["x2", "x0"]).tolist() == array[:, [2, 0]].tolist()
        assert table.numbers(table.names).dtype == (np.float32 if dtype in ("f2", "f4") else np.float64)


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.array([{"a": 1}]), "objects"),
        (np.zeros((2, 2, 2)), "shape"),
        (np.zeros((0, 2)), "no rows"),
        (np.zeros(2, complex), "complex"),
    ],
)
def test_an_array_that_is_no_table_is_refused(array, cause):
    assert cause in refusal(read, npy(array))


def test_an_infinity_is_named_in_any_format():
    frame = pl.DataFrame({"x0": [1.0, np.inf]})
    for content in npy(frame.to_numpy()), saved(frame, "write_ipc"), b'[{"x0": 1}, {"x0": Infinity}]':
        assert "row 2: 'inf' is not finite" in refusal(read(content).numbers, ["x0"])
    assert "row 2" in refusal(read(b"[[[1, 2]], [[3, 1e999]]]").numbers, ["x0"])


def test_a_sheet_keeps_full_precision_whole_ids_dates_and_errors():
    day = datetime.date(1970, 1, 11)
    rows = [[1, 1 / 3, day, True, 1.234], [2, 1e-12, day, False, "n/a"], [3, float("inf"), day, True, 2.345]]
    table = read(workbook(data=[["id", "v", "day", "ok", "mixed"], *rows]))
    assert table.written_list("id") == [1, 2, 3]
    assert numbers(table, "v") == [1 / 3, 1e-12, None]
    assert numbers(table, "mixed") == [1.234, None, 2.345]
    assert (table.columns[2].type, numbers(table, "day")) == ("date", [10, 10, 10])
    assert labels(table, "ok") == ["true", "false", "true"]


def test_a_stray_in_a_sheet_is_named_by_the_row_that_the_sheet_shows():
    table = read(workbook((3, 2), data=[["a", "b"], [1, 2], [3, "tbd"], [5, 6]]))
    assert "line 6: 'tbd'" in refusal(table.numbers, ["b"])


def test_a_sheet_is_chosen_by_name_or_position():
    content = workbook(first=SHEET, Second=[["a"], [1]])
    assert read(content).read_as.sheets == ["first", "Second"]
    assert cells(read(content, sheet="second")) == cells(read(content, sheet="2")) == {"a": [1]}
    assert "first, Second" in refusal(read, content, sheet="third")


def test_bad_json_is_refused_with_its_line():
    assert "line 3" in refusal(read, '{"a": 1}\n{"a": 2}\n{"a": }\n')
    assert "Line 2" in refusal(read, '{"a": 1}\n[2]\n')
    assert "JSON" in refusal(read, "[" * 5000 + "]" * 5000)
    assert "comment" in refusal(read, '// export\n{"a": 1, "b": 2}\n{"a": 3, "b": 4}\n')
