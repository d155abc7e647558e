import numpy as np
import pytest
from sklearn.metrics import silhouette_samples

import engine
from tests.engine.arrays import column, groups


def test_a_lone_row_scores_zero():
    result = engine.silhouette(column(0, 2, 10), [0, 0, 1])
    assert result.values == pytest.approx([0.8, 0.75, 0])
    assert (result.score, result.by_cluster) == (pytest.approx(1.55 / 3), pytest.approx([0.775, 0]))


def test_one_cluster_has_no_score():
    assert engine.silhouette(column(0, 2, 10), [0, 0, 0]).score is None


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize(("columns", "k"), [(2, 2), (5, 7), (17, 40), (130, 3)])
def test_every_row_agrees_with_scikit_learn(columns, k, metric):
    X = groups(900, columns, 5)
    labels = 2 * engine.fit(X, k, metric=metric).labels  # Labels may have gaps.
    result = engine.silhouette(X, labels, metric=metric)
    assert (result.exact, result.standard_error) == (True, 0)
    np.testing.assert_allclose(result.values, silhouette_samples(X, labels, metric=metric), atol=1e-4)


def test_tight_clusters_far_from_the_others_keep_their_precision():
    X = np.vstack([[0], 1.8e10 + column(0, 1, 2, 10, 11, 12)])
    assert engine.silhouette(X, [2, 0, 0, 0, 1, 1, 1]).values[1:].mean() == pytest.approx(0.865657, abs=1e-6)


def test_weights_equal_copies():
    X, copies = groups(300, 3, 4), np.random.default_rng(0).integers(0, 4, 300)
    labels = engine.fit(X, 4).labels
    copied = engine.silhouette(X.repeat(copies, 0), labels.repeat(copies))
    assert engine.silhouette(X, labels, weights=copies).score == pytest.approx(copied.score, abs=1e-6)


@pytest.mark.parametrize(("columns", "k"), [(1, 3), (4, 6), (3, 150), (60, 12)])
def test_the_estimate_is_close_and_misses_no_small_cluster(columns, k):
    X = np.exp(groups(20_000, columns, 5) / 2)
    X[:3] += 300
    labels = engine.fit(X, k).labels
    exact = engine.silhouette(X, labels, exact=True)
    for seed in range(4):
        estimate = engine.silhouette(X, labels, seed=seed)
        assert (estimate.exact, 0 < estimate.standard_error < 0.003) == (False, True)
        assert estimate.score == pytest.approx(exact.score, abs=0.006)
        assert estimate.by_cluster[labels[0]] == pytest.approx(exact.by_cluster[labels[0]], abs=0.01)


@pytest.mark.parametrize("labelled_by", ["k-means", "chance"])
def test_many_rivals_that_are_nearly_as_near_do_not_bias_the_estimate(labelled_by):
    rng = np.random.default_rng(0)
    X = rng.standard_t(3, (12_000, 30))
    labels = engine.fit(X, 20, restarts=1).labels if labelled_by == "k-means" else rng.integers(20, size=len(X))
    error = np.mean([engine.silhouette(X, labels, seed=seed).score for seed in range(4)])
    error -= engine.silhouette(X, labels, exact=True).score
    assert abs(error) < (0.003 if labelled_by == "k-means" else 0.01)
