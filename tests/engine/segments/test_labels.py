import io

import polars as pl

from engine.segments.labels import as_csv, as_file, as_parquet, presented
from tests.tables import fit

IDS = ["=1+1", "-5", "-2+3", "@cmd", " +x", "007"]


def labels_file(id_column):
    fitted = fit([{id_column: cell, "v": row} for row, cell in enumerate(IDS)], k=1, id_column=id_column)
    return as_file(presented(fitted.labels, {0: "=HYPERLINK(1)"}), id_column)


def test_a_csv_disarms_formulas_and_leaves_negative_numbers():
    sheet = pl.read_csv(b"".join(as_csv(labels_file("=id").iter_slices(4))), infer_schema=False)
    assert sheet.columns == ["'=id", "cluster", "name", "distance", "outlier"]
    assert sheet["'=id"].to_list() == ["'=1+1", "-5", "'-2+3", "'@cmd", "' +x", "007"]
    assert set(sheet["name"]) == {"'=HYPERLINK(1)"}


def test_parquet_is_exact():
    frame = labels_file("=id")
    assert pl.read_parquet(io.BytesIO(b"".join(as_parquet(frame.iter_slices(4))))).equals(frame)
    assert frame["=id"].to_list() == IDS


def test_an_id_column_does_not_displace_a_field_of_the_same_name():
    assert labels_file("name").columns == ["input_name", "cluster", "name", "distance", "outlier"]
