import numpy as np
import polars as pl
import pytest

from engine.errors import InvalidInput
from engine.options import FitOptions
from engine.pipeline import fit_table
from engine.segments.model import Model
from engine.segments.scorer import Scorer
from engine.tables import ReadOptions, from_rows, read_table
from tests.tables import PREPARATIONS, fit, labels, messy, month, predict


@pytest.fixture(scope="module")
def fitted():
    return fit(month(), k=3)


@pytest.mark.parametrize("options", PREPARATIONS, ids=str)
def test_a_stored_model_predicts_the_stored_labels_in_any_batch(options):
    data = messy(2)
    fitted = fit(data, k=4, **options)
    whole = predict(fitted, data.to_dicts())
    assert whole["labels"] == labels(fitted)
    assert whole["outliers"] == fitted.labels["outlier"].to_list()
    np.testing.assert_array_equal(whole["distances"], fitted.labels["distance"].to_numpy())
    reloaded = Scorer(Model.model_validate_json(fitted.model.model_dump_json()))
    alone = [reloaded.predict(from_rows([row]))["distances"][0] for row in data.head(40).to_dicts()]
    np.testing.assert_array_equal(alone, whole["distances"][:40])


def test_a_table_of_several_blocks_is_labelled_like_one():
    data = messy(3, rows=70_000)
    fitted = fit(data, k=3, missing="drop")
    assert predict(fitted, data.tail(500).to_dicts())["labels"] == labels(fitted)[-500:]


def test_columns_match_by_name_in_any_order_and_case(fitted):
    answer = predict(fitted, [{"SPEND": 3000, "other": "x", "Days": 120, "Customer_ID": "007"}])
    assert (answer["labels"], answer["ids"]) == ([2], ["007"])


def test_unnamed_rows_follow_the_features_or_the_training_table(fitted):
    assert predict(fitted, [[120, 3000]])["labels"] == predict(fitted, [["c1", 120, 3000]])["labels"] == [2]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([20, 200], "nest it"),
        ([[1, 2, 3, 4]], "Each row has 4 values"),
        ([{"days": 20}], "'spend'"),
        ([[20, 200], [20, "lots"]], "row 2: 'lots'"),
        ([{"days": [1, 2], "spend": 3}], "3 numbers"),
    ],
)
def test_rows_that_do_not_fit_the_model_say_why(fitted, rows, message):
    with pytest.raises(InvalidInput, match=message):
        predict(fitted, rows)


def test_an_unseen_category_is_reported_and_lies_one_from_every_other():
    answer = predict(fit([{"c": c} for c in "aabb"], k=2), [{"c": "z"}, {"c": "B"}])
    assert answer["distances"] == pytest.approx([1, 0])
    assert [(warning["code"], warning["column"]) for warning in answer["warnings"]] == [("unseen_category", "c")]


def test_true_stands_for_yes():
    fitted = fit([{"churn": c} for c in ["Yes", "Yes", "Yes", "No", "No"]], k=2)
    assert predict(fitted, [{"churn": True}, {"churn": False}])["labels"] == [0, 1]


def test_a_placeholder_from_the_training_upload_is_a_gap_at_predict_time():
    rows = read_table(b"v\n1\n2\n3\n-200\n50\n", ReadOptions(null=["-200"]))
    fitted = fit_table(rows, FitOptions(k=2))
    assert predict(fitted, [-200])["distances"] == predict(fitted, [2.5])["distances"]


def test_an_embedding_may_come_as_a_plain_matrix():
    fitted = fit([{"e": [1.0, 0, 0]}, {"e": [1.0, 0.1, 0]}, {"e": [0.0, 0, 1]}], k=2, metric="cosine")
    assert predict(fitted, [[0, 0, 5]])["labels"] == [1]


@pytest.mark.parametrize("options", [{}, {"columns": {"spend": {"clip": [0.01, 0.95]}}}], ids=str)
def test_a_cap_or_clip_hides_no_outlier(options):
    fitted = fit(month(), k=3, **options)
    assert predict(fitted, [[120, 3000], [120, 1e7]])["outliers"] == [False, True]
    assert fitted.labels["outlier"].mean() < 0.02


def test_a_lone_rows_cluster_does_not_call_its_neighbours_outliers():
    fitted = fit(pl.DataFrame({"v": [*np.random.default_rng(0).normal(size=50), 100]}), k=2, scale="none")
    assert predict(fitted, [100.5, 130])["outliers"] == [False, True]
