import json

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import engine
from engine.errors import InvalidInput
from engine.options import FitOptions
from engine.pipeline import fit_table
from tests.tables import PREPARATIONS, fit, labels, messy, month, predict, table


def test_given_centroids_are_in_the_datas_own_units_and_set_the_order():
    fitted = fit(month(), init=[{"days": 120, "spend": 3000}, {"days": 20, "spend": 200}, {"days": 60, "spend": 900}])
    assert [cluster.size for cluster in fitted.model.clusters] == [100, 500, 300]


def test_a_models_own_centroids_start_where_it_ended():
    first = fit(month(), k=3)
    again = fit(month(), init=[cluster.centroid for cluster in first.model.clusters])
    assert labels(again) == labels(first)


def test_a_bad_start_is_blamed_on_init():
    with pytest.raises(InvalidInput, match=r"^In init: Each row has 4 values"):
        fit(month(), init=[[1, 2, 3, 4]])


def test_the_trace_of_a_search_uses_the_final_ids():
    fitted = fit(month((5, 20, 10)), k=3, trace=True)
    last = fitted.findings.report.trace[-1]
    assert last.labels == labels(fitted) == np.argmin(last.distances, axis=1).tolist()
    np.testing.assert_allclose(last.centroids, [cluster.center for cluster in fitted.model.clusters])


def test_a_trace_of_large_data_is_refused():
    with pytest.raises(InvalidInput, match="trace is for small data"):
        fit(month((5000, 5000, 5000)), k=3, trace=True)


def test_squares_that_would_overflow_are_standardised_first():
    assert labels(fit([-3e170, -2.5e170, 2.5e170, 3e170], k=2, scale="standard")) == [0, 0, 1, 1]


def test_a_constant_feature_adds_nothing_under_scaling():
    rows = [[v, 0.1] for v in (0, 1, 2, 10, 11, 12, 13)]
    both = fit(rows, k=2, scale="standard", features=["x0", "x1"])
    assert labels(both) == [1, 1, 1, 0, 0, 0, 0]
    assert both.model.wcss == pytest.approx(fit(rows, k=2, scale="standard").model.wcss)


def test_units_and_the_order_of_rows_and_columns_change_nothing():
    data = messy(8)
    other = data.with_columns(pl.col("spend") * 1000, pl.col("age") + 1e6).select(data.columns[::-1]).reverse()
    assert labels(fit(other, k=3))[::-1] == labels(fit(data, k=3))


@pytest.mark.parametrize("options", [PREPARATIONS[0], PREPARATIONS[-1]], ids=str)
def test_the_thread_count_changes_no_byte(options):
    data, answers = messy(9, rows=140_000), []
    for threads in (1, 3):
        engine.set_threads(threads)
        fitted = fit(data, k=4, **options)
        answers.append((fitted.model.model_dump_json(), fitted.findings.model_dump_json(), fitted.labels.write_csv()))
    engine.set_threads(None)
    assert answers[0] == answers[1]


def test_each_stage_reports_and_may_stop_the_job():
    stages = []

    def watch(stage, done):
        stages.append(stage)
        if stage == "explain":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fit_table(table(month()), FitOptions(), on_stage=watch)
    assert list(dict.fromkeys(stages)) == ["prepare", "cluster", "measure", "explain"]


NUMBERS = st.sampled_from([None, 0, 1, 1, 2.5, -7, 1e-9, 1e12, 1e200])
ROWS = st.fixed_dictionaries(
    {"a": NUMBERS, "b": NUMBERS, "c": st.sampled_from([None, "x", "y"]), "w": st.sampled_from([0, 0.5, 1, 3])}
)
OPTIONS = st.fixed_dictionaries(
    {"k": st.sampled_from([1, 2, 3, "auto"])},
    optional={
        "scale": st.sampled_from(["standard", "minmax", "none"]),
        "missing": st.sampled_from(["drop", "error"]),
        "metric": st.just("cosine"),
        "pca": st.integers(1, 2),
        "weight_column": st.just("w"),
        "features": st.sampled_from([["a"], ["c"], ["a", "b", "c"]]),
        "columns": st.sampled_from(
            [
                {"a": {"transform": "log"}},
                {"a": {"clip": [0.2, 0.8]}},
                {"a": {"weight": 0}},
                {"a": {"type": "categorical"}},
            ]
        ),
        "trace": st.just(True),
    },
)


@settings(max_examples=250, derandomize=True, deadline=None, database=None)
@given(st.lists(ROWS, min_size=1, max_size=9), OPTIONS)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_any_small_table_is_refused_in_words_or_gives_a_sound_model(rows, options):
    try:
        first = fit(rows, **options)
        second = fit(rows, first)
    except InvalidInput:
        return
    for fitted in (first, second):
        assert predict(fitted, rows)["labels"] == labels(fitted)
        assert set(labels(fitted)) - {None} == set(fitted.model.names)
        for record in (fitted.model, fitted.findings):
            json.dumps(record.model_dump(), allow_nan=False)


@pytest.mark.parametrize(("rows", "k", "found"), [([5], "auto", 1), ([1, 5, 9], {"min": 4, "max": 6}, 3)])
def test_a_range_is_cut_to_fit(rows, k, found):
    assert fit(rows, k=k).model.k == found


def test_some_feature_must_have_weight():
    with pytest.raises(InvalidInput, match="Every feature has the weight 0"):
        fit([1, 5, 9], columns={"x0": {"weight": 0}})
