"""The one distance routine that does the heavy work: 16 rows against four points, in float32.

A tile is 16 rows transposed, (columns, LANES), so the arithmetic runs across rows and is vectorised at any width.
Values enter a frame first, (value - origin) * scale in float64, so neither an offset nor the units cost precision.
Distances are sums of squared differences, never the dot-product form, which cancels.
"""

import math

import numpy as np

from engine.arrays import Floats, Ints
from engine.compiled import inlined, kernel, subroutine
from engine.simd import LANES, Lanes, load, multiply_add, splat, transpose_four

QUAD = 4


def frame_of(points: Floats) -> tuple[Floats, float]:
    """An origin among the points, and a scale that brings them all within about 1 of it."""
    origin = np.sort(points, axis=0)[len(points) // 2].astype(np.float64)
    extent = float(np.abs(points * 0.5 - origin * 0.5).max())
    return origin, math.ldexp(0.5, -max(math.frexp(extent)[1], -1000))


@kernel
def empty_vectors(count: int) -> Floats:
    """A flat float32 array with room for so many vectors, each on a cache line: a load that straddles two costs double."""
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
def quad_distances(tiles: Floats, tile: int, points: Floats, first: int) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """Squared distances from the rows of one of the tiles to points[first : first + QUAD]."""
    columns = points.shape[1]
    a = b = c = d = splat(0)
    for column in range(columns):
        values = load(tiles, tile * columns + column)
        a = _add_square(a, values, points[np.uint64(first), column])
        b = _add_square(b, values, points[np.uint64(first + 1), column])
        c = _add_square(c, values, points[np.uint64(first + 2), column])
        d = _add_square(d, values, points[np.uint64(first + 3), column])
    return a, b, c, d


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
