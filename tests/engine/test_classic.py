"""The classic experiment: what k-means separates, and what it can't, after min-max scaling.

The expected figures are those of the best of 300 runs of scikit-learn.
"""

import pytest
from sklearn.datasets import load_iris, make_blobs, make_circles, make_moons
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import minmax_scale

import engine

CORNERS = [[0, 0], [6, 0], [3, 5]]
DATA = {
    "iris": load_iris(return_X_y=True),
    "separated": make_blobs(600, centers=CORNERS, cluster_std=0.5, random_state=0),
    "overlapping": make_blobs(600, centers=CORNERS, cluster_std=2, random_state=0),
    "moons": make_moons(600, noise=0.05, random_state=0),
    "circles": make_circles(600, noise=0.03, factor=0.4, random_state=0),
}


@pytest.mark.parametrize(
    ("name", "k", "agreement", "silhouette"),
    [
        ("iris", 2, 0.57, 0.63),
        ("iris", 3, 0.72, 0.50),
        ("separated", 2, 0.57, 0.59),
        ("separated", 3, 1.00, 0.85),
        ("overlapping", 2, 0.38, 0.35),
        ("overlapping", 3, 0.69, 0.44),
        ("moons", 2, 0.50, 0.50),
        ("moons", 3, 0.40, 0.45),
        ("circles", 2, 0.00, 0.33),
        ("circles", 3, 0.00, 0.36),
    ],
)
def test_agreement_with_the_true_groups(name, k, agreement, silhouette):
    X, truth = minmax_scale(DATA[name][0]), DATA[name][1]
    labels = engine.fit(X, k).labels
    assert adjusted_rand_score(truth, labels) == pytest.approx(agreement, abs=0.02)
    assert engine.silhouette(X, labels).score == pytest.approx(silhouette, abs=0.02)
