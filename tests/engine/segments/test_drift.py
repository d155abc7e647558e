import polars as pl
import pytest

from engine.segments.batch import score_table
from tests.tables import fit, messy, month, predict, table


def score(fitted, data, part_rows=256):
    parts = []
    baseline = fitted.findings.baseline
    scored = score_table(
        fitted.model, baseline, table(data), part_rows, lambda part, _: parts.append(part), lambda *_: None
    )
    return scored, pl.concat(parts)


@pytest.fixture(scope="module")
def fitted():
    return fit(messy(0, rows=2000), k=4)


def test_parts_keep_ids_and_order(fitted):
    data = messy(1, rows=1000)
    frame, answer = score(fitted, data)[1], predict(fitted, data)
    assert frame["id"].to_list() == data["id"].to_list()
    assert frame["cluster"].to_list() == answer["labels"]


@pytest.mark.parametrize(("trained", "scored"), [(60, 5000), (200, 200), (2000, 25), (2000, 3), (2000, 20_000)])
def test_fresh_samples_of_one_population_show_no_drift(trained, scored):
    fitted = fit(messy(0, rows=trained), k=4)
    assert not any(score(fitted, messy(seed, rows=scored), 8192)[0].drift.detected for seed in range(1, 9))


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("age", pl.col("age") + 8),
        ("member", pl.col("member") * (pl.int_range(1000) % 3 == 0)),
        ("spend", pl.when(pl.int_range(1000) % 3 > 0).then("spend")),
        ("city", pl.col("city").replace({"Berlin": "Paris"})),
    ],
)
def test_the_column_that_moved_is_named(fitted, name, change):
    drift = score(fitted, messy(1, rows=1000).with_columns(change.alias(name)))[0].drift
    assert drift.detected
    assert [column.column for column in drift.columns] == [name]


def test_a_rise_shows_in_a_hundred_rows():
    fitted = fit(messy(0, rows=100), k=3)
    for seed in range(1, 6):
        drift = score(fitted, messy(seed, rows=100).with_columns(pl.col("age") + 11))[0].drift
        assert [column.column for column in drift.columns] == ["age"]


@pytest.mark.parametrize("kept", [0, 500])
def test_rows_that_lose_their_label_are_drift(kept):
    fitted = fit(messy(0, rows=1000).drop("city"), k=3, missing="drop")
    fresh = messy(1, rows=1000)
    assert not score(fitted, fresh)[0].drift.detected
    assert score(fitted, fresh.with_columns(pl.when(pl.int_range(1000) < kept).then("age")))[0].drift.detected


def test_the_training_table_shows_no_drift_though_some_rows_had_no_weight():
    data = messy(0, rows=1000).with_columns(copies=(pl.col("age") > 40).cast(pl.Int64))
    assert not score(fit(data, k=3, weight_column="copies"), data)[0].drift.detected


def test_cluster_shares_stand_beside_those_of_training():
    drift = score(fit(month(), k=3), month((100, 300, 600), seed=1))[0].drift
    assert drift.detected
    assert [(c.share, c.expected_share) for c in drift.clusters] == [(0.1, 5 / 9), (0.3, 3 / 9), (0.6, 1 / 9)]
