"""What every format is turned into: headings, and batches of cells."""

import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Generator, Sequence
from typing import NamedTuple

import polars as pl

from engine.errors import InvalidInput
from engine.tables.cells.survey import Lines
from engine.tables.info import ReadAs


class Batch(NamedTuple):
    columns: list[pl.Series]  # never empty of rows; each String, Int64, Float32, Float64, or a List of floats
    lines: Lines = None  # (rows,) where each row is in a text file or a sheet, from 1


class Source(ABC):
    headings: list[str]  # one for each column, "" where there is none
    read_as: ReadAs  # complete once `batches` has run to its end
    large: bool = False  # whether text is costly to keep
    fractions: frozenset[int] = frozenset()  # text columns that may come as Float64, since their text isn't kept

    @abstractmethod
    def batches(self) -> Generator[Batch]:
        """All the rows, from the first one on every call."""

    def kept(self, empty: Sequence[bool]) -> list[int]:
        """The positions of the columns that belong to the table."""
        return list(range(len(empty)))


def batch_rows(width: int) -> int:
    """Enough rows to make the work on each column worth its overhead, in bounded memory."""
    width = max(width, 1)
    return max(1, min(1 << 18, max((2 << 20) // width, 8192), (16 << 20) // width))


def column_names(headings: Sequence[str]) -> list[str]:
    """Distinct names: a missing one becomes x0, x1, ... by position, and a repeat gets _2, _3, ..."""
    tidy = [" ".join(unicodedata.normalize("NFC", heading).strip("\ufeff").split()) for heading in headings]
    taken, names = set(tidy), []
    repeats: dict[str, int] = {}
    for position, heading in enumerate(tidy):
        name = base = heading or f"x{position}"
        if not heading or heading in repeats:
            while name in taken:
                repeats[base] = repeats.get(base, 1) + 1
                name = f"{base}_{repeats[base]}"
        repeats.setdefault(base, 1)
        taken.add(name)
        names.append(name)
    return names


def no_rows() -> InvalidInput:
    return InvalidInput("empty_table", "The table has no rows. If its only line is data, upload with header=false.")
