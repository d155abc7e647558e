"""The rows that a search works on: all of them, or a weighted sample that stands for all."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.arrays import Floats, Ints
from engine.compiled import kernel
from engine.inputs import read_only, refuse_magnitudes
from engine.moments import weight_of
from engine.progress import Progress, block_rows
from engine.simd import LANES
from engine.tiles import empty_vectors, frame_of

_FRAME_ROWS = 255
_SMALLEST_SCALE = 1e-300
_SAME_DIRECTION = {4: 4e-6, 8: 4e-14}  # By item size: a few times what rounding leaves between a row and its multiples.


@dataclass(frozen=True, eq=False)
class Tiled:
    """Rows in a frame and already in tiles, for the kernels that pass over a small sample many times."""

    points: Floats  # (rows, columns), float64
    tiles: Floats  # (tiles, columns, LANES), float32
    weights: Floats  # (tiles * LANES,), float64, averaging 1; zero beyond the last row
    origin: Floats
    scale: float
    mean_weight: float

    def framed(self, centroids: Floats) -> Floats:
        return (centroids - self.origin) * self.scale

    def unframed(self, points: Floats) -> Floats:
        return points / self.scale + self.origin

    def unframed_wcss(self, wcss: float) -> float:
        return wcss / self.scale / self.scale * self.mean_weight


@dataclass(frozen=True, eq=False)
class Data:
    rows: Floats  # (rows, columns), read-only
    weights: Floats  # (rows,), read-only; or empty, for weights of 1
    cosine: bool

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def columns(self) -> int:
        return int(self.rows.shape[1])

    def weights_at(self, picks: Ints) -> Floats:
        return self.weights[picks] if self.weights.size else np.ones(len(picks))

    def take(self, picks: Ints, weights: Floats) -> "Data":
        return Data(read_only(self.rows.take(picks, axis=0)), read_only(weights), self.cosine)

    @cached_property
    def tiled(self) -> Tiled:
        count, padded = len(self), -(-len(self) // LANES) * LANES
        if not np.isfinite(self.rows).all():
            refuse_magnitudes(self.rows)
        middle = frame_of(self.rows[:: count // _FRAME_ROWS + 1])[0]
        origin, scale = frame_of(np.stack([self.rows.min(axis=0), middle, self.rows.max(axis=0)]))
        points, weights = np.zeros((padded, self.columns)), np.zeros(padded)
        if scale < _SMALLEST_SCALE:
            refuse_magnitudes(self.rows)
        points[:count] = (self.rows - origin) * scale
        weights[:count] = self.weights if self.weights.size else 1.0
        mean_weight = float(weights.sum()) / count
        tiles = empty_vectors(points.size // LANES).reshape(-1, self.columns, LANES)
        tiles[:] = points.reshape(-1, LANES, self.columns).transpose(0, 2, 1)
        return Tiled(points[:count], tiles, weights / mean_weight, origin, scale, mean_weight)

    def distinct_rows(self, most: int, progress: Progress) -> Ints:
        """The first rows of positive weight that differ from all before them, up to `most`."""
        found, count = np.empty(min(most, len(self)), np.int64), 0
        block = block_rows(8 * len(found), self.columns)
        slack = _SAME_DIRECTION[self.rows.itemsize] if self.cosine else 0.0
        for start in range(0, len(self), block):
            stop = min(start + block, len(self))
            count = _collect_distinct(self.rows, self.weights, slack, start, stop, found, count)
            if count == len(found):
                break
            progress.report()
        return found[:count]


@kernel
def _collect_distinct(
    rows: Floats, weights: Floats, slack: float, start: int, stop: int, found: Ints, count: int
) -> int:
    for row in range(start, stop):
        if count == len(found):
            break
        new, other = weight_of(weights, row) > 0, 0
        while new and other < count:
            column = 0
            while column < rows.shape[1] and abs(rows[row, column] - rows[found[other], column]) <= slack:
                column += 1
            new, other = column < rows.shape[1], other + 1
        if new:
            found[count] = row
            count += 1
    return count
