"""Seeded matrices, and the textbook's algorithms written as plainly as possible."""

import numpy as np


def groups(rows, columns, count, *, spread=0.6, seed=0):
    """Overlapping groups of unequal size."""
    rng = np.random.default_rng(seed)
    group = rng.choice(count, rows, p=rng.dirichlet(np.full(count, 4.0)))
    return rng.normal(size=(count, columns))[group] + spread * rng.normal(size=(rows, columns))


def column(*values):
    return np.array(values, float)[:, None]


def squared_distances(X, centroids):
    return np.column_stack([((np.asarray(X, float) - centroid) ** 2).sum(axis=1) for centroid in centroids])


def naive_lloyd(X, centroids, iterations, weights=None):
    """Labels and centroids after so many iterations, or None if a cluster runs empty."""
    X, weights = np.asarray(X, float), np.ones(len(X)) if weights is None else weights
    for _ in range(iterations):
        labels = squared_distances(X, centroids).argmin(axis=1)
        if len(set(labels)) < len(centroids):
            return None
        centroids = np.array([np.average(X[labels == c], 0, weights[labels == c]) for c in range(len(centroids))])
    return squared_distances(X, centroids).argmin(axis=1), centroids


def partition(labels):
    """Labels renumbered by first appearance, so that equal groupings compare equal."""
    seen = {}
    return [seen.setdefault(label, len(seen)) for label in np.asarray(labels).tolist()]
