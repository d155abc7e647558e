"""How much room an .xlsx workbook takes once it is read, told before it is.

The reader lays out the whole rectangle of a sheet and copies a shared string into every cell that refers to it, so a
few kilobytes can ask for more memory than there is.
"""

import io
import zipfile
from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl
from numpy.typing import NDArray

from engine.tables.formats.content import not_a_table
from engine.tables.options import ReadLimits

_BYTES_A_CELL = 32
_CHUNK_BYTES = 4 << 20
_SHORT_STRING = 256
_FILLED_CELL = r"""\sr\s*=\s*["'][A-Za-z]{1,7}[0-9]{1,12}["'](?:[^<>]*[^/<>])?>"""
_UNPLACED_CELL = r"""<(?:\w+:)?c(?:\s+[^r\s<>][^\s<>]*)*\s*>"""
_STRING_COUNT = r"""uniqueCount\s*=\s*["'][0-9]{1,30}"""
_SHARED_CELL = r"""t\s*=\s*["']s["'][^<>]*>\s*<(?:\w+:)?v>[0-9]{1,12}"""


def check_archive(data: bytes, limits: ReadLimits) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = archive.infolist()
        if not any(member.filename.lower().endswith("workbook.xml") for member in members):
            raise not_a_table("a zip archive that is not an .xlsx workbook")
        limits.check_held_whole(sum(member.file_size for member in members), "A workbook")
        shared = [member for member in members if member.filename.lower().endswith("sharedstrings.xml")]
        lengths = _string_lengths((run for member in shared for run in _pieces(archive, member, b"si>")), limits)
        for member in members:
            if member not in shared:
                _check_sheet(_pieces(archive, member, b"row>"), lengths, limits)


def _pieces(archive: zipfile.ZipFile, member: zipfile.ZipInfo, closing: bytes) -> Iterator[pl.Series]:
    """A member's XML in runs of whole elements, each split at the closing tags. The stated size is proved too."""
    rest = b""
    with archive.open(member) as stream:
        while chunk := stream.read(max(_CHUNK_BYTES, len(rest))):
            *whole, rest = (rest + chunk).split(closing)
            yield pl.Series([piece.decode("latin-1") for piece in whole], dtype=pl.String)
    yield pl.Series([rest.decode("latin-1")])


def _string_lengths(runs: Iterable[pl.Series], limits: ReadLimits) -> NDArray[np.int64]:
    lengths = [np.zeros(0, np.int64)]
    for run in runs:
        promised = _largest(_all(run, _STRING_COUNT).str.extract("([0-9]+)$"))
        limits.check_held_whole(promised * _BYTES_A_CELL, "The workbook's text")
        lengths.append(run.str.len_chars().cast(pl.Int64).to_numpy())
    # Both tags of an element end in "si>", so its text is every other piece.
    return np.concatenate(lengths)[1::2]


def _check_sheet(runs: Iterator[pl.Series], lengths: NDArray[np.int64], limits: ReadLimits) -> None:
    height = width = text = count = 0
    for rows in runs:
        count += len(rows)
        places = _all(rows, _FILLED_CELL)
        height = max(height, _largest(places.str.extract("([0-9]+)")))
        width = max([width, *map(_column_number, places.str.extract("[\"']([A-Za-z]+)").unique())])
        if unplaced := _largest(rows.str.count_matches(_UNPLACED_CELL)):  # each follows the cell before it
            width = max(width, unplaced)
            height = max(height, count, _largest(rows.str.extract(r"""row\s[^<>]*?r\s*=\s*["']([0-9]{1,12})""")))
        if lengths.max(initial=0) > _SHORT_STRING:
            used = _all(rows, _SHARED_CELL).str.extract("([0-9]+)$").cast(pl.Int64).to_numpy()
            text += int(lengths.take(used, mode="clip").sum())
        limits.check_held_whole(height * width * _BYTES_A_CELL + text, f"A sheet of {height:,} by {width:,} cells")


def _all(rows: pl.Series, pattern: str) -> pl.Series:
    return rows.str.extract_all(pattern).explode().drop_nulls()


def _largest(numbers: pl.Series) -> int:
    return int(numbers.drop_nulls().cast(pl.Float64).to_numpy().max(initial=0))


def _column_number(letters: str) -> int:
    return int(sum((ord(letter) - 64) * 26**place for place, letter in enumerate(reversed(letters.upper()))))
