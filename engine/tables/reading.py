"""The ways in: an upload, a request body, or decoded JSON rows."""

import errno
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

from engine.errors import InvalidInput, Refusal, TooLarge, quoted
from engine.tables.building import build
from engine.tables.formats.columnar import Arrow
from engine.tables.formats.content import Content
from engine.tables.formats.detection import open_source
from engine.tables.formats.json_rows import Rows
from engine.tables.formats.npy import Npy
from engine.tables.formats.source import Source
from engine.tables.info import TableInfo
from engine.tables.options import DEFAULT_LIMITS, NO_OVERRIDES, ReadLimits, ReadOptions
from engine.tables.quick import ArrowTable, MatrixTable, QuickTable, RowsTable
from engine.tables.stored import StoredTable, write_batches
from engine.tables.table import Table


def convert(
    source: Path, target: Path, options: ReadOptions = NO_OVERRIDES, limits: ReadLimits = DEFAULT_LIMITS
) -> TableInfo:
    """Parse an upload, in batches, into one stored file for `open_table`. A refusal leaves no file behind."""
    try:
        with _refusing_damage():
            return build(open_source(Content(source, limits), options), partial(write_batches, target), options, limits)
    except BaseException:
        target.unlink(missing_ok=True)
        raise


def read_table(
    content: bytes,
    options: ReadOptions = NO_OVERRIDES,
    limits: ReadLimits = DEFAULT_LIMITS,
    expected: Sequence[str] = (),
) -> Table:
    """Parse a request body in memory. `expected` are likely column names, which help to find a header."""
    with _refusing_damage():
        body = Content(bytes(content), limits)
        source = open_source(body, options, expected)
        read = partial(_in_memory, source, options, limits)
        if options.null or body.gzipped:
            return read()
        if isinstance(source, Npy) and source.header.dtype.kind in "fiu":
            rows, width, by_column, dtype, offset = source.header
            cells = np.frombuffer(content, dtype, rows * width, offset)
            return MatrixTable(cells.reshape((rows, width), order="F" if by_column else "C"), read)
        if isinstance(source, Arrow) and len(records := list(islice(source.records(), 2))) == 1 and records[0]:
            limits.check_cells(*records[0].shape)
            records[0].validate(full=True)
            return ArrowTable(records[0], read)
        return read()


def from_rows(rows: list[Any], limits: ReadLimits = DEFAULT_LIMITS, null: Sequence[str] = ()) -> Table:
    """Decoded JSON: a list of objects, a list of lists, or a flat list that is one column.

    `null` is a model's own spellings of a gap. Shortcuts pass them through, since the model blanks those itself.
    """

    def read() -> StoredTable:
        return _in_memory(Rows(rows, limits), ReadOptions(null=list(null)), limits)

    shapes = set(map(type, rows))
    if shapes == {list} and len(set(map(len, rows))) == 1:
        cells, headings = rows, [""] * len(rows[0])
    elif shapes == {dict}:
        cells, headings = rows, list(rows[0] if len(rows) == 1 else dict.fromkeys(chain.from_iterable(rows)))
    else:
        cells, headings = [[cell] for cell in rows], [""] if rows and shapes.isdisjoint((list, dict)) else []
    if not headings:  # empty, ragged or with null rows
        return read()
    limits.check_cells(len(rows), len(headings))
    return RowsTable(cells, headings, limits, read)


def save_table(table: Table, target: Path) -> TableInfo:
    """Store a whole table from `from_rows` or `read_table`, as `convert` would have."""
    stored = table.general if isinstance(table, QuickTable) else table
    if not isinstance(stored, StoredTable) or not stored.whole:
        raise TypeError("only a whole table can be saved")
    write_batches(target, iter(stored.batches))
    return stored.info


def _in_memory(source: Source, options: ReadOptions, limits: ReadLimits) -> StoredTable:
    batches: list[pa.RecordBatch] = []

    def keep(new: Iterator[pa.RecordBatch]) -> None:
        batches.clear()
        batches.extend(new)

    with _refusing_damage():
        info = build(source, keep, options, limits)
    return StoredTable(batches, info)


@contextmanager
def _refusing_damage() -> Iterator[None]:
    """The libraries raise all manner of things at a damaged file. Faults of the machine pass through."""
    try:
        yield
    except Refusal:
        raise
    except MemoryError as error:
        raise TooLarge("too_large", "The file needs more memory than there is. Send a smaller one.") from error
    except (Exception, pl.exceptions.PanicException) as error:
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
            raise
        fault = quoted(str(error).partition("\n")[0], 200)
        raise InvalidInput("unreadable_file", f"The file is damaged or cut short: {fault}. Save it again.") from error
