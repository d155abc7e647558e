import numpy as np
import polars as pl
import pytest

from engine.errors import InvalidInput
from tests.tables import fit

ROWS = 120
random = np.random.default_rng(0)
AMOUNTS = {"spend": random.normal(50, 9, ROWS), "visits": random.integers(9, size=ROWS)}


def model_with(name, cells, **options):
    return fit(pl.DataFrame({name: cells} | AMOUNTS), k=2, **options).model


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("CustomerID", random.permutation(ROWS) * 7, "an id"),
        ("userid", random.permutation(ROWS) * 7, "an id"),
        ("Account No.", random.permutation(ROWS) * 7, "the id column"),
        ("n", range(1, ROWS + 1), "a row number"),
        ("", random.permutation(ROWS) * 7, "a row number"),
        ("__index_level_0__", random.permutation(ROWS) * 7, "the id column"),
        ("order_date", random.integers(44_000, 45_000, ROWS), "a date"),
        ("zip", random.integers(10_000, 10_050, ROWS), "a code"),
        ("invoice", [f"C{row // 2}" if row == 9 else str(536_000 + row // 2) for row in range(ROWS)], "a code"),
        ("version", [3] * ROWS, "constant"),
        ("shop", ["Main", "MAIN"] * (ROWS // 2), "constant"),
        ("joined", [f"2024-01-{row % 28 + 1:02}" for row in range(ROWS)], "a date"),
        ("created_at", random.integers(1_700_000_000, 1_800_000_000, ROWS), "a date"),
        ("day", [row % 31 + 1 for row in range(ROWS)], "a date"),
        ("comment", [f"said {'very ' * (row // 2)}well" for row in range(ROWS)], "free text"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_column_that_is_no_measure_is_left_out_with_its_reason(name, cells, reason):
    model = model_with(name, cells)
    assert model.features == ["spend", "visits"]
    assert [(left.column, left.reason[: len(reason)]) for left in model.excluded] == [(name or "x0", reason)]


@pytest.mark.parametrize("name", ["income", "paid", "num_orders", "Number of visits", "days"])
def test_distinct_integers_are_no_id_for_that_reason_alone(name):
    assert name in model_with(name, random.permutation(ROWS) * 7).features


def test_amounts_are_not_taken_for_an_index_or_for_serial_days():
    data = pl.DataFrame({name: random.permutation(ROWS) + 44_000 for name in ("x0", "x1", "sales to date")})
    assert fit(data, k=2).model.features == data.columns


def test_a_flag_is_no_code_whatever_its_name():
    assert "member" in model_with("member", random.integers(2, size=ROWS)).features


def test_a_column_that_only_starts_constant_is_kept():
    assert "late" in fit(pl.DataFrame({"late": [0] * 3000 + [1, 2], "v": np.arange(3002) % 7}), k=2).model.features


def test_numbered_regions_are_categories_and_stay_so_in_a_refit():
    data = pl.DataFrame({"Region": random.integers(1, 4, ROWS)} | AMOUNTS)
    first = fit(data, k=2)
    for fitted in (first, fit(data, first)):
        assert fitted.model.preparation.features[0].levels == ["1", "2", "3"]


def test_the_id_column_is_one_that_does_not_repeat():
    data = pl.DataFrame({"customer_id": np.arange(ROWS) // 3, "order_id": random.permutation(ROWS)} | AMOUNTS)
    assert fit(data, k=2).model.options.id_column == "order_id"


def test_columns_are_found_whatever_their_letter_case():
    model = model_with("Age", random.normal(40, 9, ROWS), features=["age", "SPEND"], columns={"AGE": {"weight": 2}})
    assert model.features == ["Age", "spend"]
    assert model.preparation.features[0].weight == 2


def test_a_misspelt_column_gets_a_suggestion():
    with pytest.raises(InvalidInput, match=r"'spnd'.*Is it 'spend'"):
        fit(pl.DataFrame(AMOUNTS), features=["spnd"])


def test_a_stray_word_fails_only_a_fit_that_would_use_its_column():
    data = pl.DataFrame({"income": ["tbd"] + [f"{row}.5" for row in range(1, ROWS)]} | AMOUNTS)
    with pytest.raises(InvalidInput, match="tbd"):
        fit(data, k=2)
    assert fit(data, k=2, exclude=["income"]).model.features == ["spend", "visits"]


def test_a_table_with_nothing_to_cluster_says_what_it_has():
    with pytest.raises(InvalidInput, match="'id' is an id; 'joined' is a date"):
        fit([{"id": row, "joined": f"2024-01-0{row + 1}"} for row in range(5)])
