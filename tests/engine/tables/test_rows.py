import json
import random

import numpy as np
import pytest

from engine.errors import InvalidInput
from engine.tables import from_rows, open_table, save_table
from tests.engine.tables.samples import cells, labels, read, refusal


@pytest.mark.parametrize(
    ("rows", "table"),
    [
        ([0, 2.5, None], {"x0": [0, 2.5, None]}),
        ([[1, "a"], [None, None], None], {"x0": [1, None, None], "x1": ["a", None, None]}),
        ([{"a": 1}, {}, {"b": "2.5"}], {"a": [1, None, None], "b": [None, None, 2.5]}),
        ([{"e": [1, 2]}, {"e": [3, 4.5]}], {"e": [[1, 2], [3, 4.5]]}),
        ([[10**30], [1]], {"x0": [str(10**30), "1"]}),
    ],
)
def test_rows_become_columns(rows, table, tmp_path):
    assert cells(from_rows(rows)) == table
    info = save_table(from_rows(rows), tmp_path / "table")
    assert cells(open_table(tmp_path / "table", info)) == table


@pytest.mark.parametrize(
    ("rows", "words"),
    [([], "no rows"), ([[]], "Row 1"), ([{}], "Row 1"), ([[1, 2], [3]], "Row 2"), ([{"a": 1}, [1]], "Row 2")],
)
def test_empty_ragged_and_mixed_rows_are_refused(rows, words):
    assert words in refusal(from_rows, rows)


@pytest.mark.parametrize("bad", ["abc", True, {"a": 1}, [1], float("inf"), 10**400, "\ud800"])
def test_a_bad_value_is_named_with_its_row(bad):
    assert "'x1', row 3" in refusal(from_rows([[1, 2.5], [1, 3.5], [1, bad]]).numbers, ["x0", "x1"])


def test_plain_rows_never_take_the_general_path(monkeypatch):
    monkeypatch.delattr("engine.tables.reading.build")
    table = from_rows([{"id": "a1", "v": 1, "c": " red", "e": [1, 2]}, {"id": "a2", "c": "NA", "e": [3, 4]}])
    np.testing.assert_equal(table.numbers(["e", "v"]), [[1, 2, 1], [3, 4, np.nan]])
    assert (labels(table, "c"), table.written_list("id")) == (["red", None], ["a1", "a2"])


def outcome(action, *arguments):
    try:
        return action(*arguments)
    except InvalidInput as error:
        return error.detail


@pytest.mark.parametrize("seed", range(60))
def test_the_shortcuts_agree_with_the_same_json_as_a_file(seed):
    rng = random.Random(seed)
    values = [0, 1, -7, 2.5, 1.0, 1.234, 2**60, None, True, False, "a", " b ", "NA", "None", "", "007", "5", "1,5"]
    values += ["TRUE", "3+", "2024-01-31", "[1]", "Köln", [1, 2], [0.5, None], [], [True, 1], {"k": 1}]
    pools = {name: rng.sample(values, rng.randint(1, 3)) for name in "ab"}
    rows = [{name: rng.choice(pool) for name, pool in pools.items()} for _ in range(rng.randint(1, 4))]
    rows = rows if seed % 2 else [list(row.values()) for row in rows]
    quick, general = from_rows(rows), read(json.dumps(rows))
    assert (quick.names, quick.named, quick.rows) == (general.names, general.named, general.rows)
    np.testing.assert_equal(outcome(quick.numbers, quick.names), outcome(general.numbers, quick.names))
    for name in quick.names:
        np.testing.assert_equal(outcome(quick.numbers, [name]), outcome(general.numbers, [name]))
        assert outcome(labels, quick, name) == outcome(labels, general, name)
        assert outcome(quick.written_list, name) == outcome(general.written_list, name)


def test_a_column_named_data_does_not_hide_the_others():
    assert cells(read('{"data": [1, 2], "valor": [4, 5]}')) == {"data": [1, 2], "valor": [4, 5]}
    assert cells(read('{"data": [[1, 2]], "errors": []}')) == {"x0": [1], "x1": [2]}


def test_a_models_word_for_a_gap_is_a_gap_among_numbers():
    np.testing.assert_equal(from_rows([1.5, "tbd"], null=["tbd"]).numbers(["x0"]), [[1.5], [np.nan]])
