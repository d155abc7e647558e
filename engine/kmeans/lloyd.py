"""Lloyd's algorithm, with the same labels at every iteration as the textbook's."""

import math
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints
from engine.errors import InvalidInput
from engine.inputs import refuse_magnitudes
from engine.kmeans.bounds import bounds_for, reassign
from engine.kmeans.data import Data
from engine.kmeans.screening import MOST_BANDS, panel_of
from engine.kmeans.update import absorb, move_centroids
from engine.moments import EXTRA_MOMENTS, MASS, MEMBERS, SQUARES, tally, tally_block, tally_rows
from engine.progress import Progress, block_rows

_FEW_CLUSTERS = 16  # Up to here, one band is quickest.
_FEW_COLUMNS = 8  # Up to here, bands are skipped by geometry.
_SPARE_BYTES = 64 << 20  # Leads may take this much, or an eighth of the matrix.
_SHARD_WORK = 500_000  # rows x (columns + 8): less than this is not worth handing to another thread.
_MOST_SHARDS = 64
_SMALLEST_WCSS = 1e-300
_HOPELESS = 12  # Iterations like the last.
_SPARE_REFILLS = 100  # Clusters that still run empty after these, and one for each, are lost in rounding.


class Stopping(NamedTuple):
    max_iter: int
    tol: float


class Iteration(NamedTuple):
    wcss: float
    moved: int
    centroids: Floats | None = None  # Those that the rows were assigned to, for a trace.


class Descent(NamedTuple):
    """Where a run ended. Labels, masses and squares all belong to these centroids, and no cluster is empty."""

    centroids: Floats
    labels: Ints
    masses: Floats
    squares: Floats
    wcss: float
    initial_wcss: float  # Of the starting centroids.
    iterations: list[Iteration]
    converged: bool


def lloyd(
    data: Data,
    start: Floats,
    stopping: Stopping,
    progress: Progress,
    *,
    trace: bool = False,
    stride: float = 1.0,
    to_beat: float = math.inf,
) -> Descent:
    """Runs from `start` until no row moves, the unrest is within `tol`, or `max_iter` is reached.

    A `stride` between 1 and 2 overshoots the means from the second iteration on. The WCSS still falls at every step,
    and slow drifts take fewer of them. The last step always lands on the means. A run that is falling too slowly to
    get under the WCSS `to_beat` gives up.
    """
    run = _Run(data, start, progress)
    iterations: list[Iteration] = []
    moved, settled, overshot = run.assign(), False, False
    initial_wcss, unrest = run.wcss, math.inf
    while len(iterations) < stopping.max_iter and not settled:
        assigned_to = run.centroids.copy() if trace else None
        if not moved and not overshot and not run.has_empty_cluster():
            iterations.append(Iteration(min(run.wcss, iterations[-1].wcss), 0, assigned_to))
            settled = True
            break
        overshot = (
            stride > 1 and 0 < len(iterations) < stopping.max_iter - 1 and moved > 0 and unrest > 2 * stopping.tol
        )
        unrest = run.move(stride if overshot else 1.0)
        iterations.append(Iteration(run.wcss, moved, assigned_to))
        progress.report(1 - 0.9 ** len(iterations))
        moved = run.assign()
        if len(iterations) > 2 and run.wcss - _HOPELESS * (iterations[-2].wcss - run.wcss) > to_beat:
            break
        # If no row moved, the loop goes round once more, because that iteration counts.
        settled = unrest < stopping.tol and moved > 0 and not overshot
    refills = 0
    while run.has_empty_cluster():
        if (refills := refills + 1) > len(start) + _SPARE_REFILLS:
            detail = f"The rows are too much alike to fill {len(start)} clusters; ask for fewer."
            raise InvalidInput("too_few_distinct_rows", detail)
        progress.report()
        run.move(1.0)
        moved, settled = run.assign(), False
    masses, squares = run.final_moments()
    converged = settled or not (moved or overshot)
    return Descent(
        run.centroids, run.labels, masses, squares, float(squares.sum()), initial_wcss, iterations, converged
    )


class _Run:
    """The state between iterations. Rows are cut into fixed shards, each with its own table of changes."""

    def __init__(self, data: Data, start: Floats, progress: Progress) -> None:
        self._data, self._progress = data, progress
        rows, (k, columns) = len(data), start.shape
        affordable_leads = max(_SPARE_BYTES, data.rows.nbytes // 8) // (4 * rows)
        lead_for_each_band = columns > _FEW_COLUMNS and affordable_leads > 1
        bands = min(affordable_leads, columns // 2) if lead_for_each_band else MOST_BANDS
        panel = panel_of(start, bands if k > _FEW_CLUSTERS else 1)
        self._bounds = bounds_for(rows, panel, lead_for_each_band)
        self._packed = tuple(panel), tuple(self._bounds)

        worthwhile = min(rows * (columns + 8 + k // 8) / _SHARD_WORK, rows / (4 * k), _MOST_SHARDS)
        shards = 2 ** int(math.log2(worthwhile)) if worthwhile >= 2 else 1
        self._shard_rows, self._block_rows = math.ceil(rows / shards), block_rows(k + 16, columns, most=rows)
        self._changes = np.zeros((shards, k, columns + EXTRA_MOMENTS))
        self._moments: Floats = np.zeros((k, columns + EXTRA_MOMENTS))
        self._peaks = np.zeros((k, 2))
        self._sound = True

        self.centroids = panel.centroids
        self.labels: Ints = self._bounds.labels.view(np.int32)
        self.wcss = math.inf

    def assign(self) -> int:
        """Gives every row its nearest centroid, and returns how many moved."""
        data = self._data
        if (rows := len(data.rows)) == self._shard_rows == self._block_rows:  # Small data feels every call.
            moved = reassign(data.rows, data.weights, self._packed, self._changes[0], 0, rows)
        else:
            moved = sum(self._progress.map(self._assign_shard, rows, self._shard_rows))
        self.wcss, self._sound = absorb(self._moments, self._changes, self._peaks)
        if not math.isfinite(self.wcss) or 0 < self.wcss < _SMALLEST_WCSS:
            refuse_magnitudes(self._data.rows)
        return moved

    def move(self, stride: float) -> float:
        """Refills empty clusters, moves the centroids, and returns the unrest."""
        if self._sound:
            self.wcss, unrest = move_centroids(self._packed, self._moments, self._data.cosine, stride)
            return unrest
        if self.has_empty_cluster():
            self._refill()
        for _ in range(2):  # The first move may be long, so the second takes its sums from close by.
            self._recount()
            self.wcss, _ = move_centroids(self._packed, self._moments, self._data.cosine, 1.0)
        self._peaks[:] = 0.0
        return math.inf

    def has_empty_cluster(self) -> bool:
        return not self._sound and not self._moments[:, MEMBERS].all()

    def final_moments(self) -> tuple[Floats, Floats]:
        if not self._sound:
            self._recount()
        return self._moments[:, MASS], self._moments[:, SQUARES]

    def _assign_shard(self, start: int, stop: int) -> int:
        data, changes, moved = self._data, self._changes[start // self._shard_rows], 0
        for first in range(start, stop, self._block_rows):
            if first > start:
                self._progress.report()
            last = min(first + self._block_rows, stop)
            moved += reassign(data.rows, data.weights, self._packed, changes, first, last)
        return moved

    def _recount(self) -> None:
        self._moments = tally(self._data.rows, self._data.weights, self.labels, self.centroids, self._progress)

    def _refill(self) -> None:
        """Each empty cluster takes one of the rows that are farthest from their centroids."""
        members = self._moments[:, MEMBERS]
        empty = list(np.flatnonzero(members == 0))
        for row in self._farthest_rows(len(members)):
            if empty and members[self.labels[row]] > 1:
                members[self.labels[row]] -= 1
                self.labels[row] = empty.pop(0)
                self._bounds.leads[row] = -np.inf
        if empty:  # There are k distinct rows, so their distances must have underflowed.
            refuse_magnitudes(self._data.rows)

    def _farthest_rows(self, count: int) -> Ints:
        """Up to `count` rows of positive weight that are not on their centroids, farthest first."""
        data = self._data

        def work(start: int, stop: int) -> tuple[Ints, Floats]:
            squared = tally_block(data.rows, data.weights, self.labels, self.centroids, slice(start, stop))[1]
            if data.weights.size:
                squared *= data.weights[start:stop] > 0
            farthest = np.argpartition(-squared, min(count, len(squared)) - 1)[:count]
            return farthest + start, squared[farthest]

        blocks = self._progress.map(work, len(data), tally_rows(self.centroids))
        rows, squared = (np.concatenate(part) for part in zip(*blocks, strict=True))
        order = np.lexsort((rows, -squared))[:count]
        return rows[order[squared[order] > 0]]
