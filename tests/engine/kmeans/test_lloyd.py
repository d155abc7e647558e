import numpy as np
import pytest

import engine
from tests.engine.arrays import column, groups, naive_lloyd, partition, squared_distances

EIGHT = np.array([[2, 10], [2, 5], [8, 4], [5, 8], [7, 5], [6, 4], [1, 2], [4, 9]])
FOUR = np.array([[1, 1], [2, 1], [4, 4], [5, 4]])


def test_eight_points_step_by_step():
    result = engine.fit(EIGHT, 3, init=EIGHT[[0, 3, 6]], trace=True)
    assert [step.labels.tolist() for step in result.trace] == [
        [0, 2, 1, 1, 1, 1, 2, 1],
        [0, 2, 1, 1, 1, 1, 2, 0],
        [0, 2, 1, 0, 1, 1, 2, 0],
        [0, 2, 1, 0, 1, 1, 2, 0],
    ]
    first_row = [[0, 3.606, 8.062], [0, 5.657, 6.519], [1.118, 6.543, 6.519], [1.944, 7.557, 6.519]]
    np.testing.assert_allclose([step.distances[0] for step in result.trace], first_row, atol=1e-3)
    np.testing.assert_allclose(result.centroids, [[11 / 3, 9], [7, 13 / 3], [1.5, 3.5]])
    assert (result.wcss, result.iterations, result.converged) == (pytest.approx(43 / 3), 4, True)


def test_four_points_recover_from_a_bad_start():
    result = engine.fit(FOUR, 2, init=FOUR[:2])
    assert [step.wcss for step in result.history] == pytest.approx([32 / 3, 1, 1])
    np.testing.assert_allclose(result.centroids, [[1.5, 1], [4.5, 4]])


def test_nine_points():
    X = np.array([[1, 3], [2, 2], [5, 8], [8, 5], [3, 9], [10, 7], [3, 3], [9, 4], [3, 7]])
    result = engine.fit(X, 3, init=X[[6, 8, 7]])
    assert result.labels.tolist() == [0, 0, 1, 2, 1, 2, 0, 2, 1]
    assert (result.wcss, result.iterations) == (pytest.approx(14), 2)


def test_a_given_start_stays_in_its_local_optimum_and_the_search_does_not():
    X = column(2, 3, 10, 11, 20, 22)
    assert engine.fit(X, 2, init=column(2, 10)).wcss == pytest.approx(113.25)
    assert engine.fit(X, 2).wcss == pytest.approx(67)


@pytest.mark.parametrize("seed", range(60))
def test_bounds_change_nothing(seed):
    """The shapes cover one band, bands skipped by geometry, a lead for each band, and several shards."""
    rng = np.random.default_rng(seed)
    columns, k = rng.choice([1, 2, 3, 5, 8, 9, 17, 33, 70]), rng.choice([1, 2, 5, 16, 17, 40, 130])
    rows = 60_000 if seed % 15 == 0 and k * columns < 200 else rng.integers(20 * k, 30 * k + 500)
    X = groups(rows, columns, 7, seed=seed).astype(rng.choice([np.float32, np.float64]))
    weights = rng.uniform(0.1, 5, rows) if seed % 3 == 0 else None
    start = X[rng.choice(rows, k, replace=False)].astype(float)
    iterations = 12
    while not (expected := naive_lloyd(X, start, iterations, weights)):
        iterations //= 2
    result = engine.fit(X, k, init=start, weights=weights, max_iter=iterations, tol=0)
    np.testing.assert_array_equal(result.labels, expected[0])
    np.testing.assert_allclose(result.centroids, expected[1], atol=1e-9)
    assert result.wcss == pytest.approx(
        np.average(squared_distances(X, expected[1]).min(1), weights=weights)
        * (rows if weights is None else weights.sum())
    )


def test_one_far_row_does_not_end_the_run_early():
    result = engine.fit(column(0, 1, 2, 3, 4, 5, 6, 20, 1e6), 3, init=column(0, 1, 1e6))
    assert (result.labels.tolist(), result.wcss) == ([0] * 7 + [1, 2], pytest.approx(28))


def test_an_empty_cluster_is_refilled():
    result = engine.fit(column(0, 1, 10, 11, 30, 31), 3, init=column(0, 12, 500))
    assert (partition(result.labels), result.wcss) == ([0, 0, 1, 1, 2, 2], pytest.approx(1.5))


def test_every_cluster_gets_rows_when_all_starts_coincide():
    result = engine.fit(groups(3000, 3, 4), 25, init=np.zeros((25, 3)))
    assert np.bincount(result.labels, minlength=25).all()


def test_at_max_iter_the_labels_follow_the_final_centroids():
    result = engine.fit(column(0, 2, 3, 9, 10, 20), 2, init=column(0, 2), max_iter=1)
    assert (result.labels.tolist(), result.wcss, result.converged) == ([0, 0, 0, 1, 1, 1], pytest.approx(139.92), False)
    np.testing.assert_allclose(result.centroids, column(0, 8.8))
