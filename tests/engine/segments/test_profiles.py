import numpy as np
import polars as pl
import pytest

from tests.tables import fit, messy, month


def column(profile, name):
    return next(entry for entry in profile if entry.column == name)


def test_profiles_equal_a_group_by_in_the_datas_own_units():
    data = messy(4)
    fitted = fit(data, k=3, features=["spend", "city"], columns={"spend": {"transform": "log"}})
    report = fitted.findings.report
    groups = [(data.filter(fitted.labels["cluster"] == cluster.id), cluster.profile) for cluster in report.clusters]
    for members, profile in [*groups, (data, report.population)]:
        for name in ("spend", "age"):
            entry, values = column(profile, name), members[name].drop_nulls().to_numpy()
            expected = [values.mean(), *np.quantile(values, [0.25, 0.5, 0.75]), members[name].is_null().mean()]
            assert [entry.mean, entry.q1, entry.median, entry.q3, entry.missing] == pytest.approx(expected)
            assert entry.used is (name == "spend")
        assert column(profile, "city").shares["Köln"] == pytest.approx(
            (members["city"] == "Köln").sum() / members.height
        )


def test_a_large_tables_sample_keeps_a_tiny_cluster():
    values = np.append(np.random.default_rng(0).normal(size=100_000), [900, 901, 905])
    fitted = fit(pl.DataFrame({"v": values}), k=2, scale="none")
    large, tiny = (cluster.profile[0] for cluster in fitted.findings.report.clusters)
    assert (tiny.mean, tiny.median) == (902, 901)
    assert large.q3 == pytest.approx(0.674, abs=0.03)
    assert fitted.findings.picture.labels.count(1) == 3


def test_the_columns_that_matter_come_first():
    data = month().with_columns(noise=np.random.default_rng(0).normal(size=900))
    report = fit(data, k=3, columns={"noise": {"weight": 0.1}}).findings.report
    assert report.population[-1].column == report.clusters[2].profile[-1].column == "noise"
    assert report.population[0].importance > 0.7 > 0.05 > report.population[-1].importance


def test_a_cluster_is_described_and_named_by_what_sets_it_apart():
    data = month().with_columns(city=pl.Series(["Bonn"] * 800 + ["Berlin"] * 100), vip=pl.Series([0] * 800 + [1] * 100))
    top = fit(data, k=3).findings.report.clusters[2]
    assert set(top.description.split(", ")) == {"mostly Berlin", "mostly vip", "very high days", "very high spend"}
    assert top.description.lower().startswith(top.name.lower())


def test_default_names_are_distinct_even_when_profiles_are_alike():
    model = fit(np.random.default_rng(0).random(400).tolist(), k=60).model
    assert len(set(model.names.values())) == 60


def test_a_level_that_several_columns_share_names_the_cluster_alone():
    levels = ["yes", "no"] * 400 + ["no contract"] * 100
    top = fit(month().with_columns(tv=pl.Series(levels), phone=pl.Series(levels)), k=3).findings.report.clusters[2]
    assert "mostly no contract" in top.description.split(", ")


def test_a_plain_level_does_not_repeat_a_telling_one():
    data = month().with_columns(
        tv=pl.Series(["yes", "no"] * 400 + ["no contract"] * 100), contract=pl.Series(["yes"] * 800 + ["no"] * 100)
    )
    assert fit(data, k=3).findings.report.clusters[2].description.count("contract") == 1


def test_a_level_that_few_members_have_is_not_called_often():
    data = month().with_columns(job=pl.Series(["clerk"] * 880 + ["retired"] * 20))
    assert "more often retired" in fit(data, k=3).findings.report.clusters[2].description.split(", ")


def test_clusters_to_either_side_of_the_middle_are_not_both_average():
    model = fit(np.repeat([0.0, 10, 20, 30], [36, 14, 14, 36]).tolist(), k=4).model
    assert set(model.names.values()) == {"Low x0", "Slightly low x0", "Slightly high x0", "High x0"}


def test_long_column_names_keep_both_ends():
    model = fit(month().select(pl.col("spend").alias("How satisfied were you last year with delivery")), k=2).model
    assert all(name.endswith("with delivery") and "How satisfied" in name for name in model.names.values())


def test_one_cluster_is_all_rows():
    assert fit(month(), k=1).model.names == {0: "All rows"}


def test_the_typical_row_is_the_nearest_member():
    rows = [{"id": f"c{v}", "v": v} for v in (0, 4, 5, 50, 52, 60, 61, 99)]
    typical = fit(rows[:7], k=2).findings.report.clusters[1].typical_row
    assert (typical.row, typical.id, typical.values) == (1, "c4", {"v": 4})
