"""Finds the nearest centroid for a tile of rows in float32, and knows when float32 can't be trusted.

A row's *lead* is how much nearer its centroid is than any rival, less the most that rounding could have added. Where
the lead is not positive the call is settled in float64. So the answer is always that of `squared_distance`, with ties
to the lower index, whatever rows share the tile.
"""

import math
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints
from engine.compiled import inlined, kernel, subroutine
from engine.moments import squared_distance
from engine.simd import Lanes, first_lane, greater, lesser, load, multiply_add, root, splat, store, where_less
from engine.tiles import QUAD, frame_of, quad_distances

MOST_BANDS = 62  # A set of bands is the bits of one integer.
FAR = 1e36  # Squared distances are cut off here, short of float32's overflow.
_ROUNDING = 2.0**-24
_UNDERFLOW = 1e-18


class Panel(NamedTuple):
    """Centroids laid out for tiles. Neighbours share a band of slots, so that a tile can skip whole bands."""

    centroids: Floats  # (k, columns), float64
    points: Floats  # (slots, columns), float32, framed. The slots beyond k are infinitely far.
    cluster_at: Ints  # (k,), by slot
    origin: Floats
    scale: float
    band_slots: int
    bands: int


def panel_of(centroids: Floats, bands: int = 1) -> Panel:
    """Lays out a copy of the centroids in at most so many bands."""
    k, columns = centroids.shape
    band_slots = QUAD * math.ceil(k / QUAD / min(bands, MOST_BANDS))
    bands = math.ceil(k / band_slots)
    points = np.empty((bands * band_slots, columns), np.float32)
    centroids = np.array(centroids, np.float64)
    panel = Panel(centroids, points, np.arange(k, dtype=np.uint32), *frame_of(centroids), band_slots, bands)
    _arrange(panel, np.empty(k))
    return panel


@kernel
def _arrange(panel: Panel, distances: Floats) -> None:
    """Fills each band with the outermost centroid that is left and those nearest to it."""
    centroids, order = panel.centroids, panel.cluster_at
    for first in range(0, len(order) - panel.band_slots, panel.band_slots):
        leader = order[first]
        for slot in range(first, len(order)):
            distances[slot] = squared_distance(centroids, order[slot], centroids, leader)
        for slot in range(first, first + panel.band_slots + 1):
            # One step more, for the farthest: it leads the next band.
            sign, pick = 1.0 if slot < first + panel.band_slots else -1.0, slot
            for other in range(slot, len(order)):
                if sign * distances[other] < sign * distances[pick]:
                    pick = other
            order[slot], order[pick] = order[pick], order[slot]
            distances[slot], distances[pick] = distances[pick], distances[slot]
    refresh_points(panel)


@subroutine
def refresh_points(panel: Panel) -> None:
    """Brings the framed points up to date with the centroids."""
    for slot in range(len(panel.points)):
        for column in range(len(panel.origin)):
            value = panel.centroids[panel.cluster_at[slot], column] if slot < len(panel.cluster_at) else math.inf
            panel.points[slot, column] = (value - panel.origin[column]) * panel.scale


@inlined
def screen(tile: Floats, panel: Panel, bands: int, lows: Floats) -> tuple[Lanes, Lanes, Lanes]:
    """The nearest slot in a set of bands, its squared distance and the runner-up's. `lows` gets each band's least."""
    slots, best, second = splat(0), splat(FAR), splat(FAR)
    while bands:
        band = first_lane(bands)
        bands &= bands - 1
        low, first = splat(FAR), band * panel.band_slots
        while first < (band + 1) * panel.band_slots:
            a, b, c, d = quad_distances(tile, 0, panel.points, first)
            ab, cd = lesser(a, b), lesser(c, d)
            least = lesser(ab, cd)
            runner_up = lesser(greater(ab, cd), lesser(greater(a, b), greater(c, d)))
            place = where_less(cd, ab, where_less(d, c, splat(3), splat(2)), where_less(b, a, splat(1), splat(0)))
            slots = where_less(least, best, place + splat(first), slots)
            second = lesser(lesser(runner_up, greater(least, best)), second)
            best, low = lesser(least, best), lesser(least, low)
            first += QUAD
        store(lows, band, low)
    return slots, best, second


@inlined
def ceiling(tile: Floats, columns: int, best: Lanes) -> Lanes:
    """What a rival's computed distance must exceed to be surely farther than the squared distance `best`."""
    squares = splat(0)
    for column in range(columns):
        squares = multiply_add(load(tile, column), load(tile, column), squares)
    # Framing errs in proportion to the row's length, and the sum in proportion to the distance.
    framing = multiply_add(root(squares), splat(16 * _ROUNDING), splat(_UNDERFLOW))
    return multiply_add(root(best), splat(1 + _summing_error(columns)), framing)


@inlined
def lead(rival: Lanes, above: Lanes, columns: int) -> Lanes:
    """The sure lead over a rival at a computed distance, given the `ceiling`."""
    return rival * splat(1 - _summing_error(columns)) - above


@inlined
def _summing_error(columns: int) -> float:
    return (2 * columns + 16) * _ROUNDING


@subroutine
def settle(rows: Floats, row: int, panel: Panel, bands: int) -> int:
    """The nearest cluster among a set of bands, in float64."""
    nearest, least = 0, math.inf
    while bands:
        first = first_lane(bands) * panel.band_slots
        bands &= bands - 1
        for slot in range(first, min(first + panel.band_slots, len(panel.cluster_at))):
            cluster = panel.cluster_at[slot]
            squared = squared_distance(rows, row, panel.centroids, cluster)
            if squared < least or (squared == least and cluster < nearest):
                nearest, least = cluster, squared
    return nearest
