import pytest
from pydantic import ValidationError

from engine.options import FitOptions


@pytest.mark.parametrize(
    "options",
    [
        {"k": 0},
        {"k": True},
        {"k": 2.5},
        {"k": "three"},
        {"k": {"min": 5, "max": 2}},
        {"k": 3, "init": [[1], [2]]},
        {"init": 4},
        {"features": []},
        {"features": ["a", "a"]},
        {"features": ["a"], "exclude": ["a"]},
        {"features": ["a"], "id_column": "a"},
        {"columns": {"a": {"clip": [0.9, 0.1]}}},
        {"tol": float("nan")},
        {"n_clusters": 3},
    ],
    ids=str,
)
def test_options_that_make_no_sense_are_refused(options):
    with pytest.raises(ValidationError):
        FitOptions(**options)


def test_a_whole_float_is_a_count():
    assert FitOptions(k=3.0).k == 3


def test_a_refit_inherits_what_it_leaves_out_but_not_the_start():
    previous = FitOptions(k=2, init=[[0, 0], [1, 1]], features=["a", "b"], scale="minmax", id_column="id", seed=4)
    options = FitOptions(seed=5).inheriting(previous, ["id", "a", "b", "c"])
    assert (options.k, options.features, options.scale, options.id_column) == (2, ["a", "b"], "minmax", "id")
    assert (options.init, options.seed) == ("k-means++", 5)


def test_a_refit_drops_what_the_new_request_or_table_has_no_use_for():
    previous = FitOptions(k=4, features=["a", "b"], id_column="id", columns={"b": {"transform": "log"}})
    options = FitOptions(exclude=["b"], init=[[0], [1]]).inheriting(previous, ["a", "b"])
    assert (options.features, options.columns, options.id_column, options.k_range.max) == (["a"], {}, None, 2)
