"""NumPy's .npy files. Nothing is ever unpickled."""

import math
from collections.abc import Generator
from functools import lru_cache
from io import BytesIO
from typing import IO, Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from engine.errors import InvalidInput
from engine.tables.formats.content import Content
from engine.tables.formats.source import Batch, Source, batch_rows, no_rows
from engine.tables.formats.typed import from_series
from engine.tables.info import ReadAs

MAGIC = b"\x93NUMPY"


class Header(NamedTuple):
    rows: int
    width: int
    by_column: bool
    dtype: np.dtype[Any]
    offset: int


@lru_cache(maxsize=64)
def _parse_header(prefix: bytes) -> Header:
    stream = BytesIO(prefix)
    first_version = np.lib.format.read_magic(stream) == (1, 0)
    read = np.lib.format.read_array_header_1_0 if first_version else np.lib.format.read_array_header_2_0
    shape, by_column, dtype = read(stream)
    if dtype.hasobject:
        raise InvalidInput("unreadable_file", "The array holds Python objects. Save it with a numeric dtype.")
    if len(shape) not in ((1,) if dtype.names else (1, 2)) or min(shape) < 0:
        raise InvalidInput("unreadable_file", f"The array has shape {shape}. Reshape it to rows by columns.")
    if not math.prod(shape) or not dtype.itemsize:
        raise no_rows()
    return Header(shape[0], math.prod(shape[1:]), by_column, dtype, stream.tell())


class Npy(Source):
    def __init__(self, content: Content) -> None:
        self._content = content
        head = content.head
        end = 10 if head[6:7] == b"\x01" else 12
        self.header = header = _parse_header(head[: end + int.from_bytes(head[8:end], "little")])
        content.limits.check_shape(header.rows, len(header.dtype.names or ()) or header.width)
        size = header.offset + header.rows * header.width * header.dtype.itemsize
        content.limits.check_bytes(size)
        content.limits.check_held_whole(header.width * header.dtype.itemsize, "One row")
        if size > content.size and not content.gzipped:
            raise _cut_short()
        self.headings = list(header.dtype.names or [""] * header.width)
        self.read_as = ReadAs(format="npy", header=bool(header.dtype.names))

    def batches(self) -> Generator[Batch]:
        rows, width, by_column, dtype, offset = self.header
        step = batch_rows(max(len(self.headings), width * dtype.itemsize // 8))
        whole = self._content.whole("A gzipped array in column order") if by_column and self._content.gzipped else None
        with BytesIO(whole) if whole else self._content.open() as stream:
            for top in range(0, rows, step):
                count = min(step, rows - top)
                if by_column:
                    starts = [offset + (position * rows + top) * dtype.itemsize for position in range(width)]
                    columns = [_read(stream, start, count, dtype) for start in starts]
                else:
                    block = _read(stream, offset + top * width * dtype.itemsize, count * width, dtype)
                    columns = list(_transposed(block.reshape(count, width)))
                if dtype.names:
                    columns = [columns[0][name] for name in dtype.names]
                yield Batch([_to_series(column) for column in columns])


def _read(stream: IO[bytes], start: int, count: int, dtype: np.dtype[Any]) -> NDArray[Any]:
    stream.seek(start)
    data = stream.read(count * dtype.itemsize)
    if len(data) < count * dtype.itemsize:
        raise _cut_short()
    return np.frombuffer(data, dtype)


def _transposed(block: NDArray[Any]) -> NDArray[Any]:
    """Copied in strips that stay in the cache."""
    columns = np.empty(block.shape[::-1], block.dtype)
    strip = max(64, 16384 // block.shape[1])
    for top in range(0, len(block), strip):
        columns[:, top : top + strip] = block[top : top + strip].T
    return columns


def _to_series(column: NDArray[Any]) -> pl.Series:
    kind = column.dtype.kind
    if kind == "f":
        column = column.astype(np.float32 if column.itemsize <= 4 else np.float64, copy=False)
    elif kind in "MS":
        column = column.astype(str)
    elif kind not in "iubU":
        raise InvalidInput("unreadable_file", f"The array's dtype is {column.dtype}. Save it as real numbers.")
    return from_series(pl.Series(np.ascontiguousarray(column, column.dtype.newbyteorder("="))))


def _cut_short() -> InvalidInput:
    return InvalidInput("unreadable_file", "The .npy file holds less data than its header says. Save it again.")
