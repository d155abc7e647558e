"""Lloyd's assignment step, skipping the rows and the centroids that can't matter.

Each row remembers its lead over its rivals. When centroids move, a lead shrinks by at most the move of the row's own
centroid plus that of the rival. Those moves add up in `drift`, and a row is looked at again only when the drift has
used up its lead (Hamerly, "Making k-means even faster", 2010, with the two bounds folded into one). Rows that are due
are sorted by cluster, so that the rows of a tile have the same rivals, and a tile skips bands in one of two ways:

- With many columns, a row keeps one lead for each band (Ding et al., "Yinyang k-means", 2015).
- With few, it keeps one in all, and a band is skipped if it lies too far from the tile's own centroid.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from engine.arrays import Floats, Ints
from engine.compiled import inlined, kernel, subroutine
from engine.kmeans.screening import FAR, Panel, ceiling, lead, screen, settle
from engine.moments import add_row, weight_of
from engine.simd import LANES, Lanes, greater, lesser, load, not_above, prefetch, root, splat, store
from engine.tiles import empty_vectors, fill_tile, point_distances

_DOWN, _UP = np.float32(1 - 2.0**-22), 1 + 2.0**-22  # Round float32 sums in the safe direction.
_REACH = 2.5  # Beyond 2 radii of a centroid no rival can win. The rest leaves the rows a lead.


class Bounds(NamedTuple):
    """Distances are framed, in float32. The label k means "not assigned yet", and its drift is infinite."""

    labels: Ints  # (rows,), uint32
    leads: Floats  # (rows, 1 or bands): the lead plus the drift at the time it was measured
    drift: Floats  # (k + 1, 1 or bands)
    gaps: Floats  # (k, bands), by slot: from a centroid to the nearest in each band. Empty unless bands are skipped so.
    slot_of: Ints  # (k + 1,), by cluster


# A panel and its bounds as plain tuples. Numba takes a microsecond to recognise a named one, which small data feels.
Packed = tuple[tuple[Any, ...], tuple[Any, ...]]


def bounds_for(rows: int, panel: Panel, lead_for_each_band: bool) -> Bounds:
    k, leads = len(panel.centroids), panel.bands if lead_for_each_band else 1
    drift, slot_of = np.zeros((k + 1, leads), np.float32), np.zeros(k + 1, np.uint32)
    drift[k] = np.inf
    slot_of[panel.cluster_at] = np.arange(k)
    gaps = np.zeros((k if panel.bands > leads else 0, panel.bands), np.float32)
    return Bounds(np.full(rows, k, np.uint32), np.empty((rows, leads), np.float32), drift, gaps, slot_of)


@kernel
def reassign(rows: Floats, weights: Floats, packed: Packed, changes: Floats, start: int, stop: int) -> int:
    """Relabels rows[start:stop], adds what that does to the moments into `changes`, and returns how many moved."""
    panel, bounds = Panel(*packed[0]), Bounds(*packed[1])
    k, columns = panel.centroids.shape
    chunk = min(stop - start, max(2048, 128 * k))
    due, grouped = np.empty(chunk + 2 * LANES, np.uint32), np.empty(chunk + 2 * LANES, np.uint32)
    counts = np.empty(k + 1, np.uint32)
    tile = empty_vectors(columns)
    lows, leads = np.empty((panel.bands + 1, LANES), np.float32), np.empty((panel.bands, LANES), np.float32)
    moved = 0
    for first in range(start, stop, chunk):
        count = _find_due(bounds, first, min(first + chunk, stop), due)
        if panel.bands > 1:
            _group_by_cluster(bounds, due, count, counts, grouped)
        picks = grouped if panel.bands > 1 else due
        moved += _reassign_picks(rows, weights, panel, bounds, changes, picks, count, tile, lows, leads)
    return moved


@subroutine
def _find_due(bounds: Bounds, start: int, stop: int, due: Ints) -> int:
    labels, leads, drift = bounds.labels, bounds.leads, bounds.drift
    count = 0
    if leads.shape[1] == 1:
        for row in range(np.uint64(start), np.uint64(stop)):
            due[np.uint64(count)] = row
            count += not leads[row, 0] > drift[labels[row], 0]
    else:
        for row in range(np.uint64(start), np.uint64(stop)):
            safe = 0
            for band in range(leads.shape[1]):
                safe += leads[row, band] > drift[labels[row], band]
            due[np.uint64(count)] = row
            count += safe < leads.shape[1]
    return count


@subroutine
def _group_by_cluster(bounds: Bounds, due: Ints, count: int, counts: Ints, grouped: Ints) -> None:
    """A counting sort by slot."""
    for slot in range(len(counts)):
        counts[slot] = 0
    for place in range(count):
        counts[bounds.slot_of[bounds.labels[due[place]]] + 1] += 1
    for slot in range(1, len(counts)):
        counts[slot] += counts[slot - 1]
    for place in range(count):
        slot = bounds.slot_of[bounds.labels[due[place]]]
        grouped[counts[slot]] = due[place]
        counts[slot] += 1


@subroutine
def _reassign_picks(
    rows: Floats,
    weights: Floats,
    panel: Panel,
    bounds: Bounds,
    changes: Floats,
    picks: Ints,
    count: int,
    tile: Floats,
    lows: Floats,
    leads: Floats,
) -> int:
    k, columns = panel.centroids.shape
    if count:
        for place in range(count, count + 2 * LANES):
            picks[place] = picks[count - 1]
    moved = 0
    for at in range(0, count, LANES):
        fill_tile(tile, rows, picks, at, panel.origin, panel.scale)
        bands, close = _screen_tile(tile, panel, bounds, picks, at, lows, leads)
        for lane in range(min(LANES, count - at)):
            row, coming = picks[np.uint64(at + lane)], picks[np.uint64(at + lane + LANES)]
            if columns > 4:
                for column in range(0, columns + 7, 64 // rows.itemsize):
                    prefetch(rows, coming * columns + column)
            old, new = bounds.labels[row], panel.cluster_at[np.uint32(np.int32(lows[panel.bands, lane]))]
            if close >> lane & 1:
                new = np.uint32(settle(rows, row, panel, bands))
            if bounds.leads.shape[1] == 1:
                bounds.leads[row, 0] = (leads[0, lane] + bounds.drift[new, 0]) * _DOWN
            else:
                for band in range(panel.bands):
                    bounds.leads[row, band] = (leads[band, lane] + bounds.drift[new, band]) * _DOWN
            if new != old:
                weight = weight_of(weights, row)
                if old < k:
                    add_row(changes, rows, row, -weight, panel.centroids, old)
                add_row(changes, rows, row, weight, panel.centroids, new)
                bounds.labels[row] = new
                moved += 1
    return moved


@subroutine
def _screen_tile(
    tile: Floats, panel: Panel, bounds: Bounds, picks: Ints, at: int, lows: Floats, leads: Floats
) -> tuple[int, int]:
    """Writes new leads, and the nearest slots after the last band's lows. Returns the bands seen and close lanes."""
    columns, banded = len(panel.origin), bounds.leads.shape[1] > 1
    bands, beyond = (1 << panel.bands) - 1, splat(FAR)
    if banded:
        bands = _bands_without_a_lead(panel, bounds, picks, at, leads)
    elif len(bounds.gaps):
        bands, beyond = _bands_within_reach(tile, panel, bounds, bounds.slot_of[bounds.labels[picks[at]]])
    slots, best, second = screen(tile, panel, bands, lows)
    store(lows, panel.bands, slots)
    above = ceiling(tile, columns, best)
    overall = lead(lesser(root(second), beyond), above, columns)
    if banded:
        for band in range(panel.bands):
            if bands >> band & 1:  # In the winner's own band the lowest is the winner, so the runner-up stands in.
                store(leads, band, lead(root(greater(load(lows, band), second)), above, columns))
    else:
        store(leads, 0, overall)
        if not_above(lead(beyond, above, columns), splat(0)):
            bands = (1 << panel.bands) - 1
    return bands, not_above(overall, splat(0))


@inlined
def _bands_without_a_lead(panel: Panel, bounds: Bounds, picks: Ints, at: int, leads: Floats) -> int:
    """The rows' own bands, and those where one of them has no lead left. Writes what is left of each lead."""
    bands = 0
    for lane in range(LANES):
        row = picks[at + lane]
        label = bounds.labels[row]
        bands |= 1 << bounds.slot_of[label] // np.uint32(panel.band_slots)
        for band in range(panel.bands):
            leads[band, lane] = bounds.leads[row, band] - bounds.drift[label, band]
    for band in range(panel.bands):
        bands |= (not_above(load(leads, band), splat(0)) != 0) << band
    return bands


@inlined
def _bands_within_reach(tile: Floats, panel: Panel, bounds: Bounds, pivot: int) -> tuple[int, Lanes]:
    """The bands near the centroid in slot `pivot`, and how far each row is at least from all the others."""
    radii = root(point_distances(tile, 0, panel.points, pivot))
    reach, bands, fence = radii * splat(_REACH), 0, np.float32(math.sqrt(FAR))
    for band in range(panel.bands):
        gap = bounds.gaps[pivot, band]
        near = not_above(splat(gap), reach) != 0
        bands |= near << band
        fence = fence if near else min(fence, gap)
    return bands, splat(fence) - radii


@subroutine
def account_for_moves(panel: Panel, bounds: Bounds, moves: Floats, tile: Floats, lows: Floats) -> None:
    """Updates drift and gaps after the centroids, and their points, have moved by these distances."""
    k, columns = panel.centroids.shape
    span = panel.band_slots if bounds.leads.shape[1] > 1 else k
    for band in range(bounds.leads.shape[1]):
        farthest, largest, next_largest = -1, 0.0, 0.0
        for slot in range(band * span, min((band + 1) * span, k)):
            cluster = panel.cluster_at[slot]
            next_largest = max(next_largest, min(largest, moves[cluster]))
            if moves[cluster] > largest:
                farthest, largest = cluster, moves[cluster]
        for cluster in range(k):
            step = moves[cluster] + (next_largest if cluster == farthest else largest)
            bounds.drift[cluster, band] = (bounds.drift[cluster, band] + step * panel.scale) * _UP

    for first in range(0, len(bounds.gaps), LANES):
        for column in range(columns):
            for lane in range(LANES):
                tile[column * LANES + lane] = panel.points[min(first + lane, k - 1), column]
        screen(tile, panel, (1 << panel.bands) - 1, lows)
        for lane in range(min(LANES, k - first)):
            for band in range(panel.bands):
                bounds.gaps[first + lane, band] = math.sqrt(lows[band, lane])
