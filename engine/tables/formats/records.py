"""Splitting delimited text into rows and cells."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from engine.errors import InvalidInput
from engine.tables.formats.content import count_byte
from engine.tables.formats.source import Batch

NO_SEPARATOR = "\x1f"  # stands in for the separator of a single column
WIDE_GAP = "  "  # columns aligned by two spaces or more, whose cells may hold single ones

_GAPS = {" ": r"[ \t]+", WIDE_GAP: r"[ \t]{2,}|\t"}
_QUOTED_OR = r'("[^"\n]*")|'
_PLAIN_START = re.compile(rb"[-0-9A-Z]")
_END = "\0end of block"
_LONGEST_RECORD = 64 << 20

csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_RECORD))


class Block(NamedTuple):
    text: bytes  # whole records
    first_line: int
    lines: int


def with_tabs(block: bytes, separator: str) -> bytes:
    """Aligned columns, with one tab for each gap."""
    text = pl.Series([block.decode()]).str.replace_all(r"(?m)^[ \t]+|[ \t]+$", "")
    if b'"' in block:
        return re.sub(_QUOTED_OR + _GAPS[separator], lambda match: match[1] or "\t", text[0]).encode()
    return str(text.str.replace_all(_GAPS[separator], "\t")[0]).encode()


def whole_records(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """The same text, cut so that no block ends inside a quoted cell."""
    rest = b""
    for block in blocks:
        block, rest = rest + block, b""
        if b'"' in block and count_byte(block, '"') % 2:
            data = np.frombuffer(block, np.uint8)
            ends = np.flatnonzero(data == ord("\n"))
            outside = ends[np.searchsorted(np.flatnonzero(data == ord('"')), ends) % 2 == 0]
            cut = int(outside[-1]) + 1 if len(outside) else 0
            # A quote that stays open for very long is an inch mark.
            if len(block) - cut < 1 << 20:
                block, rest = block[:cut], block[cut:]
        if block:
            yield block
    if rest:
        yield rest


def split_regular(numbered: Block, separator: str, schema: Sequence[type[pl.DataType]]) -> Batch | None:
    """The quick way. None unless the quotes are in order, and every line is empty or fits the schema."""
    block, first_line, lines = numbered
    has_quotes, width = b'"' in block, len(schema)
    if has_quotes and (f'{separator} "'.encode() in block or block.startswith(b' "') or b'\n "' in block):
        return None
    if lines * width > 4 * len(block):
        return None  # each empty line would become a whole row of nulls
    padding = _padding(block, separator, width)
    try:
        named = {str(position): dtype for position, dtype in enumerate(schema)}
        frame = pl.read_csv(padding + block, has_header=False, separator=separator, schema=named)
        frame = frame.slice(1) if padding else frame
    except pl.exceptions.PolarsError:
        return None
    spans = np.ones(frame.height, np.int64)
    if lines != frame.height:
        spans += _count_in_cells(frame, "\n")
        if spans.sum() != lines:
            return None
    columns = frame.get_columns()
    if width > 1 and columns[-1].has_nulls():  # Polars fills a short row with nulls
        ends = np.flatnonzero(np.frombuffer(block, np.uint8) == ord("\n"))
        empty = np.count_nonzero(np.diff(ends, prepend=-1) == 1)
        inside = _count_in_cells(frame, separator).sum() if has_quotes else 0
        if count_byte(block, separator) - inside != (frame.height - empty) * (width - 1):
            return None
    return Batch(columns, first_line + np.cumsum(spans) - spans)


def _padding(block: bytes, separator: str, width: int) -> bytes:
    """Polars takes the width, a byte-order mark and any compression from the first line, so that must be plain."""
    first = block[: block.find(b"\n")]
    plain = _PLAIN_START.match(first) and b'"' not in first and first.count(separator.encode()) == width - 1
    return b"" if plain else separator.join("0" * width).encode() + b"\n"


def _count_in_cells(frame: pl.DataFrame, character: str) -> NDArray[np.int64]:
    counts = pl.col(pl.String).str.count_matches(character, literal=True)
    return frame.select(pl.sum_horizontal(counts, pl.repeat(0, pl.len())).cast(pl.Int64)).to_series().to_numpy()


def split_any(text: str, separator: str, first_line: int, partial: bool = False) -> Iterator[tuple[int, list[str]]]:
    """The tolerant way: each record, with the line it starts on. `partial` text may end anywhere."""
    lines = [line + "\n" for line in text.removesuffix("\n").split("\n")]
    reader = csv.reader([*lines, _END], delimiter=separator, skipinitialspace=True)
    start = 0
    for cells in reader:
        if reader.line_num > len(lines) and (partial or start == len(lines)):
            return
        several = reader.line_num > start + 1
        if reader.line_num > len(lines) or (several and not _well_quoted(lines[start : reader.line_num], separator)):
            detail = f"Line {first_line + start} opens a quote that is not closed. Close it, or remove it."
            raise InvalidInput("unreadable_file", detail)
        yield first_line + start, cells
        start = reader.line_num


def _well_quoted(lines: list[str], separator: str) -> bool:
    """A record of several lines must be exact, or else one loose quote could swallow whole rows."""
    try:
        list(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return False
    return True
