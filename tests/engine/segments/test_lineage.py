import numpy as np
import polars as pl
import pytest

from tests.tables import CENTRES, PREPARATIONS, fit, labels, messy, month, predict

FAR = (250, 6000)


def ids_at(fitted, centres):
    return predict(fitted, [{"days": days, "spend": spend} for days, spend in centres])["labels"]


def moves(fitted):
    return {(move.from_, move.to): move.rows for move in fitted.findings.report.migration}


def statuses(fitted):
    return {change.id: change.status for change in fitted.findings.report.changes}


@pytest.fixture
def first():
    fitted = fit(month(), k=3)
    fitted.model.rename({2: "Champions"})
    return fitted


def test_ids_and_names_survive_when_the_sizes_change_order(first):
    second = fit(month((100, 300, 500), seed=1), first)
    assert ids_at(second, CENTRES) == [0, 1, 2]
    assert second.model.names[2] == "Champions"
    assert all(change.moved < 0.05 for change in second.findings.report.changes)


@pytest.mark.parametrize("factor", [0.6, 1.4, 2])
def test_ids_follow_a_whole_population_that_moved(first, factor):
    second = fit(month((100, 300, 500), seed=1, factor=factor), first)
    assert ids_at(second, np.multiply(CENTRES, factor).tolist()) == [0, 1, 2]


def test_a_far_new_segment_changes_the_scaling_but_no_id(first):
    second = fit(month((100, 300, 200, 150), seed=1, centres=[*CENTRES, FAR]), first, k=4)
    assert ids_at(second, [*CENTRES, FAR]) == [0, 1, 2, 3]
    assert statuses(second)[3] == "appeared"


def test_a_segment_that_replaces_another_does_not_take_its_id(first):
    centres = [*CENTRES[1:], (200, 6000)]
    second = fit(month(seed=1, centres=centres), first)
    assert ids_at(second, centres) == [1, 2, 3]
    assert statuses(second) == {0: "vanished", 1: "continued", 2: "continued", 3: "appeared"}


def test_a_retired_id_is_never_used_again(first):
    second = fit(month((500, 300), centres=CENTRES[:2]), first, k=2)
    third = fit(month(seed=2), second, k=3)
    assert ids_at(third, CENTRES) == [0, 1, 3]
    assert third.model.names[3] != "Champions"


@pytest.mark.parametrize(
    "change",
    [{"scale": "minmax"}, {"pca": 1}, {"features": ["spend"]}, {"columns": {"spend": {"transform": "log"}}}],
    ids=str,
)
def test_ids_survive_another_preparation(first, change):
    assert ids_at(fit(month((100, 300, 500), seed=1), first, **change), CENTRES) == [0, 1, 2]


@pytest.mark.parametrize("options", PREPARATIONS, ids=str)
def test_a_refit_of_the_same_rows_with_another_seed_changes_nothing(options):
    data = messy(5)
    first = fit(data, k=5, **options)
    second = fit(data, first, seed=9)
    assert labels(second) == labels(first)
    assert second.model.names == first.model.names


def test_a_near_tie_does_not_reshuffle_segments():
    def disc(seed):
        return np.random.default_rng(seed).normal(size=(5000, 2)).tolist()

    second = fit(disc(1), fit(disc(0), k=3), seed=1)
    assert sum(rows for (old, new), rows in moves(second).items() if old == new) > 4000


def test_migration_joins_on_ids_and_counts_those_who_came_and_left(first):
    data = month((400, 400, 100), seed=1).with_columns(pl.col("customer_id").replace({"c0": "new"}))
    second = fit(data.reverse(), first)
    assert moves(second) == {(0, 0): 399, (0, 1): 100, (1, 1): 300, (2, 2): 100, (0, None): 1, (None, 0): 1}


@pytest.mark.parametrize("ids", [pl.lit("same"), pl.lit(None)], ids=["repeated", "absent"])
def test_migration_without_usable_ids_scores_the_new_rows_with_the_old_model(first, ids):
    second = fit(month((400, 400, 100), seed=1).with_columns(customer_id=ids), first)
    assert moves(second) == {(0, 0): 400, (1, 1): 400, (2, 2): 100}
    assert second.findings.report.migration_basis == "scored"


def test_a_default_name_that_stopped_being_true_is_replaced():
    first = fit(month(), k=3)
    second = fit(month((100, 500), centres=CENTRES[1:]), first, k=2)
    assert "high" in first.model.names[1].lower()
    assert "low" in second.model.names[1].lower()
