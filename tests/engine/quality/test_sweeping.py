import numpy as np
import pytest

from engine.quality import sweep
from tests.engine.arrays import column, groups

SIX_GROUPS = (np.arange(6)[:, None] * 100 + np.arange(-2, 3)).reshape(-1, 1)


def curve(swept):
    return [candidate.wcss for candidate in swept.candidates]


def test_four_points_from_one_cluster_to_four():
    swept = sweep([[1, 1], [2, 1], [4, 4], [5, 4]], 1, 4)
    assert (curve(swept), swept.elbow, swept.chosen) == (pytest.approx([19, 1, 0.5, 0]), 2, 2)


def test_each_point_of_a_small_curve_is_the_optimum():
    assert curve(sweep(column(0, 1, 10, 11, 20, 21, 30, 31), 1, 5)) == pytest.approx([1002, 202, 102, 2, 1.5])


@pytest.mark.parametrize("k_max", [6, 10, 20, 50])
def test_six_groups_however_far_the_range_goes(k_max):
    swept = sweep(SIX_GROUPS, 2, k_max)
    assert (swept.chosen, swept.clustering.wcss) == (6, pytest.approx(60))
    assert "falls naturally into 6" in swept.reason


def test_it_says_when_the_range_may_be_too_short():
    assert "too short: 6 clusters" in sweep(SIX_GROUPS, 2, 4).reason


def test_a_few_rows_that_repeat_are_a_cluster_each():
    swept = sweep(np.tile(np.eye(3), (50, 1)), 2, 10)
    assert (swept.chosen, "only 3 distinct rows" in swept.reason) == (3, True)


def test_it_says_when_there_is_no_structure():
    swept = sweep(np.random.default_rng(0).normal(size=(2000, 5)), 2, 10)
    assert "no clear natural number" in swept.reason
    assert 2 < swept.chosen < 8


@pytest.mark.parametrize(("rows", "columns", "k_max"), [(40, 2, 25), (3000, 6, 12), (80_000, 3, 16)])
def test_wcss_never_rises_and_is_exact_at_the_chosen_k(rows, columns, k_max):
    swept = sweep(groups(rows, columns, 5), 2, k_max)
    assert (np.diff(curve(swept)) <= 0).all()
    assert curve(swept)[swept.chosen - 1] == pytest.approx(swept.clustering.wcss)
