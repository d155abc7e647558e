"""Local search for many clusters or many rows: add centroids where the error is, then take away the least useful.

After Fritzke, "Breathing k-means" (2020). One breath relocates many centroids for the price of two short runs of
Lloyd. Here the way out is Ward's merging, which needs no pass over the rows. Near a good solution that merely undoes
the splits, so the later breaths are forced: they merge only clusters that were not split.
"""

from collections.abc import Iterator

import numpy as np

from engine.arrays import Bools, Floats, Ints
from engine.compiled import kernel
from engine.kmeans.data import Data
from engine.kmeans.lloyd import Descent, Stopping, lloyd
from engine.moments import squared_distance
from engine.progress import Progress, block_rows

_WORTHWHILE = 1e-4  # A breath that gains less than this share of the WCSS counts as a failure.
_BRIEF = 4  # Iterations between the splits and the merges.


def breathe(
    data: Data, best: Descent, breaths: int, stopping: Stopping, rng: np.random.Generator, progress: Progress
) -> Iterator[Descent]:
    """Yields each new best. The breaths get shallower as they stop paying."""
    k = len(best.centroids)
    depth, forced = k / 5, False
    for breath in range(breaths):
        part = progress.part(breath / breaths, (breath + 1) / breaths)
        split, whole = _split_widest(data, best, max(1, round(depth)), rng)
        if len(split) == k or len(data.distinct_rows(len(split), progress)) < len(split):
            return
        if forced and k > 2:
            masses, left = (best.masses * rng.uniform(0.6, 1, k))[whole[:k]], k - int((~whole).sum())
            merged = np.concatenate([merge_cheapest(split[whole], masses, left, data.cosine, part), split[~whole]])
        else:
            full = lloyd(data, split, Stopping(min(stopping.max_iter, _BRIEF), stopping.tol), part, stride=1.5)
            merged = merge_cheapest(full.centroids, full.masses, k, data.cosine, part)
        result = lloyd(data, merged, stopping, part, stride=1.7, to_beat=best.wcss)
        gain = 1 - result.wcss / best.wcss
        if gain > 0:
            best = result
            yield best
        if gain < _WORTHWHILE:
            depth, forced = depth / (1 + 5 / breaths), not forced


def _split_widest(data: Data, descent: Descent, count: int, rng: np.random.Generator) -> tuple[Floats, Bools]:
    """Splits up to `count` of the clusters with the most error towards a random member.

    Returns the centroids, with the new ones last, and which of them were left whole.
    """
    k = len(descent.centroids)
    widest = np.argsort(-descent.squares * rng.uniform(0.6, 1, k))[:count]
    widest = widest[descent.squares[widest] > 0]
    member, shuffled = np.zeros(k, np.intp), rng.permutation(len(data))
    member[descent.labels[shuffled]] = shuffled
    offsets = 0.05 * (data.rows[member[widest]] - descent.centroids[widest])
    split = np.concatenate([descent.centroids, descent.centroids[widest] + offsets])
    split[widest] -= offsets
    whole = np.arange(len(split)) < k
    whole[widest] = False
    return _on_sphere(split) if data.cosine else split, whole


def merge_cheapest(centroids: Floats, masses: Floats, k: int, cosine: bool, progress: Progress) -> Floats:
    """Merges the pair whose union adds the least WCSS (Ward, 1963), until k are left. Their order is kept."""
    centroids, masses, count = centroids.copy(), masses / masses.sum() + 1e-30, len(centroids)
    partners, costs = np.empty(count, np.int64), np.empty(count)
    stale, block = np.arange(count), max(1, block_rows(count, centroids.shape[1]) // 16)
    for _ in range(count - k):
        for start in range(0, len(stale), block):
            _find_partners(centroids, masses, stale[start : start + block], partners, costs)
            progress.report()
        cheapest = int(costs.argmin())
        kept, gone = sorted((cheapest, int(partners[cheapest])))
        masses[kept] += masses[gone]
        centroids[kept] += masses[gone] / masses[kept] * (centroids[gone] - centroids[kept])
        masses[gone], costs[gone], partners[gone], partners[kept] = 0.0, np.inf, -1, gone
        # A union is never a cheaper partner than both of its parts were, so the other partners stand.
        stale = np.flatnonzero((partners == kept) | (partners == gone))
    return _on_sphere(centroids[masses > 0]) if cosine else centroids[masses > 0]


@kernel
def _find_partners(centroids: Floats, masses: Floats, clusters: Ints, partners: Ints, costs: Floats) -> None:
    for cluster in clusters:
        costs[cluster] = np.inf
        for other in range(len(centroids)):
            if other != cluster and masses[other] > 0:
                pooled = masses[cluster] * masses[other] / (masses[cluster] + masses[other])
                cost = min(pooled * squared_distance(centroids, cluster, centroids, other), 1e308)
                if cost < costs[cluster]:
                    partners[cluster], costs[cluster] = other, cost


def _on_sphere(centroids: Floats) -> Floats:
    centroids[~centroids.any(axis=1), 0] = 1.0  # Opposite directions merge to none, and then any will do.
    return centroids / np.linalg.norm(centroids, axis=1, keepdims=True)  # type: ignore[no-any-return]
