"""Shortcuts for prediction: plain numbers and words go straight to arrays, and the rest takes the general path."""

import copy
import struct
from abc import abstractmethod
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import lru_cache
from itertools import chain, starmap
from operator import itemgetter
from types import NoneType
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

from engine.arrays import Floats, Ints
from engine.tables.cells.spelling import Kind, spelling, text_label
from engine.tables.formats.source import column_names
from engine.tables.info import Column, ReadAs
from engine.tables.options import ReadLimits
from engine.tables.stored import StoredTable, to_numpy
from engine.tables.table import Levels, Table

_PLAIN = (Kind.MISSING, Kind.PLAIN, Kind.DIGITS, Kind.BOOLEAN, Kind.DATE, Kind.CODE, Kind.BAND, Kind.WORD)


@lru_cache(maxsize=64)
def _names(headings: tuple[str, ...]) -> tuple[list[str], dict[str, int]]:
    names = column_names(headings)
    return names, {name: position for position, name in enumerate(names)}


class QuickTable(Table):
    """A table that is surveyed only when a shortcut doesn't apply. A shortcut gives what the survey would."""

    def __init__(self, source: Any, headings: Sequence[str], named: bool, read: Callable[[], StoredTable]) -> None:
        """`source` holds the rows, and can be sliced."""
        self._source, self.rows = source, len(source)
        self.named = named
        names, self._positions = _names(tuple(headings))
        self.names = names.copy()
        self._read = read
        self._general: StoredTable | None = None

    @property
    def general(self) -> StoredTable:
        if self._general is None:
            self._general = self._read()
        return self._general

    @abstractmethod
    def _plain_numbers(self, positions: list[int] | None) -> Floats | None:
        """Those columns, or all of them, if they hold only numbers and gaps."""

    def numbers(self, names: Sequence[str]) -> Floats:
        if names == self.names:
            matrix = self._plain_numbers(None)
        elif names and all(name in self._positions for name in names):
            matrix = self._plain_numbers([self._positions[name] for name in names])
        else:
            matrix = None
        return self.general.numbers(names) if matrix is None or np.count_nonzero(np.isinf(matrix)) else matrix

    @property
    def columns(self) -> list[Column]:
        return self.general.columns

    @property
    def read_as(self) -> ReadAs:
        return self.general.read_as

    @property
    def dates_read(self) -> Collection[str]:
        return () if self._general is None else self._general.dates_read

    def levels(self, name: str, words: bool = False) -> Levels:
        return self.general.levels(name, words)

    def written(self, name: str) -> pl.Series:
        return self.general.written(name)

    def slice(self, start: int, stop: int) -> Table:
        part = copy.copy(self)
        part._source, part._general = self._source[start:stop], None
        part.rows, part._read = len(part._source), lambda: self.general.slice(start, stop)
        return part

    def take(self, rows: Ints) -> Table:
        return self.general.take(rows)


class MatrixTable(QuickTable):
    def __init__(self, matrix: np.ndarray, read: Callable[[], StoredTable]) -> None:
        super().__init__(matrix, [""] * matrix.shape[1], False, read)

    def _plain_numbers(self, positions: list[int] | None) -> Floats:
        matrix = self._source if positions is None else self._source[:, positions]
        single = matrix.dtype.kind == "f" and matrix.itemsize <= 4
        return np.require(matrix, np.float32 if single else np.float64, "A")


class ArrowTable(QuickTable):
    def __init__(self, batch: pa.RecordBatch, read: Callable[[], StoredTable]) -> None:
        super().__init__(batch, batch.schema.names, True, read)

    def _plain_numbers(self, positions: list[int] | None) -> Floats | None:
        columns = self._source.columns if positions is None else [self._source.column(at) for at in positions]
        types = {column.type for column in columns}
        if not all(pa.types.is_integer(kind) or kind in (pa.float32(), pa.float64()) for kind in types):
            return None
        dtype: type[np.floating] = np.float32 if types == {pa.float32()} else np.float64
        matrix: Floats = np.array([to_numpy(column) for column in columns], dtype)
        return matrix.T


class RowsTable(QuickTable):
    """Decoded JSON whose rows are all lists of one length, or all objects."""

    def __init__(
        self, rows: list[Any], headings: list[str], limits: ReadLimits, read: Callable[[], StoredTable]
    ) -> None:
        super().__init__(rows, headings, type(rows[0]) is dict, read)
        self._limits = limits
        self._keys: Sequence[Any] = headings if self.named else range(len(headings))

    def _plain_numbers(self, positions: list[int] | None) -> Floats | None:
        keys = self._keys if positions is None else [self._keys[position] for position in positions]
        rows: Iterable[Sequence[Any]] = self._source
        if self.named or positions is not None:
            cells = map(itemgetter(*keys), rows)
            rows = zip(cells) if len(keys) == 1 else cells
        try:
            packed = b"".join(starmap(_packer(len(keys)), rows))
            matrix = np.ndarray((self.rows, len(keys)), np.float64, packed)
        except (struct.error, OverflowError, KeyError):
            return _with_gaps_or_lists([self._column(key) for key in keys], self._limits)
        # A boolean packs as 0 or 1, which is right only if its column holds no numbers.
        for position in np.flatnonzero(((matrix == 0) | (matrix == 1)).any(axis=0)).tolist() if self.rows > 1 else ():
            types = set(map(type, self._column(keys[position])))
            if bool in types and len(types) > 1:
                return None
        return matrix

    def _column(self, key: Any) -> list[Any]:
        return [row.get(key) for row in self._source] if self.named else [row[key] for row in self._source]

    def _cells(self, name: str) -> list[Any] | None:
        return self._column(self._keys[self._positions[name]]) if name in self._positions else None

    def levels(self, name: str, words: bool = False) -> Levels:
        cells = self._cells(name)
        if cells is not None:
            types = set(map(type, cells)) - {NoneType}
            if types == {int} or types == {bool}:
                return Levels.of(None if cell is None else str(cell).lower() for cell in cells)
            if types <= {str} and all(map(_is_plain_word, distinct := set(cells) - {None})):
                return Levels.of(map({cell: text_label(cell) for cell in distinct}.get, cells))
        return super().levels(name, words)

    def written_list(self, name: str) -> list[Any]:
        cells = self._cells(name)
        if cells and all((type(c) is str and c.isascii() and c[:1] not in "[{") or c is None for c in cells):
            return cells
        if cells and all(type(cell) is int and abs(cell) < 1 << 63 for cell in cells):
            return cells
        return super().written_list(name)


def _is_plain_word(text: str) -> bool:
    """Whether the cell's label can't depend on the rest of its column."""
    return spelling(text).kind in _PLAIN and text.isprintable() and not text.lstrip().startswith(("[", "{"))


@lru_cache(maxsize=64)
def _packer(width: int) -> Callable[..., bytes]:
    return struct.Struct(f"{width}d").pack


def _with_gaps_or_lists(columns: list[list[Any]], limits: ReadLimits) -> Floats | None:
    blocks = []
    for cells in columns:
        types = set(map(type, cells))
        if types == {list} and len(set(map(len, cells))) == 1 and cells[0]:
            types = set(map(type, chain.from_iterable(cells)))
        elif types <= {bool, NoneType}:
            types = {int}
        if not types <= {int, float, NoneType}:
            return None
        try:
            blocks.append(np.array(cells, np.float64).reshape(len(cells), -1))
        except OverflowError:
            return None
    limits.check_shape(0, sum(block.shape[1] for block in blocks))
    return np.hstack(blocks)
