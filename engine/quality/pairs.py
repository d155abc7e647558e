"""Sums of distances from rows to the members of each cluster: the quadratic part of the silhouette."""

from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints
from engine.compiled import kernel, subroutine
from engine.simd import LANES, multiply_add, root, splat, store
from engine.tiles import QUAD, empty_vectors, fill_tile, quad_distances

_CHUNK_VALUES = 4096  # A chunk of members fits in the first-level cache.
_LONGEST_CHUNK = 256  # Float32 sums stay this short.


class Members(NamedTuple):
    """Rows that stand for their clusters, cluster by cluster."""

    rows: Ints  # uint32
    shares: Floats  # float64: the share of its cluster's mass that each stands for
    ends: Ints  # (k,): where each cluster's members end


@kernel
def mean_distances(rows: Floats, picks: Ints, members: Members, origin: Floats, scale: float, squared: bool) -> Floats:
    """(k, picks): the mean framed distance, or its square, from each picked row to each cluster's members.

    `picks` is uint32, and fills whole tiles.
    """
    columns, count = rows.shape[1], len(picks) // LANES
    tiles = empty_vectors(count * columns)
    for tile in range(count):
        fill_tile(tiles[tile * columns * LANES :], rows, picks, tile * LANES, origin, scale)
    chunk = max(4 * QUAD, min(_LONGEST_CHUNK, _CHUNK_VALUES // columns // QUAD * QUAD))
    points, shares = np.empty((chunk, columns), np.float32), np.empty(chunk, np.float32)
    means, partial = np.empty((len(members.ends), len(picks))), empty_vectors(count)
    start = 0
    for cluster in range(len(members.ends)):
        end = members.ends[cluster]
        for place in range(len(picks)):
            means[cluster, place] = 0.0
        for first in range(start, end, chunk):
            size = min(chunk, -(-(end - first) // QUAD) * QUAD)
            for place in range(size):
                row = members.rows[min(first + place, end - 1)]
                shares[place] = members.shares[first + place] if first + place < end else 0.0
                for column in range(columns):
                    points[place, column] = (rows[row, column] - origin[column]) * scale
            _sum_chunk(tiles, points, shares, size, squared, partial)
            for place in range(len(picks)):
                means[cluster, place] += partial[place]
        start = end
    return means


@subroutine
def _sum_chunk(tiles: Floats, points: Floats, shares: Floats, size: int, squared: bool, sums: Floats) -> None:
    for tile in range(len(sums) // LANES):
        even = odd = splat(0)
        for quad in range(size // QUAD):
            first = QUAD * quad
            a, b, c, d = quad_distances(tiles, tile, points, first)
            if not squared:
                a, b, c, d = root(a), root(b), root(c), root(d)
            even = multiply_add(a, splat(shares[first]), multiply_add(b, splat(shares[first + 1]), even))
            odd = multiply_add(c, splat(shares[first + 2]), multiply_add(d, splat(shares[first + 3]), odd))
        store(sums, tile, even + odd)
