"""Checks at the engine's entrances, which also give the kernels the few array types that they are compiled for."""

import math
from typing import Any, NoReturn, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from engine.arrays import Floats, Ints
from engine.compiled import kernel
from engine.errors import InvalidInput, quoted
from engine.progress import Progress, block_rows

A = TypeVar("A", bound=NDArray[Any])

MOST_ROWS = 2**31 - 1
_UNIT_TOLERANCE = {4: 1e-6, 8: 1e-14}  # By item size: what rounding leaves of a length of 1.
_FLOAT32, _FLOAT64 = np.dtype(np.float32), np.dtype(np.float64)


def read_only(array: A) -> A:
    """A view that can't be written. Numba compiles for writable and read-only arrays apart, so kernels get only one."""
    view = array.view()
    view.setflags(write=False)
    return view


UNWEIGHTED: Floats = read_only(np.empty(0))


def is_cosine(metric: str) -> bool:
    if metric not in ("euclidean", "cosine"):
        raise InvalidInput("invalid_option", f"metric is {quoted(metric)}; use 'euclidean' or 'cosine'.")
    return metric == "cosine"


def whole_number(name: str, value: object, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or value < least:
        raise InvalidInput("invalid_option", f"{name} is {quoted(value)}; use a whole number of at least {least}.")
    return int(value)


def as_rows(values: ArrayLike, cosine: bool, progress: Progress | None = None, name: str = "X") -> Floats:
    """A read-only, C-contiguous float32 or float64 matrix, with rows of unit length under cosine.

    NaN and infinity are not looked for here, which would cost a pass. They surface in the first sums, and whoever
    finds a sum that isn't finite calls `refuse_magnitudes`.
    """
    rows = _as_floats(values, name)
    if rows.ndim != 2 or not rows.shape[1] or len(rows) > MOST_ROWS:
        raise InvalidInput("invalid_shape", f"{name} has shape {rows.shape}; give a matrix of rows by columns.")
    return _unit_rows(rows, progress or Progress(), name) if cosine else rows


def as_centroids(values: ArrayLike, columns: int, cosine: bool, name: str = "centroids") -> Floats:
    """Like `as_rows`, in float64 and as wide as the data."""
    centroids = as_rows(_as_floats(values, name, _FLOAT64), cosine, name=name)
    if centroids.shape[1] != columns or not len(centroids):
        raise InvalidInput("invalid_shape", f"{name} has shape {centroids.shape}; give rows of {columns} values.")
    return centroids


def as_weights(values: ArrayLike | None, rows: int) -> Floats:
    if values is None:
        return UNWEIGHTED
    weights = _as_floats(values, "weights", _FLOAT64)
    if weights.shape != (rows,):
        raise InvalidInput("invalid_weights", f"weights has shape {weights.shape}; give one for each of {rows} rows.")
    with np.errstate(over="ignore", invalid="ignore"):
        if 0 < weights.sum() < math.inf and weights.min() >= 0:
            return weights
    if len(bad := np.flatnonzero(~np.isfinite(weights) | (weights < 0))):
        raise InvalidInput("invalid_weights", f"Row {bad[0]} has weight {weights[bad[0]]}; use a number from 0 up.")
    raise InvalidInput("invalid_weights", "The weights must add up to a finite number above 0.")


def as_labels(values: ArrayLike, rows: int, clusters: int = MOST_ROWS) -> Ints:
    labels = np.asarray(values)
    if not rows or labels.shape != (rows,) or labels.dtype.kind not in "iu":
        raise InvalidInput("invalid_labels", f"Give at least one row, and a whole-number label for each of the {rows}.")
    if labels.min() < 0 or labels.max() >= clusters:
        raise InvalidInput("invalid_labels", f"Labels must lie between 0 and {clusters - 1}.")
    return np.require(labels, np.int32, ["C", "A", "W"])


def require_finite(values: Floats, name: str) -> None:
    block = block_rows(1, values.shape[1])
    for start in range(0, len(values), block):
        if not (finite := np.isfinite(values[start : start + block])).all():
            row, column = np.argwhere(~finite)[0]
            place = f"row {start + row}, column {column}"
            raise InvalidInput("not_finite", f"{name} holds {values[start + row, column]} at {place}; use a number.")


def refuse_magnitudes(rows: Floats) -> NoReturn:
    """Says why the squared distances between these rows are unusable."""
    require_finite(rows, "X")
    raise InvalidInput(
        "magnitude_out_of_range",
        "The values are too large or too small for their squared distances to be represented; scale the columns.",
    )


def _as_floats(values: ArrayLike, name: str, dtype: np.dtype[Any] | None = None) -> Floats:
    try:
        array = np.asarray(values)
        if dtype is None:
            dtype = _FLOAT32 if array.dtype == _FLOAT32 else _FLOAT64
        if array.dtype is not dtype or not ((flags := array.flags).c_contiguous and flags.aligned):
            array = np.require(
                array.astype(dtype, "C", "unsafe" if array.dtype == object else "same_kind", copy=False), None, "A"
            )
    except (TypeError, ValueError, OverflowError) as error:
        raise InvalidInput("not_numeric", f"{name} must be a rectangular array of real numbers.") from error
    return read_only(array)


def _unit_rows(rows: Floats, progress: Progress, name: str) -> Floats:
    """Rows that already have unit length are left to the bit, so that none depends on the rows around it."""
    lengths, block = np.empty(len(rows)), block_rows(32, rows.shape[1])
    tolerance = _UNIT_TOLERANCE[rows.itemsize]
    if not any(progress.map(lambda a, b: _measure_lengths(rows[a:b], tolerance, lengths[a:b]), len(rows), block)):
        return rows
    if not np.isfinite(lengths).all():
        require_finite(rows, name)
        refuse_magnitudes(rows)
    if not lengths.all():
        detail = f"Row {lengths.argmin()} of {name} is all zeros, which has no direction for cosine; leave it out."
        raise InvalidInput("zero_row", detail)
    unit = np.empty_like(rows)
    progress.map(lambda a, b: np.divide(rows[a:b], lengths[a:b, None], out=unit[a:b]), len(rows), block)
    return read_only(unit)


@kernel
def _measure_lengths(rows: Floats, tolerance: float, lengths: Floats) -> bool:
    """Writes each row's length, as exactly 1 if it is within the tolerance. Returns whether any is not."""
    uneven = False
    for row in range(len(rows)):
        for scale in (1.0, 2.0**-600, 2.0**600):  # The later ones are for squares that overflow or underflow.
            squares = 0.0
            for column in range(rows.shape[1]):
                squares += (rows[row, column] * scale) ** 2
            if 1e-290 < squares < math.inf:
                break
        length = math.sqrt(squares) / scale
        lengths[row] = 1.0 if abs(length - 1.0) <= tolerance else length
        uneven |= lengths[row] != 1.0
    return uneven
