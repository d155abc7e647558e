import random

import numpy as np
import pytest

from tests.engine.tables.samples import column, labels, numbers, read, refusal


@pytest.mark.parametrize(
    ("written", "values"),
    [
        (["1e3", "-.5", "+2", "3."], [1000, -0.5, 2, 3]),
        (["1,5E+03", "2,5"], [1500, 2.5]),
        (["$1,234.50", "-$5", "($7.25)", "$ -1"], [1234.5, -5, -7.25, -1]),
        (["1.234,50 €", "7 €", "3,5-"], [1234.5, 7, -3.5]),
        (["$    1,200.00", "$     -  "], [1200, 0]),
        (["12,-", "5,50"], [12, 5.5]),
        (["1 234,567", "0,5"], [1234.567, 0.5]),
        (["USD 12.5", "USD 7"], [12.5, 7]),
        (["12.5%", "7 %"], [12.5, 7]),
        (["1'234.5", "1\u2019000"], [1234.5, 1000]),
        (["1,23,456.5", "1,234"], [123456.5, 1234]),
        (["1.234", "1.234.567"], [1234, 1234567]),
        (["1.234", "0.125"], [1.234, 0.125]),
        (["1,234", "0,125"], [1.234, 0.125]),
        (["\u22125", "\uff11\uff12.\uff15"], [-5, 12.5]),
        (["0.1234567890123456789", "$0.30000000000000004"], [0.1234567890123456789, 0.30000000000000004]),
        (["1", "", " ", "NA", "n/a", "NaN", "null", "?", "#DIV/0!", "#N/A", "-", "None", "\\N"], [1] + [None] * 12),
    ],
)
def test_numbers_are_read_in_their_usual_notations(written, values):
    table = column(*written)
    assert numbers(table, "v") == values
    assert (table.columns[1].type, table.columns[1].missing) == ("numeric", values.count(None))


@pytest.mark.parametrize(
    ("written", "kind"),
    [
        (["536365", "536366", "536367", "C536379"], "code"),
        (["7590-VHVEG", "5575-GNVDE"], "code"),
        (["12345", "23456", "34567-8901"], "code"),
        (["10", "11", "007"], "code"),
        (["12345678901234567", "12345678901234568"], "code"),
        (["2024-01-31", "2024-02-01T10:00:00Z", "31/01/2024 9:30 PM"], "date"),
        (["31 Jan 2024", "February 1, 2024", "01-Mar-24"], "date"),
        (["08:30", "17:45:10"], "date"),
        (["19970101", "19970118", "20240229"], "date"),
        (["19970101", "19970118", "20241399"], "numeric"),
        (["0", "1", "3+", "2", "3+"], "text"),
        (["18-25", "26-35"], "text"),
        (["TRUE", "false"], "text"),
        (["red", "blue", "7"], "text"),
        (["", "NA"], "empty"),
        (["[1, 2]", "[3 4.5]", "NA", ""], "vector"),
        (["[1, 2]", "[3]"], "text"),
    ],
)
def test_a_column_is_typed_by_all_its_cells(written, kind):
    assert column(*written).columns[1].type == kind


@pytest.mark.parametrize(
    ("written", "words"),
    [
        (["1.5", "2", "tbd"], ["line 4", "'tbd'", "null"]),
        (["1", "2", "about 12"], ["line 4", "'about 12'"]),
        (["1.5", "2.5", "3.5kg"], ["line 4", "'3.5kg'"]),
        (["1", "inf"], ["line 3", "not finite"]),
        (["1.5", "1e999"], ["line 3", "not finite"]),
        (["1", "2", "true"], ["line 4", "'true'"]),
        (["1.234", "5.678"], ["line 2", "'1.234'", "decimal="]),
        (["12", "1,234"], ["line 3", "'1,234'", "decimal="]),
        (["1.5", "2.5", "3,5"], ["line 4", "'3,5'", "decimal"]),
        (["3", "1.5", "2,5", "3,5"], ["line 3", "'1.5'", "decimal"]),
        (["$5", "€6"], ["line 3", "'€6'", "unit"]),
        (["5%", "0.5%", "7", "0.07"], ["line 5", "'0.07'", "unit"]),
    ],
)
def test_a_stray_passes_the_upload_and_is_named_when_numbers_are_wanted(written, words):
    table = column(*written)
    assert table.columns[1].type == "numeric"
    assert table.columns[1].stray.value in written
    detail = refusal(table.numbers, ["v"])
    assert all(word in detail for word in ["'v'", *words]), detail


def test_a_doubtful_mark_is_settled_by_other_columns_the_separator_or_the_override():
    assert numbers(read("a;v\n0,5;1.234\n"), "v") == [1234]
    assert numbers(read("a;v\n0.5;1.234\n"), "v") == [1.234]
    assert numbers(column("1.234", separator=","), "v") == [1.234]
    assert numbers(column("1,234", separator=","), "v") == [1234]
    assert numbers(column("1.234", decimal=","), "v") == [1234]
    assert numbers(column("1,234", decimal=","), "v") == [1.234]
    assert "'1.5'" in refusal(column("3", "1.5", decimal=",").numbers, ["v"])


def test_the_null_override_matches_words_as_text_and_numbers_by_value():
    table = column("1,5", "-200", "-200,0", " tbd ", "9.999", "inf", null=["-200", "tbd", "9999", "inf"])
    assert numbers(table, "v") == [1.5, None, None, None, None, None]
    assert (table.columns[1].missing, table.columns[1].stray) == (5, None)


def test_other_types_give_numbers_where_they_can():
    assert numbers(column("007", "010"), "v") == [7, 10]
    assert numbers(column("True", "FALSE", ""), "v") == [1, 0, None]
    assert numbers(column("", ""), "v") == [None, None]
    assert numbers(column("19970101", "19970102", "19970103"), "v") == [19970101, 19970102, 19970103]
    assert numbers(column("1970-01-02", "1970-01-03T12:00:00", ""), "v") == [1, 2.5, None]
    assert numbers(column("01/02/1970", "13/01/1970").slice(0, 1), "v") == [31]
    assert "2024-01-31" in refusal(column("01/02/1970", "03/01/1970").numbers, ["v"])
    assert "line 2: 'red'" in refusal(column("red", "blue").numbers, ["v"])
    assert "line 3" in refusal(column("[1, 2]", "[3]").numbers, ["v"])


def test_levels_have_one_spelling():
    assert labels(column("1", "1,0", "2,50"), "v") == ["1", "1", "2.5"]
    assert labels(column(" red", "red ", "1.0", "007", "TRUE"), "v") == ["red", "red", "1", "007", "true"]
    assert labels(column("None", "-", "Nat", "NA", "null", "?"), "v") == ["None", "-", "Nat", None, None, None]


def test_gaps_and_labels_are_found_among_thousands_of_distinct_words():
    random.seed(0)
    words = ["".join(random.choices("bcdfghjk", k=9)) for _ in range(3000)]
    table = column(*words, "N/A", " padded ", "TRUE", "1.0")
    assert (table.columns[1].type, table.columns[1].missing) == ("text", 1)
    assert labels(table, "v") == [*words, None, "padded", "true", "1"]


def test_ids_come_back_as_written():
    for written in ["0001", "0002"], ["17850.0", "17851"], ["5", "-6"], ["1.10", "1.1"], ["+1", "1e3"], ["NA", "x"]:
        assert column(*written).written_list("v") == written


@pytest.mark.parametrize("seed", range(8))
def test_random_amounts_read_back_exactly_in_any_notation(seed):
    rng = np.random.default_rng(seed)
    values = [0.5, *(rng.normal(size=200) * 10.0 ** rng.integers(0, 9, 200)).round(rng.integers(0, 5)).tolist()]
    rng.shuffle(values)
    for group, point in ("", "."), ("", ","), (",", "."), (".", ","), (" ", ","), ("'", "."):
        marks = str.maketrans({",": group, ".": point})
        pattern = rng.choice(["{}", " {} ", "{} €", "{}%"])
        written = [pattern.format(f"{value:,}".removesuffix(".0").translate(marks)) for value in values]
        assert numbers(column(*written), "v") == values
