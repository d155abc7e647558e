"""Tables in Arrow batches, in memory or in a file.

The stored format is an uncompressed Arrow IPC file, which `TableInfo.storage` maps to the table's columns. Source
column N has a field `cells N`, which is one of:

- large_string, the text as written. If it reads as numbers, the float64 field `numbers N` follows.
- int64, null where missing.
- float32 or float64, NaN where missing.
- a fixed-size list of floats, all NaN where missing.

A field that no column refers to held an empty column without a name.
"""

import copy
import mmap
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, cast

import numpy as np
import polars as pl
import pyarrow as pa

from engine.arrays import Floats, Ints
from engine.errors import InvalidInput, quoted
from engine.inputs import read_only
from engine.tables.cells.dates import days_since_1970
from engine.tables.cells.parsing import factorize, text_labels
from engine.tables.cells.spelling import GAPS, number_label, spelling
from engine.tables.info import Column, ReadAs, Storage, TableInfo
from engine.tables.table import Levels, Table

_RESIDENT_BYTES = 128 << 20  # of a mapped file that may stay in memory


def write_batches(target: Path, batches: Iterator[pa.RecordBatch]) -> None:
    first = next(batches)
    with pa.OSFile(str(target), "wb") as file, pa.ipc.new_file(file, first.schema) as writer:
        writer.write_batch(first)
        del first
        for batch in batches:
            writer.write_batch(batch)


def open_table(path: Path, info: TableInfo) -> Table:
    """Map a stored table. Cells are read when asked for, and their pages are then given back."""
    with path.open("rb") as file:
        mapping = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    reader = pa.ipc.open_file(pa.py_buffer(mapping), options=pa.ipc.IpcReadOptions(use_threads=False))
    pages = _Pages(mapping)
    batches = []
    for index in range(reader.num_record_batches):
        batches.append(reader.get_batch(index))
        pages.touched(0)
    return StoredTable(batches, info, pages if len(mapping) > _RESIDENT_BYTES else None)


class _Pages:
    """Keeps the resident part of a mapped file small. A page that was given back is read again on use."""

    # One fault may map a whole huge page around the bytes that were wanted.
    _OVERSHOOT = 2 << 20

    def __init__(self, mapping: mmap.mmap) -> None:
        self._mapping = mapping
        self._resident = 0

    def touched(self, size: int) -> None:
        self._resident += size + self._OVERSHOOT
        if self._resident > _RESIDENT_BYTES:
            self._resident = 0
            self._mapping.madvise(mmap.MADV_DONTNEED)


class StoredTable(Table):
    def __init__(self, batches: list[pa.RecordBatch], info: TableInfo, pages: _Pages | None = None) -> None:
        self.info = info
        self.batches = batches
        self.rows = info.rows
        self.names = [column.name for column in info.columns]
        self.named = info.read_as.header
        self._pages = pages
        self._positions = {name: position for position, name in enumerate(self.names)}
        self._bounds = np.cumsum([0, *(batch.num_rows for batch in batches)])
        self._chosen: range | Ints = range(info.rows)
        self._single = [getattr(kind, "value_type", kind) == pa.float32() for kind in batches[0].schema.types]
        # Of whole columns, and shared with slices.
        self._days: dict[str, Floats] = {}
        self._levels: dict[str, Levels] = {}

    @property
    def columns(self) -> list[Column]:
        return self.info.columns

    @property
    def read_as(self) -> ReadAs:
        return self.info.read_as

    @property
    def dates_read(self) -> Collection[str]:
        return self._days

    @property
    def whole(self) -> bool:
        return isinstance(self._chosen, range) and self.rows == self.info.rows

    def slice(self, start: int, stop: int) -> "StoredTable":
        return self._choose(self._chosen[start:stop])

    def take(self, rows: Ints) -> "StoredTable":
        chosen, rows = self._chosen, np.asarray(rows, np.int64)
        return self._choose(rows + chosen.start if isinstance(chosen, range) else chosen[rows])

    def _choose(self, chosen: range | Ints) -> "StoredTable":
        part = copy.copy(self)
        part._chosen, part.rows = chosen, len(chosen)
        part.__dict__.pop("_pieces", None)
        return part

    def numbers(self, names: Sequence[str]) -> Floats:
        found = [self._find(name) for name in names]
        single = bool(found) and all(self._single[storage.cells] for _, storage in found)
        width = sum(column.width for column, _ in found)
        shape, dtype = (self.rows, width), np.float32 if single else np.float64
        matrix = np.empty(shape, dtype, order="F" if width == len(found) else "C")
        left = 0
        for column, storage in found:
            self._fill(matrix[:, left : left + column.width], column, storage)
            left += column.width
        return matrix

    def _fill(self, block: Floats, column: Column, storage: Storage) -> None:
        if storage.refusal and column.type == "date":
            block[:, 0] = self._part_of(self._dates(column, storage))
            return
        if storage.refusal or storage.numbers is None:
            raise InvalidInput("not_a_number", storage.refusal or f"Column {quoted(column.name)} holds no numbers.")
        top = 0
        for chunk in self._chunks(storage.numbers):
            values = chunk.flatten() if column.type == "vector" else chunk
            block[top : top + len(chunk)] = to_numpy(values).reshape(len(chunk), column.width)
            top += len(chunk)

    def _dates(self, column: Column, storage: Storage) -> Floats:
        if column.name not in self._days:
            codes, dates = factorize(self._choose(range(self.info.rows))._array(storage.cells))
            days = days_since_1970([None if spelling(d).kind in GAPS else d.strip() for d in dates.to_list()])
            if days is None:
                remedy = "Dates can be used as numbers once they are all written like 2024-01-31."
                raise InvalidInput("not_a_number", f"{storage.refusal} {remedy}")
            self._days[column.name] = np.append(days, np.nan)[codes]
        return self._days[column.name]

    def levels(self, name: str, words: bool = False) -> Levels:
        """A fit asks for a category many times, and a byte for each row keeps it."""
        column, storage = self._find(name)
        if column.type == "vector":
            raise InvalidInput("not_a_category", f"Column {quoted(name)} holds lists, which can't be categories.")
        values = storage.numbers if column.type == "numeric" and not storage.refusal else None
        if words and values is not None:
            return self._read_levels(storage.cells, storage)
        if known := self._levels.get(name):
            return Levels(self._part_of(known.codes), known.values)
        levels = self._read_levels(storage.cells if values is None else values, storage)
        if self.whole and len(levels.values) < np.iinfo(np.int8).max:
            self._levels[name] = Levels(read_only(levels.codes.astype(np.int8)), levels.values)
        return levels

    def _read_levels(self, field: int, storage: Storage) -> Levels:
        codes, distinct = factorize(self._array(field))
        if distinct.dtype == pl.String:
            levels = Levels.of(text_labels(distinct, storage.decimal))
        elif distinct.dtype == pl.Int64:
            levels = Levels.of(map(str, distinct.to_list()))
        else:  # through text, so that a float32 0.1 is "0.1"
            levels = Levels.of(number_label(float(text)) for text in distinct.cast(pl.String).to_list())
        return Levels(np.append(levels.codes, np.int32(-1)).take(codes), levels.values)

    def written(self, name: str) -> pl.Series:
        column, storage = self._find(name)
        if column.type == "vector":
            raise InvalidInput("not_an_id", f"Column {quoted(name)} holds lists, which can't be ids.")
        cells = pl.Series(name, self._array(storage.cells))
        if cells.dtype.is_float():
            cells = cells.fill_nan(None)
        return cells.cast(pl.String) if storage.spelt or cells.dtype.is_float() else cells

    def _find(self, name: str) -> tuple[Column, Storage]:
        if name not in self._positions:
            raise InvalidInput("unknown_column", f"The table has no column {quoted(name)}.")
        return self.info.columns[self._positions[name]], self.info.storage[self._positions[name]]

    def _part_of(self, whole: Any) -> Any:
        chosen = self._chosen
        return whole[chosen.start : chosen.stop] if isinstance(chosen, range) else whole[chosen]

    def _array(self, field: int) -> pa.Array:
        """A copy of the chosen rows of one field."""
        nothing = self.batches[0].column(field).slice(0, 0)
        return pa.concat_arrays([nothing, *(pa.concat_arrays([chunk]) for chunk in self._chunks(field))])

    def _chunks(self, field: int) -> Iterator[pa.Array]:
        for batch, rows in self._pieces:
            cells = batch.column(field)
            if isinstance(rows, range):
                cells = cells.slice(rows.start, len(rows))
            yield cells if isinstance(rows, range) else cells.take(rows)
            if self._pages:
                self._pages.touched(cells.nbytes)

    @cached_property
    def _pieces(self) -> list[tuple[pa.RecordBatch, range | pa.Array]]:
        """The batches that hold chosen rows, each with the positions of those rows in it."""
        chosen, bounds = self._chosen, self._bounds.tolist()
        pieces: list[tuple[pa.RecordBatch, range | pa.Array]] = []
        for batch, top, bottom in zip(self.batches, bounds, bounds[1:], strict=False):
            if isinstance(chosen, range):
                rows = range(max(chosen.start, top) - top, min(chosen.stop, bottom) - top)
            else:
                rows = pl.Series(chosen[chosen.searchsorted(top) : chosen.searchsorted(bottom)] - top).to_arrow()
            if len(rows):
                pieces.append((batch, rows))
        return pieces


def to_numpy(numbers: pa.Array) -> Floats:
    """Arrow numbers as an array of their own type, or of floats if there are nulls. No copy unless there are."""
    return cast(Floats, pl.Series(numbers).to_numpy() if numbers.null_count else np.from_dlpack(numbers))
