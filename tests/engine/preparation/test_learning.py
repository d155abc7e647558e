import math

import numpy as np
import polars as pl
import pytest

from engine.errors import InvalidInput
from engine.options import FitOptions
from engine.pipeline import fit_table
from tests.tables import fit, labels, messy, predict, table


def centers(fitted):
    return sorted(cluster.center for cluster in fitted.model.clusters)


@pytest.mark.parametrize(
    ("scale", "expected"),
    [("none", [1, 2, 6]), ("minmax", [0, 0.2, 1]), ("standard", np.array([-2, -1, 3]) / math.sqrt(14 / 3))],
)
def test_each_scaling_does_what_it_says(scale, expected):
    np.testing.assert_allclose(np.ravel(centers(fit([1, 2, 6], k=3, scale=scale))), expected)


def test_auto_caps_a_far_value_and_counts_it():
    fitted = fit([0, 1] * 50 + [1000], k=3)
    assert centers(fitted)[-1] == [4]
    assert fitted.model.preparation.features[0].capped_cells == 1
    assert fitted.model.clusters[-1].centroid == {"x0": 1000}


def test_auto_puts_a_rare_flags_two_values_one_apart():
    assert centers(fit([5] * 99 + [9], k=2)) == [[0], [1]]


def test_categories_are_one_apart_whatever_their_spelling():
    fitted = fit([{"city": city} for city in ["Köln", "KÖLN", " Köln", "Bonn", "Bonn", None, None]], k=3)
    assert fitted.model.preparation.features[0].levels == ["Bonn", "Köln", None]
    first, second, third = np.array(centers(fitted))
    assert [math.dist(first, second), math.dist(second, third)] == pytest.approx([1, 1])


def test_a_gap_gets_the_median():
    assert fit([1, 2, 9, None], k=1, scale="none").model.clusters[0].centroid == {"x0": 3.5}


def test_dropped_rows_keep_their_place_and_shape_nothing():
    fitted = fit([[0, 0], [2, 2], [None, 900], [10, 10]], k=2, missing="drop", scale="minmax")
    assert labels(fitted) == [0, 0, None, 1]
    assert centers(fitted) == [[0.1, 0.1], [1, 1]]


@pytest.mark.parametrize("cells", [[1.5, 2.5, 1.5, None], ["a", "b", "a", None]])
def test_a_gap_can_be_an_error_that_names_its_place(cells):
    with pytest.raises(InvalidInput, match="Row 4 has no value in 'v'"):
        fit([{"v": cell} for cell in cells], k=2, missing="error")


def test_clip_then_log_then_weight():
    options = {"x0": {"clip": [0, 0.5], "transform": "log", "weight": 2}}
    fitted = fit([-3, 7, 900], k=2, scale="none", columns=options)
    np.testing.assert_allclose(centers(fitted), [[-2 * math.log(4)], [2 * math.log(8)]])
    assert fitted.model.clusters[0].centroid == {"x0": 453.5}


@pytest.mark.parametrize("options", [{}, {"pca": 2}, {"columns": {"spend": {"clip": [0.1, 0.8]}}}], ids=str)
def test_a_weight_counts_as_copies_in_every_step(options):
    data = messy(1, rows=90)
    options = options | {"init": data.drop_nulls().head(3).to_dicts(), "tol": 0}  # The same descent for both.
    copied = data[np.repeat(np.arange(data.height), data["copies"])]
    weighted, plain = fit(data, k=3, weight_column="copies", **options), fit(copied, k=3, exclude=["copies"], **options)
    np.testing.assert_allclose(centers(weighted), centers(plain), atol=1e-9)
    assert weighted.model.wcss == pytest.approx(plain.model.wcss)
    assert weighted.model.silhouette == pytest.approx(plain.model.silhouette, abs=1e-5)


@pytest.mark.parametrize(
    ("weights", "message"),
    [([1, -1], "Row 2 has the weight -1"), ([None, 1], "Row 1 has no weight"), ([0, 0], "Every weight")],
)
def test_bad_weights_are_named(weights, message):
    with pytest.raises(InvalidInput, match=message):
        fit([{"v": v, "w": w} for v, w in enumerate(weights)], k=1, weight_column="w")


def test_pca_keeps_the_directions_of_most_variance():
    points = np.random.default_rng(0).normal(size=(200, 4)) * [9, 1, 5, 0.1] + 1e6
    singular = np.linalg.svd(points - points.mean(0), compute_uv=False)
    assert fit(points.tolist(), k=1, scale="none", pca=2).model.wcss == pytest.approx((singular[:2] ** 2).sum())


def test_an_embedding_is_one_unscaled_feature_with_no_profile():
    fitted = fit([{"e": [100.0, 0.0]}, {"e": [102.0, 0.0]}, {"e": [0.0, 1.0]}], k=2)
    assert [cluster.centroid for cluster in fitted.model.clusters] == [{"e": [101, 0]}, {"e": [0, 1]}]
    assert centers(fitted) == [[0, 1], [101, 0]]
    assert fitted.findings.report.clusters[0].profile == []


def test_cosine_refuses_a_zero_row_by_its_number():
    with pytest.raises(InvalidInput, match="Row 2 is all zeros"):
        fit([[1, 0], [0, 0], [0, 1]], k=2, metric="cosine")


def test_a_chosen_category_with_too_many_levels_is_refused():
    with pytest.raises(InvalidInput, match="1,500 different values"):
        fit(pl.DataFrame({"note": [f"note {row}" for row in range(1500)]}), features=["note"])


def test_a_job_too_large_for_its_memory_is_refused_with_the_figures():
    with pytest.raises(InvalidInput, match=r"needs about 2 MiB for 20,000 rows.*may use 1 MiB"):
        fit_table(table(np.arange(20_000.0).tolist()), FitOptions(k=2), memory=2**20)


def test_dates_are_numbers_at_predict_only_if_they_were_in_training():
    rows = [{"seen": f"2024-0{month}-01", "spend": month} for month in (1, 2, 8, 9)]
    fitted = fit(rows, k=2, features=["seen", "spend"])
    assert predict(fitted, rows)["labels"] == labels(fitted)
    with pytest.raises(InvalidInput, match="'spend' holds dates"):
        predict(fitted, [{"seen": "2024-01-01", "spend": "2024-01-01"}])
