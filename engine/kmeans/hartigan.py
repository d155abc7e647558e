"""Local search for small data, compiled from end to end.

Hartigan's method moves one row at a time, and counts what the move does to both means. Every optimum it stops in is
also one of Lloyd's, but it stops in far fewer (Telgarsky and Vattani, "Hartigan's method", 2010). Swaps get out of
those too: dissolve a cluster, start a new one on a badly served row, descend, and keep the result if it is better
(Fränti, "Efficiency of random swap clustering", 2018). Tiles only propose moves; each is checked in float64.
"""

from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints
from engine.compiled import inlined, kernel, subroutine
from engine.kmeans.data import Tiled
from engine.kmeans.seeding import accumulate_errors, draw_by_error
from engine.moments import squared_distance
from engine.simd import LANES, Lanes, first_lane, lesser, load, not_above, splat, store, where_equal, where_less
from engine.tiles import QUAD, quad_distances

_LABEL, _RIVAL, _ERROR = range(3)
_MASS, _MEMBERS = -2, -1
_FAR = 1e36
_HOPELESS = 8  # A try ends once this many more passes like its last would not make it a winner.
_UPHILL = 0.02  # A swap may be kept though it costs up to this share of an average cluster's WCSS.


class _Rows(NamedTuple):
    points: Floats
    tiles: Floats
    weights: Floats


class _State(NamedTuple):
    clusters: Floats  # (k, columns + 2), float64: the mean, the mass and the number of members
    notes: Floats  # (3, padded rows), float32: label, best other cluster, and what leaving would save


class Partition:
    """Rows in clusters, with each cluster at its mean."""

    def __init__(self, tiled: Tiled, centroids: Floats) -> None:
        k, columns = centroids.shape
        self._tiled, self._rows = tiled, _Rows(tiled.points, tiled.tiles, tiled.weights)
        self._state = _State(np.zeros((k, columns + 2)), np.full((3, len(tiled.weights)), -1, np.float32))
        self._state.clusters[:, :columns] = tiled.framed(centroids)
        self._wcss = np.inf

    @property
    def centroids(self) -> Floats:
        return self._tiled.unframed(self._state.clusters[:, :_MASS])

    @property
    def wcss(self) -> float:
        return self._tiled.unframed_wcss(self._wcss)

    def descend(self, max_passes: int) -> list[tuple[float, int]]:
        """Assigns the rows and descends. Returns the WCSS after each pass, and the rows that it moved."""
        gains, moved = np.empty(max_passes), np.empty(max_passes, np.int64)
        passes, self._wcss = _improve(self._rows, self._state, np.empty((0, 3)), max_passes, gains, moved)
        return self._steps(gains[:passes].tolist(), moved[:passes].tolist())

    def swap(self, tries: int, max_passes: int, rng: np.random.Generator) -> list[tuple[float, int]]:
        """Returns the WCSS after each swap that set a new best, and the rows that it moved."""
        gains, moved = np.empty(tries), np.empty(tries, np.int64)
        wins, self._wcss = _improve(self._rows, self._state, rng.random((tries, 3)), max_passes, gains, moved)
        return self._steps(gains[:wins].tolist(), moved[:wins].tolist())

    def _steps(self, gains: list[float], moved: list[int]) -> list[tuple[float, int]]:
        """Works back from the last WCSS, because adding gains can't cancel."""
        steps, wcss = [], self._wcss
        for gain, count in zip(gains[::-1], moved[::-1], strict=True):
            steps.append((self._tiled.unframed_wcss(wcss), count))
            wcss += gain
        return steps[::-1]


@kernel
def _improve(
    rows: _Rows, best: _State, draws: Floats, max_passes: int, gains: Floats, moved: Ints
) -> tuple[int, float]:
    """Tries a swap for each row of draws; with none, makes the first descent. Returns the steps logged and the WCSS."""
    k, columns = len(best.clusters), rows.points.shape[1]
    slots = -(-k // QUAD) * QUAD
    scratch = np.empty((slots, columns), np.float32), np.empty((slots, 2), np.float32)
    if not len(draws):
        steps = _descend(rows, best, scratch, max_passes, gains, moved)
        return steps, _wcss(rows, best)

    current = _State(np.empty(best.clusters.shape), np.empty(best.notes.shape, np.float32))
    trial = _State(np.empty(best.clusters.shape), np.empty(best.notes.shape, np.float32))
    ones, running = np.empty(len(rows.weights), np.float32), np.empty(len(rows.tiles))
    for row in range(len(ones)):
        ones[row] = rows.weights[row]
    _copy(best, current)
    accumulate_errors(current.notes[_ERROR], ones, running)
    wins, lowest = 0, _wcss(rows, best)
    wcss = lowest
    for attempt in range(len(draws)):
        _copy(current, trial)
        seed = min(draw_by_error(current.notes[_ERROR], ones, running, draws[attempt, 0]), len(rows.points) - 1)
        limit = lowest * (1 + draws[attempt, 2] * _UPHILL / k)
        change = _try_swap(rows, trial, scratch, int(draws[attempt, 1] * k), seed, limit - wcss, max_passes)
        if wcss + change < limit and abs(change) > 1e-9 * wcss:
            _copy(trial, current)
            accumulate_errors(current.notes[_ERROR], ones, running)
            wcss = _wcss(rows, current)
            if wcss < lowest * (1 - 1e-9):
                gains[wins], moved[wins] = lowest - wcss, _differences(best, current)
                wins, lowest = wins + 1, wcss
                _copy(current, best)
    return wins, lowest


@subroutine
def _descend(
    rows: _Rows, state: _State, scratch: tuple[Floats, Floats], max_passes: int, gains: Floats, moved: Ints
) -> int:
    for step in range(max_passes):
        gains[step], moved[step] = _pass(rows, state, scratch)
        if moved[step] <= len(rows.points) >> 10:
            return step + 1
    return max_passes


@subroutine
def _try_swap(
    rows: _Rows, state: _State, scratch: tuple[Floats, Floats], victim: int, seed: int, allowed: float, max_passes: int
) -> float:
    """Moves the victim cluster to the row `seed` and descends. Returns the change in WCSS, or gives up."""
    change = 0.0
    for row in range(len(rows.points)):
        if state.notes[_LABEL, row] == victim:
            change += _transfer(rows, state, row, int(state.notes[_RIVAL, row]))
    if state.clusters[victim, _MEMBERS] or state.clusters[int(state.notes[_LABEL, seed]), _MEMBERS] < 2:
        return np.inf
    change += _transfer(rows, state, seed, victim)
    for _ in range(max_passes):
        gain, moved = _pass(rows, state, scratch)
        change -= gain
        if moved <= len(rows.points) >> 10 or change - _HOPELESS * gain > allowed:
            break
    return change


@subroutine
def _pass(rows: _Rows, state: _State, scratch: tuple[Floats, Floats]) -> tuple[float, int]:
    """Moves every row that gains by it, or on the first pass assigns it. Returns the gain and the number moved."""
    clusters, notes = state
    means, factors = scratch
    first_pass, tiles = notes[_LABEL, 0] < 0, len(rows.tiles)
    for slot in range(len(means)):
        for column in range(means.shape[1]):
            means[slot, column] = clusters[slot, column] if slot < len(clusters) else np.inf
        # A row of weight 1 costs mass / (mass + 1) of its squared distance to join, and saves mass / (mass - 1).
        mass = np.inf if first_pass or slot >= len(clusters) else clusters[slot, _MASS]
        factors[slot, 0], factors[slot, 1] = 1 / (1 + 1 / mass), 1 / max(1 - 1 / mass, 0.5)

    gain, moved = 0.0, 0
    for tile in range(tiles):
        labels = load(notes, _LABEL * tiles + tile)
        offer = splat(0), splat(_FAR), splat(0)
        for first in range(0, len(means), QUAD):
            a, b, c, d = quad_distances(rows.tiles, tile, means, first)
            offer = _consider(offer, labels, a, factors, first)
            offer = _consider(offer, labels, b, factors, first + 1)
            offer = _consider(offer, labels, c, factors, first + 2)
            offer = _consider(offer, labels, d, factors, first + 3)
        rivals, costs, savings = offer
        store(notes, _RIVAL * tiles + tile, rivals)
        store(notes, _ERROR * tiles + tile, savings)
        tempted = (1 << LANES) - 1 if first_pass else not_above(costs, savings)
        tempted &= (1 << min(LANES, len(rows.points) - tile * LANES)) - 1
        while tempted:
            row = tile * LANES + first_lane(tempted)
            tempted &= tempted - 1
            rival = int(notes[_RIVAL, row])
            if first_pass or _worth_moving(rows, state, row, rival):
                gain -= _transfer(rows, state, row, rival)
                moved += 1
    return gain, moved


@inlined
def _consider(
    offer: tuple[Lanes, Lanes, Lanes], labels: Lanes, squared: Lanes, factors: Floats, slot: int
) -> tuple[Lanes, Lanes, Lanes]:
    """Brings one more cluster into (best other cluster, the cost of joining it, the saving of leaving one's own)."""
    rivals, costs, savings = offer
    cluster = splat(slot)
    cost = where_equal(labels, cluster, splat(_FAR), squared * splat(factors[np.uint64(slot), 0]))
    savings = where_equal(labels, cluster, squared * splat(factors[np.uint64(slot), 1]), savings)
    return where_less(cost, costs, cluster, rivals), lesser(cost, costs), savings


@inlined
def _worth_moving(rows: _Rows, state: _State, row: int, rival: int) -> bool:
    clusters, home, weight = state.clusters, int(state.notes[_LABEL, row]), rows.weights[row]
    staying, joined = clusters[home, _MASS] - weight, clusters[rival, _MASS] + weight
    saving = squared_distance(rows.points, row, clusters, home) * clusters[home, _MASS] * joined
    cost = squared_distance(rows.points, row, clusters, rival) * clusters[rival, _MASS] * staying
    return bool((clusters[home, _MEMBERS] > 1) & (staying > 1e-9 * weight) & (cost < saving * (1 - 1e-9)))


@subroutine
def _transfer(rows: _Rows, state: _State, row: int, cluster: int) -> float:
    """Moves a row into a cluster, and returns the change in WCSS."""
    home, change = int(state.notes[_LABEL, row]), 0.0
    if home >= 0:
        change = _shift_mean(rows.points, row, state.clusters, home, -rows.weights[row])
    state.notes[_LABEL, row], state.notes[_RIVAL, row] = cluster, max(home, 0)
    return change + _shift_mean(rows.points, row, state.clusters, cluster, rows.weights[row])


@inlined
def _shift_mean(points: Floats, row: int, clusters: Floats, cluster: int, weight: float) -> float:
    """Welford's update, for a row that joins or, with a negative weight, leaves. Returns the change in WCSS."""
    i, j = np.uint64(row), np.uint64(cluster)
    mass = clusters[j, _MASS]
    clusters[j, _MEMBERS] += 1 if weight > 0 else -1
    if not (clusters[j, _MEMBERS] and mass + weight > 0):
        clusters[j, _MASS] = 0.0
        return 0.0
    share, squared = weight / (mass + weight), squared_distance(points, row, clusters, cluster)
    for column in range(points.shape[1]):
        clusters[j, column] += share * (points[i, column] - clusters[j, column])
    clusters[j, _MASS] = mass + weight
    return share * mass * squared  # type: ignore[no-any-return]


@subroutine
def _wcss(rows: _Rows, state: _State) -> float:
    wcss = 0.0
    for row in range(len(rows.points)):
        wcss += rows.weights[row] * squared_distance(rows.points, row, state.clusters, int(state.notes[_LABEL, row]))
    return wcss


@subroutine
def _copy(source: _State, target: _State) -> None:
    for cluster in range(len(source.clusters)):
        for column in range(source.clusters.shape[1]):
            target.clusters[cluster, column] = source.clusters[cluster, column]
    for vector in range(source.notes.size // LANES):
        store(target.notes, vector, load(source.notes, vector))


@subroutine
def _differences(one: _State, other: _State) -> int:
    count = 0
    for row in range(one.notes.shape[1]):
        count += one.notes[_LABEL, row] != other.notes[_LABEL, row]
    return count
