"""Files of many batches, where a late cell can overturn what the first ones showed."""

import csv
import io
import json
import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from engine.tables.formats import delimited, json_rows
from tests.engine.tables.samples import cells, labels, npy, numbers, read, refusal

pytestmark = pytest.mark.usefixtures("small_blocks")


def ending_in(usual, last):
    return "n;v\n" + "".join(f"{row};{usual}\n" for row in range(600)) + f"600;{last}\n"


@pytest.mark.parametrize(
    ("usual", "last", "kind", "values"),
    [
        ("0", "1.5", "numeric", [0, 1.5]),
        ("12", "007", "code", [12, 7]),
        ("", "2.5", "numeric", [None, 2.5]),
        ("1.234", "2,5", "numeric", [1234, 2.5]),
        ("2.5", "$1,000", "numeric", [2.5, 1000]),
        ("2.5", "NA", "numeric", [2.5, None]),
        ("2.50", "3.10", "numeric", [2.5, 3.1]),
    ],
)
def test_the_last_cell_counts_as_much_as_the_first(usual, last, kind, values, upload):
    table = upload(ending_in(usual, last))
    assert table.columns[1].type == kind
    assert numbers(table, "v") == [values[0]] * 600 + [values[1]]
    assert table.written_list("v") == [usual or None] * 600 + [last]


def test_a_late_fault_is_named_by_its_line_even_in_a_slice(upload):
    assert "line 602: 'tbd'" in refusal(upload(ending_in("2.5", "tbd")).slice(590, 601).numbers, ["v"])
    assert "line 602: 'inf'" in refusal(upload(ending_in("2.5", "inf")).numbers, ["v"])
    assert "Line 602" in refusal(upload, ending_in("2.5", "1;2"))


def test_a_total_is_found_wherever_the_last_block_begins(upload):
    for rows in range(165, 180):
        assert upload("k,v\n" + "a,2.5\n" * rows + f"Total,{2.5 * rows}\n").rows == rows


def test_a_key_may_first_appear_on_the_last_line(upload):
    table = upload('{"a": 1}\n' * 300 + '{"a": 2.5, "b": "x", "e": [1, 2]}\n')
    assert [column.missing for column in table.columns] == [0, 300, 300]
    assert table.slice(300, 301).numbers(["a", "e"]).tolist() == [[2.5, 1, 2]]
    assert labels(table, "b") == [None] * 300 + ["x"]


@pytest.mark.parametrize("seed", range(10))
def test_the_size_of_a_block_changes_nothing(seed, upload, monkeypatch):
    rng = random.Random(seed)
    words = ["plain", "a,b", 'say "hi"', "two\nlines", "Köln 😀", ""]
    rows = [[row, rng.choice(words), rng.choice([rng.random(), None])] for row in range(250)]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=rng.choice(",;\t|"), lineterminator=rng.choice(["\n", "\r\n"]))
    writer.writerows([["n", "word", "v"], *rows])
    monkeypatch.setattr(delimited, "BLOCK_BYTES", rng.randrange(300, 2000))
    table = upload(text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"])))
    assert [list(row) for row in zip(*cells(table).values(), strict=True)] == [[n, w or None, v] for n, w, v in rows]


def test_slices_and_samples_cross_batches_from_several_threads(upload):
    table = upload("n,c\n" + "".join(f"{row},c{row % 3}\n" for row in range(1000)))
    picks = np.array([0, 1, 250, 251, 899])
    sample = table.slice(100, 2000).take(picks)
    assert numbers(sample, "n") == (picks + 100).tolist()
    assert sample.slice(1, 3).written_list("n") == ["101", "350"]
    assert labels(sample.take(np.array([4])), "c") == ["c0"]
    assert table.slice(5, 5).numbers(["n"]).shape == (0, 1)
    assert table.slice(5, 5).levels("c").values == []
    with ThreadPoolExecutor(4) as pool:
        parts = pool.map(lambda top: numbers(table.slice(top, top + 70), "n"), range(0, 1000, 70))
    assert [value for part in parts for value in part] == list(range(1000))


def test_a_long_array_in_column_order_is_read_in_batches(upload):
    array = np.asfortranarray(np.random.default_rng(0).random((300_000, 2), np.float32))
    table = upload(npy(array))
    assert np.array_equal(table.numbers(table.names), array)


@pytest.mark.parametrize("odd", [1, 2.5, 10**20, "7", "2024-01-31T10:00:00", True, None, [1, 2], {"k": 1}], ids=str)
@pytest.mark.parametrize("key", ["n", "f", "s", "b", "e", "gap", "new"])
def test_json_lines_give_what_the_same_rows_do_as_a_document(key, odd, upload):
    rows = [{"n": n, "f": n / 7, "s": f"é{n % 3}", "b": n > 9, "e": [n, 0.5], "gap": None} for n in range(60)]
    del rows[30]["f"]
    rows[40][key] = odd
    lines, document = upload("\n".join(map(json.dumps, rows))), read(json.dumps(rows))
    assert [(c.name, c.type, c.missing) for c in lines.columns] == [
        (c.name, c.type, c.missing) for c in document.columns
    ]
    for column in lines.columns:
        if column.type != "vector" and not (column.name == "e" == key):  # lists among words are spelt by batch
            assert labels(lines, column.name) == labels(document, column.name)


def test_json_lines_that_are_alike_are_not_decoded_one_by_one(upload, monkeypatch):
    decoded = []
    monkeypatch.setattr(json_rows, "_decode", lambda text, line: decoded.append(line) or json.loads(text))
    table = upload('{"a": 1, "b": true, "c": "x", "d": null, "e": [1, 2.5]}\n' * 300)
    assert table.numbers(["a", "b", "e"]).tolist() == [[1, 1, 1, 2.5]] * 300
    assert len(decoded) < 30


@pytest.mark.parametrize("fault", ['{"a": 1}{"a": 2}', '{"a":\n1}', "[1]", '{"a": 1},'])
def test_a_late_fault_in_json_lines_is_named_by_its_line(fault, upload):
    assert "line 301" in refusal(upload, '{"a": 1}\n' * 300 + fault + '\n{"a": 1}\n').lower()
