import numpy as np
import polars as pl
import pytest

from tests.tables import fit, month

random = np.random.default_rng(0)
NOISE = random.normal(size=(900, 6))


def warned(data, **options):
    return {(notice.code, notice.column) for notice in fit(data, **{"k": 3} | options).model.warnings}


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("sizes", [(500, 300, 100), (30, 30, 30), (600, 350, 50)])
def test_healthy_data_gets_no_warning(sizes, seed):
    data = month(sizes, seed).with_columns(city=np.repeat(["Bonn", "Ulm", "Bonn"], sizes))
    data[3, "days"] = None
    assert warned(data) == warned(data, k="auto") == set()


@pytest.mark.parametrize(
    ("expected", "data", "options"),
    [
        (("skewed_column", "value"), month().with_columns(value=random.lognormal(0, 1.5, 900)), {}),
        (("placeholder_value", "value"), month().with_columns(value=np.append([-1] * 50, 9 + NOISE[50:, 0])), {}),
        (
            ("placeholder_value", "age"),
            month().with_columns(age=np.append([999] * 9, random.integers(18, 80, 891))),
            {},
        ),
        (("dominant_column", "spend"), month(), {"scale": "none"}),
        (
            ("dominant_column", "x0"),
            np.c_[np.arange(900) % 3 * 50, NOISE[:, :2]].tolist(),
            {"columns": {"x0": {"weight": 3}}},
        ),
        (("tiny_cluster", None), month((500, 400, 3)), {"scale": "standard"}),
        (("dominant_cluster", None), month((800, 50, 50)), {}),
        (("many_imputed", "days"), month().with_columns(pl.when(pl.int_range(900) % 4 > 0).then("days")), {}),
        (
            ("many_dropped", None),
            month().with_columns(pl.when(pl.int_range(900) % 4 > 0).then("days")),
            {"missing": "drop"},
        ),
        (("many_capped", "spend"), month((600, 275, 25)), {}),
        (("repeated_ids", "customer_id"), month().with_columns(customer_id=pl.int_range(900) % 200), {}),
        (("weak_structure", None), NOISE.tolist(), {}),
        (("weak_structure", None), random.random((900, 2)).tolist(), {}),
        (("not_converged", None), NOISE.tolist(), {"init": NOISE[:3].tolist(), "max_iter": 2}),
    ],
    ids=lambda value: value[0] if isinstance(value, tuple) else "",
)
def test_each_trouble_is_named(expected, data, options):
    assert expected in warned(data, **options)


@pytest.mark.parametrize(
    "values",
    [
        random.integers(-2, 3, 900),
        random.integers(-1, 40, 900),
        random.integers(100, size=900),
        np.append([0] * 400, random.uniform(50, 60, 500)),
        np.append([100] * 400, random.uniform(0, 10, 500)),
        100 - np.minimum(random.lognormal(0, 1.5, 900), 99),
    ],
)
def test_ordinary_ends_of_a_column_are_neither_placeholders_nor_sent_to_a_log(values):
    notices = fit(month().with_columns(value=values), k=3).model.warnings
    assert not [n for n in notices if n.code == "placeholder_value" or (n.column == "value" and "log" in n.message)]


def test_the_option_that_a_warning_gives_mends_it():
    data = month().with_columns(value=random.lognormal(3, 1.5, 900))
    [message] = [notice.message for notice in fit(data, k=3).model.warnings if notice.code == "skewed_column"]
    assert '"columns": {"value": {"transform": "log"}}' in message
    assert ("skewed_column", "value") not in warned(data, columns={"value": {"transform": "log"}})
