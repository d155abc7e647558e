"""The training matrix, built in blocks so that it is the only whole copy of the data in memory."""

from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints
from engine.errors import InvalidInput
from engine.preparation.binding import bind_by_name
from engine.preparation.encoder import Encoder
from engine.preparation.learning import Training
from engine.preparation.plan import Plan
from engine.preparation.projection import principal_components
from engine.stages import Pulse
from engine.tables import Table
from engine.threads import map_blocks

BYTES_BESIDE_EACH_ROW = 80  # Labels, bounds, distances and the columns being read.


class Matrix(NamedTuple):
    points: Floats  # (kept rows, plan.width)
    special_rows: Ints  # Of the table: those whose label or distance doesn't follow from a point alone.


def with_components(table: Table, training: Training, count: int, memory: int | None, pulse: Pulse) -> Plan:
    """The training plan, with a projection on `count` principal components added."""
    plan = training.plan
    if count > plan.scaled_width:
        raise InvalidInput(
            "invalid_request", f"pca is {count}, but the features give only {plan.scaled_width} columns."
        )
    scaled = build_matrix(table, training, plan.model_copy(update={"metric": "euclidean"}), memory, pulse).points
    return plan.model_copy(update={"projection": principal_components(scaled, training.weights, count, pulse)})


def build_matrix(table: Table, training: Training, plan: Plan, memory: int | None, pulse: Pulse) -> Matrix:
    kept = training.kept
    rows = table.rows if kept is None else int(kept.sum())
    check_memory(rows, plan.width * np.dtype(plan.precision).itemsize, memory)
    encoder, binding = Encoder(plan), bind_by_name(plan, table.names)
    points, special = np.empty((rows, plan.width), dtype=plan.precision), np.zeros(table.rows, bool)
    block = encoder.block_rows
    if kept is not None:
        kept_before = np.append(0, np.cumsum(np.add.reduceat(kept, range(0, table.rows, block), dtype=np.intp)))

    def fill(start: int, stop: int) -> None:
        encoded = encoder.encode(table.slice(start, stop), binding, start)
        special[start + encoded.special_rows] = True
        if kept is None:
            points[start:stop] = encoded.points
        else:
            points[kept_before[start // block] : kept_before[start // block + 1]] = encoded.points[kept[start:stop]]

    map_blocks(fill, table.rows, block, pulse)
    return Matrix(points, np.flatnonzero(special))


def check_memory(rows: int, bytes_in_a_row: int, memory: int | None) -> None:
    needed = rows * (bytes_in_a_row + BYTES_BESIDE_EACH_ROW)
    if memory is not None and needed > memory:
        detail = (
            f"The job needs about {needed / 2**20:,.0f} MiB for {rows:,} rows, and a worker may use "
            f"{memory / 2**20:,.0f} MiB. Use fewer features, or fit a sample and score the rest with a predict job."
        )
        raise InvalidInput("not_enough_memory", detail)
