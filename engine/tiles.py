"""The one distance routine that does the heavy work: 16 rows against four points, in float32.

A tile is 16 rows transposed, (columns, LANES), so the arithmetic runs across rows and is vectorised at any width.
Values enter a frame first, (value - origin) * scale in float64, so neither an offset nor the units cost precision.
Distances are sums of squared differences, never the dot-product form, which cancels.
"""

import math

import numpy as np

from engine.arrays import Floats, Ints
from engine.compiled import inlined, kernel, subroutine
from engine.simd import LANES, ONE_REGISTER, Lanes, load, multiply_add, splat, transpose_four

QUAD = 4
_LONG_CHAIN = 16
_Quad = tuple[Lanes, Lanes, Lanes, Lanes]


def frame_of(points: Floats) -> tuple[Floats, float]:
    """An origin among the points, and a scale that brings them all within about 1 of it."""
    ordered = points.astype(np.float64, "C")
    ordered.sort(0)
    return ordered[len(points) // 2].copy(), math.ldexp(0.5, -max(math.frexp(_half_extent(ordered))[1], -1000))


@kernel
def _half_extent(ordered: Floats) -> float:
    extent, middle = 0.0, len(ordered) // 2
    for column in range(ordered.shape[1]):
        for end in (0, -1):
            extent = max(extent, abs(ordered[end, column] / 2 - ordered[middle, column] / 2))
    return extent


@kernel
def empty_vectors(count: int) -> Floats:
    """A flat float32 array with room for so many vectors, each on one cache line: straddling two costs double."""
    buffer = np.empty((count + 1) * LANES, np.float32)
    skip = -(np.int64(buffer.ctypes.data) // 4) % LANES
    return buffer[skip : skip + count * LANES]


@subroutine
def fill_tile(tile: Floats, rows: Floats, picks: Ints, at: int, origin: Floats, scale: float) -> None:
    """Frames and transposes rows[picks[at : at + LANES]] into a flat tile. `picks` is uint32."""
    columns = rows.shape[1]
    if columns >= 4:
        for column in range(0, columns, 4):
            transpose_four(rows, picks, at, min(column, columns - 4), origin, scale, tile)
    else:
        for column in range(columns):
            shift = origin[column]
            for lane in range(LANES):
                tile[column * LANES + lane] = (rows[picks[np.uint64(at + lane)], column] - shift) * scale


@inlined
def quad_distances(tiles: Floats, tile: int, points: Floats, first: int) -> _Quad:
    """Squared distances from the rows of one of the tiles to points[first : first + QUAD]."""
    columns, start = points.shape[1], 0
    sums = splat(0), splat(0), splat(0), splat(0)
    if ONE_REGISTER and columns >= _LONG_CHAIN:  # Four chains of additions can't keep the processor busy, so run eight.
        odd, start = sums, columns & ~1
        for pair in range(columns >> 1):
            sums = _add_column(sums, tiles, tile, points, first, 2 * pair)
            odd = _add_column(odd, tiles, tile, points, first, 2 * pair + 1)
        sums = sums[0] + odd[0], sums[1] + odd[1], sums[2] + odd[2], sums[3] + odd[3]
    for column in range(np.uint64(start), np.uint64(columns)):
        sums = _add_column(sums, tiles, tile, points, first, column)
    return sums


@inlined
def _add_column(sums: _Quad, tiles: Floats, tile: int, points: Floats, first: int, column: int) -> _Quad:
    values, at = load(tiles, tile * points.shape[1] + np.int64(column)), np.uint64(column)
    return (
        _add_square(sums[0], values, points[np.uint64(first), at]),
        _add_square(sums[1], values, points[np.uint64(first + 1), at]),
        _add_square(sums[2], values, points[np.uint64(first + 2), at]),
        _add_square(sums[3], values, points[np.uint64(first + 3), at]),
    )


@inlined
def point_distances(tiles: Floats, tile: int, points: Floats, point: int) -> Lanes:
    """Squared distances from the rows of one of the tiles to one point."""
    columns = points.shape[1]
    squares = splat(0)
    for column in range(columns):
        squares = _add_square(squares, load(tiles, tile * columns + column), points[np.uint64(point), column])
    return squares


@inlined
def _add_square(squares: Lanes, values: Lanes, coordinate: float) -> Lanes:
    difference = values - splat(coordinate)
    return multiply_add(difference, difference, squares)
