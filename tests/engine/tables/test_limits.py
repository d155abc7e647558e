import gzip
import io
import random

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from engine.errors import Refusal, TooLarge
from engine.tables import ReadLimits, convert, from_rows, read_table
from tests.engine.tables.samples import CLEAN, FRAME, cells, npy, refusal, saved, workbook

NUMBERS = pl.DataFrame(np.arange(60.0).reshape(12, 5))
FILES = {
    "csv": saved(NUMBERS, "write_csv"),
    "gzip": gzip.compress(saved(NUMBERS, "write_csv")),
    "json": saved(NUMBERS, "write_json"),
    "jsonl": saved(NUMBERS, "write_ndjson"),
    "parquet": saved(NUMBERS, "write_parquet"),
    "arrow": saved(NUMBERS, "write_ipc"),
    "npy": npy(NUMBERS.to_numpy()),
    "excel": workbook(data=NUMBERS.rows()),
}
MEGABYTE = ReadLimits(max_bytes=1 << 20)


@pytest.mark.parametrize("form", FILES)
def test_each_limit_holds_for_every_format(form, upload, tmp_path):
    assert upload(FILES[form], ReadLimits(max_rows=12, max_columns=5)).rows == 12
    for limits in ReadLimits(max_rows=11), ReadLimits(max_columns=4), ReadLimits(max_bytes=250):
        with pytest.raises(TooLarge):
            upload(FILES[form], limits)
        with pytest.raises(TooLarge):
            read_table(FILES[form], limits=limits)
    assert not (tmp_path / "table").exists()


@pytest.mark.parametrize("form", ["json", "excel"])
def test_what_must_be_held_whole_has_a_lower_limit(form, upload):
    with pytest.raises(TooLarge, match="in parts"):
        upload(FILES[form], ReadLimits(max_json_bytes=500))


def test_the_width_of_an_embedding_counts_as_columns():
    with pytest.raises(TooLarge):
        from_rows([{"e": [0.5] * 11}], ReadLimits(max_columns=10)).numbers(["e"])


@pytest.mark.parametrize("unit", [b"1,2\n", b"\n", b"7", b"[1],"])
def test_a_gzip_bomb_is_refused(unit, upload):
    with pytest.raises(TooLarge):
        upload(gzip.compress(b"a,b\n" + unit * (2 << 20), 1), MEGABYTE)


def test_columnar_bombs_are_refused(upload):
    zeros = pl.DataFrame({"v": np.zeros(200_000)})
    repeats = pa.table({"v": pa.DictionaryArray.from_arrays(np.zeros(5000, np.int32), ["x" * 50_000])})
    pq.write_table(repeats, parquet := io.BytesIO(), store_schema=False)
    for content in saved(zeros, "write_parquet"), saved(zeros, "write_ipc", compression="zstd"), parquet.getvalue():
        with pytest.raises(TooLarge):
            upload(content, MEGABYTE)


def test_a_sheet_with_one_far_cell_is_refused_before_it_is_laid_out(upload):
    with xlsxwriter.Workbook(buffer := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", 1)
        sheet.write("XFD1048576", 2)
    with pytest.raises(TooLarge, match="1,048,576 by"):
        upload(buffer.getvalue())


def test_a_long_shared_string_counts_in_every_cell_that_holds_it(upload):
    assert upload(workbook(data=[["a", "b"], ["x" * 30_000, 1], *[["y", 2]] * 99]), MEGABYTE).rows == 100
    with pytest.raises(TooLarge):
        upload(workbook(data=[["a", "b"], *[["x" * 30_000, 1]] * 100]), MEGABYTE)


def test_an_array_header_is_not_believed(upload):
    content = npy(np.zeros((2, 2)))
    assert "less data" in refusal(upload, content.replace(b"(2, 2), }     ", b"(900000, 2), }"))
    with pytest.raises(TooLarge):
        upload(content.replace(b"(2, 2), }          ", b"(90000000000, 2), }"))


def test_a_fault_of_the_machine_is_not_blamed_on_the_file(tmp_path):
    (tmp_path / "upload").write_text(CLEAN)
    with pytest.raises(FileNotFoundError):
        convert(tmp_path / "upload", tmp_path / "absent" / "table")


@pytest.mark.parametrize("method", ["write_csv", "write_json", "write_parquet", "write_ipc", "write_ipc_stream"])
def test_a_damaged_file_is_read_or_refused(method):
    rng, content = random.Random(0), saved(FRAME, method)
    for _ in range(60):
        damaged = bytearray(content)
        for _ in range(rng.randint(1, 3)):
            damaged[rng.randrange(len(damaged))] = rng.randrange(256)
        try:
            cells(read_table(bytes(damaged), limits=MEGABYTE))
        except Refusal:
            continue
