"""Lloyd's update step: centroids move to their means, from moments that change only for the rows that moved."""

import math

import numpy as np

from engine.arrays import Floats
from engine.compiled import kernel, subroutine
from engine.kmeans.bounds import Bounds, Packed, account_for_moves
from engine.kmeans.screening import Panel, refresh_points
from engine.moments import MASS, MEMBERS, SQUARES
from engine.simd import LANES

_CANCELLED = 1e-6  # A sum that has fallen to this share of its peak has lost too many digits.
_FEW_ULPS = 2e-15  # A step within this share of its coordinate, if overshot, would round to and fro for ever.


@kernel
def absorb(moments: Floats, changes: Floats, peaks: Floats) -> tuple[float, bool]:
    """Empties each shard's changes into the moments, in a fixed order. Returns the WCSS and whether they are sound.

    They are not if a cluster is empty, or if its mass or its squares about the mean are lost in cancellation.
    `peaks` is (k, 2), the most that those two have been.
    """
    wcss, sound = 0.0, True
    for cluster in range(len(moments)):
        for shard in range(len(changes)):
            for column in range(moments.shape[1]):
                moments[cluster, column] += changes[shard, cluster, column]
                changes[shard, cluster, column] = 0.0
        mass, squares = moments[cluster, MASS], moments[cluster, SQUARES]
        about_mean = squares
        for column in range(moments.shape[1] + MASS):
            about_mean -= moments[cluster, column] * (moments[cluster, column] / mass)
        peaks[cluster, 0], peaks[cluster, 1] = max(peaks[cluster, 0], mass), max(peaks[cluster, 1], squares)
        sound &= moments[cluster, MEMBERS] > 0 and mass >= _CANCELLED * peaks[cluster, 0]
        sound &= about_mean >= _CANCELLED * peaks[cluster, 1]
        wcss += squares
    return wcss, sound


@kernel
def move_centroids(packed: Packed, moments: Floats, cosine: bool, stride: float) -> tuple[float, float]:
    """Moves each centroid `stride` times the way to its mean. Returns the new WCSS, and the unrest.

    The unrest is the share of its squares that a cluster sheds by moving to its mean, averaged over clusters. It has
    no units, and a far row or a wide cluster can't hide the others' movement.
    """
    panel, bounds = Panel(*packed[0]), Bounds(*packed[1])
    k, columns = panel.centroids.shape
    moves, target = np.empty(k), np.empty(columns)
    wcss = unrest = 0.0
    for cluster in range(k):
        before = moments[cluster, SQUARES]
        moves[cluster] = _move_one(panel.centroids, moments, cluster, cosine, stride, target)
        wcss += moments[cluster, SQUARES]
        if before > 0:
            unrest += moments[cluster, MASS] * (moves[cluster] / stride) ** 2 / before
    refresh_points(panel)
    tile, lows = np.empty(columns * LANES, np.float32), np.empty((panel.bands, LANES), np.float32)
    account_for_moves(panel, bounds, moves, tile, lows)
    return wcss, unrest / k


@subroutine
def _move_one(centroids: Floats, moments: Floats, cluster: int, cosine: bool, stride: float, target: Floats) -> float:
    """Moves a centroid, restates its moments about the new place, and returns how far it went."""
    mass = moments[cluster, MASS]
    for column in range(len(target)):
        target[column] = centroids[cluster, column] + moments[cluster, column] / mass
    if cosine and not _onto_sphere(target):  # The directions cancel out, so any centroid is as good.
        return 0.0
    if stride != 1:  # From the mean's place on the sphere: from inside it, the same stride would overshoot too far.
        for column in range(len(target)):
            step = target[column] - centroids[cluster, column]
            if abs(step) > _FEW_ULPS * abs(target[column]):
                target[column] += (stride - 1) * step
        if cosine:
            _onto_sphere(target)
    moved = shed = 0.0
    for column in range(len(target)):
        step = target[column] - centroids[cluster, column]
        shed += step * (2 * moments[cluster, column] - mass * step)
        moved += step * step
        moments[cluster, column] -= mass * step
        centroids[cluster, column] = target[column]
    moments[cluster, SQUARES] = max(moments[cluster, SQUARES] - shed, 0.0)
    return math.sqrt(moved)


@subroutine
def _onto_sphere(point: Floats) -> bool:
    squares = 0.0
    for column in range(len(point)):
        squares += point[column] ** 2
    for column in range(len(point)):
        point[column] /= math.sqrt(squares)
    return squares > 1e-20
