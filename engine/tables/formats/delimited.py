"""CSV and other delimited text."""

import re
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import islice
from typing import Any, NamedTuple, TypeVar

import numpy as np
import polars as pl

from engine.errors import InvalidInput, quoted
from engine.tables.cells.spelling import NUMBERS, spelling
from engine.tables.formats.content import Text, count_byte, not_a_table
from engine.tables.formats.grid import Grid
from engine.tables.formats.layout import HEAD_ROWS, Row, find_layout
from engine.tables.formats.records import (
    NO_SEPARATOR,
    WIDE_GAP,
    Block,
    split_any,
    split_regular,
    whole_records,
    with_tabs,
)
from engine.tables.formats.separator import find_separator
from engine.tables.formats.source import Batch
from engine.tables.formats.summaries import MOST_FOOTER_ROWS, reads_as_note
from engine.tables.info import ReadAs
from engine.tables.options import ReadOptions

T = TypeVar("T")

BLOCK_BYTES = 8 << 20
_HEAD_BYTES = 1 << 14
_LONGEST_HEAD = 1 << 19
_FILLED_LINE = re.compile(rb"[^\s,;|].*\n")
_MOST_LINES_A_ROW = 4  # on average, with empty lines
_OPENING_ROWS = 60
_SEP_LINE = re.compile(r'"?sep=([^\w"\n])"?[,;\t]*\n', re.IGNORECASE)
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")


class _Split(NamedTuple):
    batch: Batch | None
    fractions: frozenset[int]  # the columns that were asked for as numbers at the time


class Delimited(Grid):
    def __init__(self, text: Text, options: ReadOptions, expected: Sequence[str]) -> None:
        self._text = text
        head = _head(text)
        first_line, separator = 1, options.separator
        if declared := _SEP_LINE.match(head):
            head, first_line, separator = head[declared.end() :], 2, separator or declared[1]
            if not separator.isascii():
                detail = f"Line 1 sets the separator {separator!r}, which is not ASCII. Use commas or tabs."
                raise InvalidInput("unreadable_file", detail)
        text.content.limits.check_shape(0, _fewest_cells(head))
        separator = separator or find_separator(head)
        self._alignment = separator if separator in (" ", WIDE_GAP) else None
        self._separator = "\t" if self._alignment else separator
        head = self._delimited(head.encode()).decode()
        records = split_any(head, self._separator, first_line, partial=True)
        rows = (Row(line, list(map(str.strip, cells)), 1 + "".join(cells).count("\n")) for line, cells in records)
        layout = find_layout(rows, options.header, expected)
        text.content.limits.check_shape(0, len(layout.headings))
        shown = None if separator == NO_SEPARATOR else separator[0]
        read_as = ReadAs(format="csv", encoding=text.encoding, separator=shown)
        super().__init__(layout._replace(skipped=[*range(1, first_line), *layout.skipped]), read_as, expected)
        self._row_bytes = len(head) // max(head.count("\n"), 1)
        self.large = text.content.size > BLOCK_BYTES // (4 if text.content.gzipped else 1)

    def _delimited(self, block: bytes) -> bytes:
        block = block.replace(b"\0", b"") if b"\0" in block else block  # the padding of fixed-width exports
        if b"\xef" in block:  # files that were joined end to end keep their byte-order marks
            block = block.removeprefix(BOM_UTF8).replace(b"\n" + BOM_UTF8, b"\n")
        return with_tabs(block, self._alignment) if self._alignment else block

    def rows(self) -> Iterator[Batch]:
        """In a large file, reading, splitting and the caller's own work go on side by side."""
        notes: list[Row] = []  # lone cells that are a footer if no row follows them
        ahead: Callable[[Iterator[Any]], Iterator[Any]] = _one_ahead if self.large else iter
        for block, split in ahead((block, self._split_regular(block)) for block in ahead(self._numbered_blocks())):
            if split.fractions != self.fractions:
                split = self._split_regular(block)
            yield (None if notes else split.batch) or self._split_irregular(block.text, block.first_line, notes)
        self.skip([note.line for note in notes])

    def _numbered_blocks(self) -> Iterator[Block]:
        line = 1
        for text in whole_records(map(self._delimited, self._blocks())):
            if line < self.layout.first_line:
                *above, text = text.split(b"\n", self.layout.first_line - line)
                line += len(above)
            if text:
                yield (block := Block(text, line, count_byte(text, "\n")))
                line += block.lines
                self._text.content.limits.check_shape(line // _MOST_LINES_A_ROW - HEAD_ROWS, 0)

    def _blocks(self) -> Iterator[bytes]:
        """A large file starts with small blocks, so that most of it is read once its columns are known."""
        blocks = self._text.blocks(BLOCK_BYTES * min(max(len(self.headings) // 100, 1), 8))
        first = next(blocks)
        for _ in range(2 * self.large):
            cut = first.find(b"\n", max(BLOCK_BYTES // 32, _OPENING_ROWS * self._row_bytes)) + 1
            yield first[:cut]
            first = first[cut:]
        yield first
        del first
        yield from blocks

    def _split_regular(self, block: Block) -> _Split:
        fractions = self.fractions
        text: list[type[pl.DataType]] = [pl.String] * len(self.headings)
        typed = [pl.Float64 if position in fractions else dtype for position, dtype in enumerate(text)]
        batch = split_regular(block, self._separator, typed) if fractions else None
        return _Split(batch or split_regular(block, self._separator, text), fractions)

    def _split_irregular(self, block: bytes, first_line: int, notes: list[Row]) -> Batch:
        width = len(self.headings)
        named = Row(0, self.headings).extent if self.layout.header else width
        rows, lines, empty = [], [], 0
        for line, cells in split_any(block.decode(), self._separator, first_line):
            if len(cells) != width or notes:
                if width > 1 and not "".join(cells).strip():
                    empty += 1
                    continue
                row = Row(line, [cell.strip() for cell in cells])
                if len(cells) < named and row.filled and len(notes) < MOST_FOOTER_ROWS and self._is_note(row):
                    notes.append(row)
                    continue
                if notes or row.extent > width or (len(cells) < named and row.filled):
                    raise self._ragged(notes[0] if notes else row)
                cells = [*cells, *[""] * width][:width]
            rows.append(cells)
            lines.append(line)
        self.read_as.empty_rows += empty
        columns = zip(*rows, strict=True) if rows else [()] * width
        series = [pl.Series([cell or None for cell in cells], dtype=pl.String) for cells in columns]
        return Batch(series, np.array(lines, np.int64))

    def _is_note(self, row: Row) -> bool:
        if self._alignment:
            return reads_as_note(" ".join(row.cells)) and not row.cells[-1][-1:].isdigit()
        return reads_as_note(row.cells[0]) and not any(spelling(cell).kind in NUMBERS for cell in row.cells)

    def _ragged(self, row: Row) -> InvalidInput:
        width, count = len(self.headings), len(row.cells)
        taken = repr(self.read_as.separator) if self.read_as.separator else "none"
        if count > width:
            fault = f"{quoted(row.cells[row.extent - 1])} has no column"
            remedy = "Put quotes around a cell that holds the separator"
        else:
            fault = f"column {quoted(self.headings[count] or f'x{count}')} has no cell after {quoted(row.cells[-1])}"
            remedy = "Complete the line"
        return InvalidInput(
            "ragged_row",
            f"Line {row.line} has {count} cells where the table has {width}: {fault}. {remedy}, "
            f"or upload with separator set if {taken} is the wrong one.",
        )


def _one_ahead(items: Iterator[T]) -> Iterator[T]:
    """Makes each item on another thread, while the one before it is in use."""
    with ThreadPoolExecutor(1) as maker:
        coming = maker.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = maker.submit(next, items, None)
            yield item


def _head(text: Text) -> str:
    """The first lines: enough of them to tell the layout from."""
    head = b""
    with closing(text.blocks(_HEAD_BYTES)) as blocks:
        for block in blocks:
            head += block
            if len(head) > _LONGEST_HEAD or len(list(islice(_FILLED_LINE.finditer(head), HEAD_ROWS))) == HEAD_ROWS:
                break
    decoded = head.decode()
    if len(_CONTROL.findall(decoded, 0, 1000)) > max(2, len(decoded[:1000]) // 25):
        raise not_a_table()
    return decoded


def _fewest_cells(head: str) -> int:
    """A floor for the width, known before any long line is split. A cell may hold a decimal comma."""
    last = head[head.rfind("\n", 0, -1) + 1 :].rstrip(",;|\t\n")
    return 0 if '"' in head else max(map(last.count, ",;|\t")) // 2
