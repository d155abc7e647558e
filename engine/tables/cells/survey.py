"""What a whole column holds, gathered batch by batch."""

from collections.abc import Iterable, Sequence
from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from engine.errors import quoted
from engine.tables.cells import vectors
from engine.tables.cells.dates import are_yyyymmdd
from engine.tables.cells.parsing import Parsed
from engine.tables.cells.spelling import GAPS, NUMBERS, Kind
from engine.tables.info import ColumnType, Stray
from engine.tables.options import DecimalMark

Lines = NDArray[np.int64] | None
Form = Literal["text", "integers", "float32", "float64"]

_FORMS: dict[object, Form] = {pl.String: "text", pl.Int64: "integers", pl.Float32: "float32", pl.Float64: "float64"}
_MARKED = (Kind.POINT, Kind.COMMA, Kind.POINT_OR_GROUP, Kind.COMMA_OR_GROUP)
_NOT_NUMBERS = (Kind.DATE, Kind.CODE, Kind.BAND, Kind.WORD)
_FEWEST_YYYYMMDD = 3  # fewer could be amounts that happen to look like days
_LARGEST_BANDED = 20  # 0, 1, 2, 3+ is a scale, but <5 among measurements is a stray
_LONGEST_STRAY = 100


class Survey:
    """Counts the kinds of cell in a column, and remembers the first of each."""

    def __init__(self, gaps: int = 0) -> None:
        """`gaps` is how many rows went by before the column first appeared."""
        self.type: ColumnType = "empty"
        self.counts = [gaps] + [0] * (len(Kind) - 1)  # by kind
        self.forms: set[tuple[Form, bool]] = set()  # of each batch, with whether it was spelt
        self._rows = gaps
        self._first: dict[Kind, Stray] = {}
        self._units: dict[str, Stray] = {}
        self._lengths: dict[int, Stray] = {}
        self._yyyymmdd = True
        self._small = True

    def add(self, parsed: Parsed, lines: Lines) -> None:
        def cell(row: int) -> Stray:
            value = parsed.cells[row]
            text = str(value.head(_LONGEST_STRAY).to_list() if isinstance(value, pl.Series) else value)
            line = None if lines is None else int(lines[row])
            return Stray(line=line, row=self._rows + row + 1, value=text.strip()[:_LONGEST_STRAY])

        kinds = parsed.kinds
        counts = {Kind(kinds[0]): len(kinds)} if (kinds == kinds[0]).all() else _count(parsed)
        for kind, count in counts.items():
            self.counts[kind] += count
        for kind in counts.keys() - self._first.keys() - {Kind.PLAIN, *GAPS}:
            self._first[kind] = cell(int((kinds == kind.value).argmax()))
        for unit in parsed.units.keys() - self._units.keys():
            self._units[unit] = cell(parsed.units[unit])
        if "%" in self._units and "" not in self._units and (bare := _first_bare_fraction(parsed)) is not None:
            self._units[""] = cell(bare)
        dtype = parsed.cells.dtype
        if isinstance(dtype, pl.List):
            dtype = dtype.inner  # type: ignore[assignment]
            for length, row in zip(*np.unique(vectors.lengths(parsed.cells), return_index=True), strict=True):
                if length >= 0 and length not in self._lengths and len(self._lengths) < 3:
                    self._lengths[int(length)] = cell(int(row))
        if parsed.cells.null_count() < len(kinds):
            self.forms.add((_FORMS[dtype.base_type()], parsed.spelt))
        if Kind.PLAIN in counts and (self._yyyymmdd or self._small):
            self._note_range(parsed)
        self._rows += len(kinds)
        self.type = self._type()

    def _note_range(self, parsed: Parsed) -> None:
        largest = np.fmax.reduce(parsed.values)
        self._small &= bool(largest <= _LARGEST_BANDED)
        self._yyyymmdd &= bool(1e7 < largest < 1e8) and are_yyyymmdd(parsed.values[~np.isnan(parsed.values)])

    def count(self, kinds: Iterable[Kind]) -> int:
        return sum(map(self.counts.__getitem__, kinds))

    @property
    def width(self) -> int:
        return max([1, *self._lengths])

    def _type(self) -> ColumnType:
        counts = self.counts
        filled = self._rows - self.count(GAPS)
        if not filled:
            return "text" if counts[Kind.PLACEHOLDER] else "empty"
        if self._lengths:
            alike = len(self._lengths) == 1 and 0 not in self._lengths
            return "vector" if alike and self.count([Kind.VECTOR, Kind.INFINITE]) == filled else "text"
        if 2 * counts[Kind.DATE] > filled:
            return "date"
        numbers = self.count([*NUMBERS, Kind.INFINITE])
        labels = self.count([Kind.CODE, Kind.DIGITS])
        if labels > self.count(_MARKED) and 2 * (numbers + counts[Kind.CODE]) > filled:
            return "code"
        if counts[Kind.BAND] > 1 and self._small and counts[Kind.BAND] + counts[Kind.PLAIN] == filled:
            return "text"
        if self._yyyymmdd and counts[Kind.PLAIN] == filled >= _FEWEST_YYYYMMDD:
            return "date"
        return "numeric" if 2 * numbers >= filled else "text"

    @property
    def decimal(self) -> DecimalMark | None:
        """The decimal mark that the column's own cells show."""
        points, commas = self.counts[Kind.POINT], self.counts[Kind.COMMA]
        return None if not points and not commas else "." if points >= commas else ","

    def obstacle(self, name: str, decimal: DecimalMark | None) -> tuple[Stray, str] | None:
        """The first cell that can't be read as a number, and a message about it. `decimal` is None if in doubt."""
        found = [(self._first[kind], why) for kind, why in self._objections(decimal) if kind in self._first]
        if len(self._units) > 1:
            usual, other = _earliest(self._units.values())[:2]
            found.append((other, f"is not in the unit of {quoted(usual.value)}. Convert the column to one unit"))
        if len(self._lengths) > 1:
            usual, other = _earliest(self._lengths.values())[:2]
            found.append((other, f"is not as long as the list in {usual.place}. Give every list the same length"))
        if not found:
            return None
        stray, why = min(found, key=lambda pair: pair[0].row)
        if stray.row == 1 and stray.line and self.type == "numeric" and why.startswith("is not a number."):
            why += ". If that line holds headings or units, remove it or upload with header=true"
        return stray, f"Column {quoted(name)}, {stray.place}: {quoted(stray.value)} {why}."

    def _objections(self, decimal: DecimalMark | None) -> list[tuple[Kind, str]]:
        word = "is not a number. Correct it, upload with null set to it if it means missing, or exclude the column"
        objections = [(kind, word) for kind in _NOT_NUMBERS]
        objections.append((Kind.INFINITE, "is not finite. Correct it, or upload with null set to it"))
        if self.count(_MARKED) or self.counts[Kind.PLAIN] > self.counts[Kind.BOOLEAN]:
            objections.append((Kind.BOOLEAN, word))
        if self.count(NUMBERS) or 0 in self._lengths:
            objections.append((Kind.VECTOR, word))
        if decimal is None:
            either = "has either a decimal mark or a thousands mark. Upload with decimal=. or decimal=, to say which"
            return [*objections, (Kind.POINT_OR_GROUP, either), (Kind.COMMA_OR_GROUP, either)]
        other = f"is not a number when the decimal mark is {decimal!r}. Correct it, or upload with another decimal"
        return [*objections, (Kind.COMMA if decimal == "." else Kind.POINT, other)]


def _first_bare_fraction(parsed: Parsed) -> int | None:
    """Among percentages, a 7 is one too, but 0.07 may mean either that or 0.07%."""
    rows = np.flatnonzero((parsed.values != 0) & (np.abs(parsed.values) < 1))
    bare = rows[~parsed.cells.gather(rows).cast(pl.String).str.contains("%").to_numpy()] if len(rows) else rows
    return int(bare[0]) if len(bare) else None


def _count(parsed: Parsed) -> dict[Kind, int]:
    return {Kind(kind): count for kind, count in enumerate(np.bincount(parsed.kinds).tolist()) if count}


def _earliest(cells: Iterable[Stray]) -> list[Stray]:
    return sorted(cells, key=lambda cell: cell.row)


def decimal_marks(surveys: Sequence[Survey], separator: str | None, typed: bool) -> list[DecimalMark | None]:
    """Each column's decimal mark: what its cells show, else what the other columns show, else the format's custom.

    None where that leaves 1.234 or 1,234 in doubt.
    """
    shown = {survey.decimal for survey in surveys if survey.decimal and survey.type == "numeric"}

    def mark(survey: Survey) -> DecimalMark | None:
        points, commas = survey.counts[Kind.POINT_OR_GROUP], survey.counts[Kind.COMMA_OR_GROUP]
        if typed and points:  # a true 1.234 among text cells must not become 1234
            return None if survey.decimal == "," or (not survey.decimal and (commas or "," in shown)) else "."
        if survey.decimal or not (points or commas):
            return survey.decimal or "."
        if shown:
            return next(iter(shown)) if len(shown) == 1 else None
        if separator == ";" or (commas and (points or separator != ",")):
            return None
        return "."

    return [mark(survey) for survey in surveys]
