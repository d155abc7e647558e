import numpy as np
import pytest

import engine
from engine.errors import InvalidInput
from tests.engine.arrays import column, groups, partition, squared_distances

PAIRS = column(0, 1, 2, 10, 11, 12)
# Between them they take every road: Hartigan's swaps, samples, cells, and breathing with few and many columns.
SHAPES = [(300, 3, 4), (9000, 5, 6), (30_000, 2, 14), (6000, 40, 20)]


@pytest.mark.parametrize(("offset", "unit"), [(1.8e9, 1), (-1e15, 1), (0, 1e-12), (0, 1e-140), (0, 1e140)])
def test_offsets_and_units_cost_no_precision(offset, unit):
    result = engine.fit(offset + unit * PAIRS, 2)
    assert partition(result.labels) == [0, 0, 0, 1, 1, 1]
    assert result.wcss == pytest.approx(4 * unit**2, rel=1e-6, abs=0)


@pytest.mark.parametrize("rows", [1, 4000])
def test_a_zero_placeholder_among_timestamps(rows):
    result = engine.fit(np.vstack([[0], np.tile(1.8e10 + PAIRS, (rows, 1))]), 3)
    assert partition(result.labels[:7]) == [0, 1, 1, 1, 2, 2, 2]
    assert result.wcss == pytest.approx(4 * rows)


def test_one_cluster_is_the_mean():
    result = engine.fit([[0, 0], [4, 0], [2, 6]], 1)
    assert (result.centroids.tolist(), result.wcss) == ([[2, 2]], pytest.approx(32))


@pytest.mark.parametrize(("distinct", "copies"), [(4, 1), (13, 3000), (300, 1)])
def test_as_many_clusters_as_distinct_rows(distinct, copies):
    assert engine.fit(np.tile(groups(distinct, 2, 3), (copies, 1)), distinct).wcss == pytest.approx(0, abs=1e-20)


def test_two_equal_optima_do_not_keep_it_running():
    result = engine.fit(column(0, 0.3, 0.6), 2, tol=0)
    assert (result.wcss, result.converged) == (pytest.approx(0.045), True)


def test_loose_clusters_on_the_sphere_settle():
    result = engine.fit(groups(8000, 60, 3, spread=2), 15, metric="cosine")
    assert result.converged
    assert (np.diff([step.wcss for step in result.history]) <= 1e-9 * result.wcss).all()


def test_values_with_few_digits_left_beside_their_offset_settle():
    result = engine.fit(np.random.default_rng(0).random((5000, 17)) - 1e14, 5)
    assert result.converged
    assert (np.diff([step.wcss for step in result.history]) <= 1e-9 * result.wcss).all()


def test_a_weight_counts_as_copies():
    result = engine.fit(column(0, 4, 20, 22), 2, weights=[3, 1, 2, 2])
    assert (partition(result.labels), result.wcss) == ([0, 0, 1, 1], pytest.approx(16))


def test_a_row_of_weight_zero_is_labelled_and_moves_nothing():
    result = engine.fit(column(0, 2, 10, 12, 900), 2, weights=[1, 1, 1, 1, 0])
    assert (partition(result.labels), result.wcss) == ([0, 0, 1, 1, 1], pytest.approx(4))


def test_cosine_looks_at_direction_alone():
    result = engine.fit([[1, 0], [90, 1], [0, 2], [1, 70]], 2, metric="cosine")
    assert partition(result.labels) == [0, 0, 1, 1]
    np.testing.assert_allclose(np.linalg.norm(result.centroids, axis=1), 1)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_multiples_of_a_row_are_one_direction_despite_rounding(dtype):
    rng = np.random.default_rng(0)
    X = (np.tile(rng.random((3, 4)), (100, 1)) * rng.uniform(1, 100, (300, 1))).astype(dtype)
    assert partition(engine.quality.sweep(X, 3, 10, metric="cosine").clustering.labels) == [0, 1, 2] * 100
    with pytest.raises(InvalidInput, match="only 3 distinct directions"):
        engine.fit(X, 4, metric="cosine")


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("rows", "columns", "k"), SHAPES)
def test_the_answer_covers_all_rows_and_agrees_with_nearest(rows, columns, k, dtype, metric):
    X, weights = groups(rows, columns, k).astype(dtype), np.random.default_rng(0).integers(0, 4, rows)
    result = engine.fit(X, k, weights=weights, metric=metric)
    labels, distances = engine.nearest(X, result.centroids, metric=metric)
    np.testing.assert_array_equal(result.labels, labels)
    assert result.wcss == pytest.approx(weights @ (2 * distances if metric == "cosine" else distances**2))
    assert np.bincount(labels, weights, k).all()
    curve = [step.wcss for step in result.history]
    assert (np.diff(curve) <= 1e-9 * curve[0]).all()


@pytest.mark.parametrize(("rows", "columns", "k"), SHAPES)
def test_shift_scale_and_column_order_change_nothing(rows, columns, k):
    X = groups(rows, columns, k, spread=0.01)
    expected = engine.fit(X, k)
    for moved, factor in (X + 1e6, 1), (X * 1e-9, 1e-18), (X[:, ::-1], 1):
        result = engine.fit(moved, k)
        assert partition(result.labels) == partition(expected.labels)
        assert result.wcss == pytest.approx(expected.wcss * factor, rel=1e-6, abs=0)


@pytest.mark.parametrize("seed", range(5))
def test_weights_equal_copies(seed):
    X, copies = groups(400, 3, 5, seed=seed), np.random.default_rng(seed).integers(1, 5, 400)
    weighted, copied = engine.fit(X, 5, weights=copies, init=X[:5]), engine.fit(X.repeat(copies, 0), 5, init=X[:5])
    np.testing.assert_allclose(weighted.centroids, copied.centroids)
    assert weighted.wcss == pytest.approx(copied.wcss)


@pytest.mark.parametrize(("rows", "columns", "k"), [(200_000, 6, 7), (120_000, 2, 30), (20_000, 50, 30)])
def test_the_thread_count_changes_no_byte(rows, columns, k):
    X, answers = groups(rows, columns, k), set()
    try:
        for threads in (1, 3):
            engine.set_threads(threads)
            result = engine.fit(X, k)
            score = engine.silhouette(X, result.labels).score
            answers.add((result.centroids.tobytes(), result.labels.tobytes(), result.wcss, score))
    finally:
        engine.set_threads(None)
    assert len(answers) == 1


def test_progress_rises_to_one_and_can_stop_the_work():
    X, seen = groups(50_000, 8, 20), []
    engine.fit(X, 20, on_progress=seen.append)
    assert seen == sorted(seen)
    assert (len(seen) > 10, seen[-1]) == (True, 1)

    def stop_half_way(done):
        if done > 0.5:
            raise TimeoutError

    with pytest.raises(TimeoutError):
        engine.fit(X, 20, on_progress=stop_half_way)


def test_every_random_start_is_a_chance_to_stop():
    seen = []
    engine.fit(PAIRS, 2, init="random", restarts=50, on_progress=seen.append)
    assert len(seen) >= 50


def test_an_incumbent_that_is_nearly_as_good_is_kept():
    square = np.array([[0, 0], [0, 1], [1.001, 0], [1.001, 1]])
    assert partition(engine.fit(square, 2).labels) == [0, 0, 1, 1]
    assert engine.fit(square, 2, incumbent=[[0.5, 0], [0.5, 1]]).labels.tolist() == [0, 1, 0, 1]


@pytest.mark.parametrize(
    ("X", "options", "code"),
    [
        (column(4, 4, 9, 9), {"k": 3}, "too_few_distinct_rows"),
        (column(1, 2, 3), {"k": 3, "weights": [1, 0, 1]}, "too_few_distinct_rows"),
        (column(1, np.nan, 3), {}, "not_finite"),
        (np.vstack([groups(30_000, 1, 2), [np.inf]]), {"k": 12}, "not_finite"),
        (column(-3e170, -2.5e170, 2.5e170, 3e170), {}, "magnitude_out_of_range"),
        ([1, 2, 3], {}, "invalid_shape"),
        ([["a"], ["b"]], {}, "not_numeric"),
        ([[0, 0], [1, 1], [1, 2]], {"metric": "cosine"}, "zero_row"),
        (PAIRS, {"weights": [1, 1, -1, 1, 1, 1]}, "invalid_weights"),
        (PAIRS, {"init": column(1, 2, 3)}, "invalid_option"),
        (PAIRS, {"k": 0}, "invalid_option"),
        (PAIRS, {"tol": -1}, "invalid_option"),
    ],
)
def test_bad_input_is_refused_with_a_code(X, options, code):
    with pytest.raises(InvalidInput) as refusal:
        engine.fit(X, **{"k": 2} | options)
    assert refusal.value.code == code


@pytest.mark.parametrize("seed", range(12))
def test_nearest_settles_ties_and_close_calls_as_float64_does(seed):
    rng = np.random.default_rng(seed)
    columns, k = rng.choice([1, 3, 4, 20, 65]), rng.choice([2, 9, 60])
    X, centroids = (rng.integers(-3, 4, (count, columns)) + 2.0**30 * (seed % 2) for count in (3000, k))
    X[::2] += rng.choice([-1, 1], X[::2].shape) * 2.0**-20
    expected = squared_distances(X, centroids)
    for rows in (3, 3000):
        labels, distances = engine.nearest(X[:rows], centroids)
        np.testing.assert_array_equal(labels, expected[:rows].argmin(axis=1))
        np.testing.assert_allclose(distances**2, expected[:rows].min(axis=1))
