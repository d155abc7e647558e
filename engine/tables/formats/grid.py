"""What text files and sheets share: a grid of cells that holds a table, and rows that are no part of it."""

from abc import abstractmethod
from collections.abc import Generator, Iterator, Sequence
from functools import reduce

import numpy as np
import polars as pl
from numpy.typing import NDArray

from engine.tables.formats.layout import Layout
from engine.tables.formats.source import Batch, Source
from engine.tables.formats.summaries import MOST_FOOTER_ROWS, end_of_data, inner_totals
from engine.tables.info import ReadAs

Mask = NDArray[np.bool_]

_MOST_LISTED = 100  # skipped lines


class Grid(Source):
    def __init__(self, layout: Layout, read_as: ReadAs, expected: Sequence[str]) -> None:
        self.layout = layout
        self.headings = layout.headings
        self.read_as = read_as.model_copy(update={"header": layout.header})
        self._expected = expected

    @abstractmethod
    def rows(self) -> Iterator[Batch]:
        """Every row from the layout's first line on, with its line."""

    def skip(self, lines: Sequence[int]) -> None:
        self.read_as.skipped_lines = sorted([*self.read_as.skipped_lines, *lines])[:_MOST_LISTED]

    def batches(self) -> Generator[Batch]:
        self.read_as.skipped_lines, self.read_as.empty_rows = self.layout.skipped[:_MOST_LISTED], 0
        # The last batch that has rows, and the one before it: a footer is judged by the rows above it.
        held: list[Batch] = []
        alone = True
        for batch in self.rows():
            batch = self._without_repeated_header(self._without_empty_rows(batch))
            rows = len(_lines(batch))
            while rows and len(held) > (rows <= 2 * MOST_FOOTER_ROWS):
                yield held.pop(0)
                alone = False
            if rows:
                held.append(batch)
        if held and len(_lines(last := self._without_summaries(reduce(_join, held), alone))):
            yield last

    def kept(self, empty: Sequence[bool]) -> list[int]:
        """Unnamed empty columns are padding. Without a header, those between others still hold a position."""
        if self.layout.header:
            return [position for position, name in enumerate(self.headings) if name or not empty[position]]
        if len(empty) == len(self._expected):
            return list(range(len(empty)))
        filled = [position for position, is_empty in enumerate(empty) if not is_empty]
        return list(range(filled[0], filled[-1] + 1)) if filled else []

    def _without_empty_rows(self, batch: Batch) -> Batch:
        empty = np.ones(len(batch.columns[0]), np.bool_)
        for cells in batch.columns:
            if not _may_have_blanks(cells):
                return batch
            empty &= _is_blank(cells)
            if not empty.any():
                return batch
        # In a single column an empty row is a missing cell, unless the whole file is double-spaced.
        if len(batch.columns) == 1 and not _double_spaced(empty):
            return batch
        self.read_as.empty_rows += int(empty.sum())
        return _filter(batch, ~empty)

    def _without_repeated_header(self, batch: Batch) -> Batch:
        """Files that were joined end to end repeat their header."""
        repeats = np.full(len(batch.columns[0]), self.layout.header and len(batch.columns) > 1)
        for cells, heading in zip(batch.columns, self.headings, strict=True):
            if heading:
                if cells.dtype != pl.String or heading.isdigit() or heading > str(cells.max()):
                    return batch
                repeats &= cells.eq_missing(pl.Series([heading])).to_numpy()
                if not repeats.any():
                    return batch
        if not repeats.any():
            return batch
        self.skip(_lines(batch)[repeats][:_MOST_LISTED].tolist())
        return _filter(batch, ~repeats)

    def _without_summaries(self, batch: Batch, whole: bool) -> Batch:
        """`whole` says that the batch is all of the table."""
        lines = _lines(batch)
        if len(batch.columns) == 1:
            batch = _head(batch, _end_of_column(batch.columns[0]))
            self.read_as.empty_rows += len(lines) - len(_lines(batch))
            lines = _lines(batch)
        keep = np.arange(len(lines)) < end_of_data(batch.columns, lines, whole)
        if whole:
            keep[inner_totals(batch.columns)] = False
        self.skip(lines[~keep][:_MOST_LISTED].tolist())
        return batch if keep.all() else _filter(batch, keep)


def _end_of_column(cells: pl.Series) -> int:
    """The rows before a single column's trailing empty lines. A quoted empty cell is a row."""
    filled = cells.is_not_null() if cells.dtype != pl.String else ~cells.str.contains(r"^\s+$")
    rows = filled.arg_true()
    return int(rows[-1]) + 1 if len(rows) else 0


def _may_have_blanks(cells: pl.Series) -> bool:
    return cells.has_nulls() or (cells.dtype == pl.String and not str(cells.min())[:1].strip())


def _is_blank(cells: pl.Series) -> Mask:
    if cells.dtype != pl.String:
        return cells.is_null().to_numpy()
    return (cells.str.strip_chars().str.len_bytes().fill_null(0) == 0).to_numpy()


def _double_spaced(empty: Mask) -> bool:
    filled = np.flatnonzero(~empty)
    return len(filled) > 2 and bool((np.diff(filled) == 2).all())


def _lines(batch: Batch) -> NDArray[np.int64]:
    assert batch.lines is not None
    return batch.lines


def _filter(batch: Batch, keep: Mask) -> Batch:
    mask = pl.Series(keep)
    return Batch([cells.filter(mask) for cells in batch.columns], _lines(batch)[keep])


def _join(above: Batch, below: Batch) -> Batch:
    pairs = zip(above.columns, below.columns, strict=True)
    columns = [pl.concat([a, b] if a.dtype == b.dtype else [a.cast(pl.String), b.cast(pl.String)]) for a, b in pairs]
    return Batch(columns, np.concatenate([_lines(above), _lines(below)]))


def _head(batch: Batch, rows: int) -> Batch:
    if rows == len(batch.columns[0]):
        return batch
    return Batch([cells.head(rows) for cells in batch.columns], _lines(batch)[:rows])
