import numpy as np
import pytest
from sklearn.metrics import calinski_harabasz_score, davies_bouldin_score

import engine
from engine.quality import scores
from tests.engine.arrays import column, groups


@pytest.mark.parametrize("offset", [0, 1e9])
def test_the_scores_agree_with_their_definitions(offset):
    X = groups(2000, 4, 5)
    result = engine.fit(X, 5, tol=0)
    found = scores(X + offset, result.labels, result.centroids + offset)
    assert found.wcss == pytest.approx(result.wcss) == found.cluster_wcss.sum()
    assert found.total_ss == pytest.approx(((X - X.mean(axis=0)) ** 2).sum())
    assert found.mean_distance == pytest.approx(np.linalg.norm(X - result.centroids[result.labels], axis=1).mean())
    assert found.calinski_harabasz == pytest.approx(calinski_harabasz_score(X, result.labels))
    assert found.davies_bouldin == pytest.approx(davies_bouldin_score(X, result.labels))


def test_what_is_undefined_is_none():
    alone = scores(column(0, 4), [0, 0], column(2))
    assert (alone.wcss, alone.calinski_harabasz, alone.davies_bouldin) == (8, None, None)
    assert scores(column(0, 4), [0, 1], column(0, 4)).calinski_harabasz is None
