from itertools import combinations

import numpy as np
import pytest
from sklearn.cluster import KMeans

import engine
from engine.kmeans.cells import condense
from engine.kmeans.data import Data
from tests.engine.arrays import groups, squared_distances


@pytest.mark.parametrize("seed", range(10))
def test_the_optimum_on_a_line_is_reached(seed):
    """In one dimension clusters are runs of the sorted values, so every split can be tried."""
    values, k = np.sort(np.random.default_rng(seed).lognormal(size=18)), 2 + seed % 4
    best = min(
        sum(run.var() * len(run) for run in np.split(values, cuts)) for cuts in combinations(range(1, 18), k - 1)
    )
    assert engine.fit(values[:, None], k, seed=seed).wcss == pytest.approx(best)


@pytest.mark.parametrize(("rows", "columns"), [(3000, 2), (60_000, 2), (20_000, 30)])
@pytest.mark.parametrize("init", ["k-means++", "random"])
def test_each_of_many_groups_gets_one_centroid(rows, columns, init):
    rng = np.random.default_rng(0)
    grid = np.pad(np.indices((7, 7)).reshape(2, -1).T, ((0, 0), (0, columns - 2)))
    X = grid[rng.integers(49, size=rows)] + rng.normal(0, 0.1 / np.sqrt(columns), (rows, columns))
    assert squared_distances(grid, engine.fit(X, 49, init=init).centroids).min(axis=1).max() < 0.01


def test_it_beats_ten_restarts_of_scikit_learn():
    X = groups(4000, 10, 30)
    assert engine.fit(X, 30).wcss < KMeans(30, n_init=10, random_state=0).fit(X).inertia_


@pytest.mark.parametrize("k", [5, 14])
def test_a_few_far_rows_among_many_get_their_own_cluster(k):
    X, far = groups(300_000, 3, 4), [5, 123_456, 299_999]
    X[far] += 2000
    for seed in range(3):
        labels = engine.fit(X, k, seed=seed).labels
        assert np.flatnonzero(labels == labels[5]).tolist() == far


def test_restarts_are_reported_and_the_result_is_no_worse_than_any():
    result = engine.fit(groups(1500, 4, 12), 12, restarts=7)
    assert len(result.restarts) == 7
    assert result.wcss <= min(result.restarts) * (1 + 1e-9)
    assert (result.history[0].stage, result.history[-1].wcss) == ("start", pytest.approx(result.wcss))


def test_cells_keep_the_mass_and_the_mean_and_leave_a_far_row_alone():
    X, weights = groups(20_000, 2, 5), np.random.default_rng(0).integers(0, 3, 20_000).astype(float)
    X[7], weights[7] = 500, 1
    cells = condense(Data(X, weights, False), weights, 1000)
    assert 500 < len(cells) < 2000
    assert cells.weights.all()
    np.testing.assert_allclose([cells.weights.sum(), *cells.weights @ cells.rows], [weights.sum(), *weights @ X])
    assert [500, 500] in cells.rows.tolist()
