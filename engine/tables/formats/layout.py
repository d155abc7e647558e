"""Finding the table among the first rows of a text file or a sheet: titles, the header, a row of units."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

from engine.tables.cells.spelling import GAPS, NUMBERS, Kind, spelling
from engine.tables.formats.source import no_rows

HEAD_ROWS = 40  # that the layout is told from
_BODY_ROWS = 8  # at the end of those, that show what the columns hold
_JUDGED_COLUMNS = 40
_VALUES = (*NUMBERS, Kind.DATE, Kind.INFINITE, Kind.BOOLEAN)
_RULE = re.compile(r"[-=:+| ]*[-=]{3}[-=:+| ]*")
_UNIT = re.compile(
    r"[(\[].*[)\]]|[$€£¥%°].{0,3}|k[$€£]|[kmcµμn]?(?:g|m|l|s|w|wh|pa|hz|v)[23²³]?(?:/\w{1,3})?|h|min|lbs?|ft|in|"
    r"usd|eur|gbp|pp[mb]|pcs|units?|count|years?|yrs?|months?|days?|hours?|points?|percent",
    re.IGNORECASE,
)


class Row(NamedTuple):
    line: int  # from 1
    cells: list[str]  # trimmed
    lines: int = 1  # more if a quoted cell of a text file holds line breaks

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")

    @property
    def extent(self) -> int:
        """The cells up to the last filled one."""
        return next((n for n in range(len(self.cells), 0, -1) if self.cells[n - 1]), 0)


class Layout(NamedTuple):
    headings: list[str]  # one for each column, "" where there is none
    header: bool
    first_line: int  # of the data
    skipped: list[int]


def find_layout(all_rows: Iterable[Row], header: bool | None, expected: Sequence[str]) -> Layout:
    """`all_rows` includes the empty ones. `expected` are names that the header probably holds."""
    rows = list(islice((row for row in all_rows if any(row.cells)), HEAD_ROWS))
    if not rows:
        raise no_rows()
    body = _Body(rows)
    known = set(expected)
    named = next((index for index, row in enumerate(rows) if _names_any(row, known)), None)
    if named is None and len(rows) > 1 and known and known <= set(rows[0].cells):
        named = 0
    start = body.start(rows, header) if named is None or header is False else named
    if header is None:
        header = named is not None or body.is_header(rows[start], rows[start + 1 :], usually=not expected)
    skipped = [row.line for row in rows[:start]]
    if not header:
        return Layout([""] * body.width, False, rows[start].line, skipped)

    heading, below = rows[start], rows[start + 1 :]
    last = heading
    while len(below) > 1 and body.is_annotation(below[0]):
        last = below.pop(0)
        skipped.append(last.line)
    return Layout(_headings(heading, below, body.width), True, last.line + last.lines, skipped)


def _names_any(row: Row, names: set[str]) -> bool:
    found = names.intersection(row.cells)
    return 2 * len(found) >= min(len(names), len(row.cells) + 1) > 0 and not all(map(_is_value, found))


def _headings(heading: Row, below: Sequence[Row], width: int) -> list[str]:
    names = [*heading.cells]
    if len(names) == width - 1 and [row.cells[0] for row in below] == [str(n + 1) for n in range(len(below))]:
        return ["", *names]  # R writes no heading for its row numbers
    if names[0].startswith("# "):
        names[0] = names[0][2:]  # NumPy writes its header as a comment
    elif names[0] == "#" and len(names) == width + 1:
        del names[0]
    if len(names) < width and all(row.extent <= len(names) for row in below):
        names += [""] * (width - len(names))
    return names


def _is_comment(row: Row) -> bool:
    return row.cells[0].startswith(("# ", "##"))


def _is_year(cell: str) -> bool:
    return cell.isdigit() and 1900 <= spelling(cell).value <= 2100


def _count_up(cells: Sequence[str]) -> bool:
    return all(spelling(a).value + 1 == spelling(b).value and b.isdigit() for a, b in pairwise(cells))


def _kind(cell: str) -> Kind:
    return spelling(cell).kind


def _is_value(cell: str) -> bool:
    return _kind(cell) in _VALUES or (cell.startswith("[") and _kind(cell[1:20].split(",")[0]) in NUMBERS)


class _Body:
    """What the data rows look like, judged by the last of the first rows."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self._rows = len(rows)
        later = rows[len(rows) // 2 :]
        self.width = max(Counter(len(row.cells) for row in later).items(), key=lambda pair: pair[::-1])[0]
        sample = [row.cells for row in later if len(row.cells) == self.width][-_BODY_ROWS:]
        columns = list(zip(*sample, strict=True))
        self.used = sum(map(any, columns))
        self._values: dict[int, list[str]] = {}  # of the columns that mostly hold numbers or dates
        for position, column in enumerate(columns[:_JUDGED_COLUMNS]):
            filled = [cell for cell in column if _kind(cell) not in GAPS]
            values = [cell for cell in filled if _is_value(cell)]
            if values and 2 * len(values) >= len(filled):
                self._values[position] = values

    def _over_values(self, row: Row) -> tuple[list[str], dict[int, str]]:
        """A row's words, and its values by position, in the columns of values."""
        cells = {at: row.cells[at] for at in self._values if at < len(row.cells) and _kind(row.cells[at]) not in GAPS}
        values = {at: cell for at, cell in cells.items() if _is_value(cell)}
        return [cell for at, cell in cells.items() if at not in values], values

    def start(self, rows: Sequence[Row], header: bool | None) -> int:
        """The position of the table's first row, below any titles, export details and group names."""
        start = next((index for index, row in enumerate(rows) if not self._is_title(row)), 0)
        while start + 2 < len(rows) and _is_comment(rows[start]) and self._follows_comment(rows[start + 1]):
            start += 1
        if header is False:
            return start
        for index in range(start + 1, len(rows) - 1):
            row, above = rows[index], rows[start:index]
            if not self._is_all_names(row):
                if all(self._is_detail(earlier) for earlier in rows[start : index + 1]):
                    continue
                break
            apart = row.line > above[-1].line + 1 and rows[index + 1].line == row.line + 1
            fuller = all(len(set(row.cells) - {""}) > len(set(earlier.cells) - {""}) for earlier in above)
            fuller = fuller and not self.is_annotation(row)
            several = len(self._values) > 1
            if (fuller and (several or above[-1].filled < row.filled - 1)) or (apart and self._all_details(above)):
                return index
        return self._reconsider_titles(rows, start)

    def _reconsider_titles(self, rows: Sequence[Row], start: int) -> int:
        """Without names to end them, the rows that seemed titles may be sparse data, or a header with gaps."""
        while start and not self._is_all_names(rows[start]):
            above = rows[start - 1]
            if above.filled > 1 and len(above.cells) == self.width and not any(map(_is_value, above.cells)):
                return start - (above.line + above.lines == rows[start].line)
            if not self._could_be_data(above):
                break
            start -= 1
        return start

    def _is_title(self, row: Row) -> bool:
        first = next(cell for cell in row.cells if cell)
        if first.startswith("```") or _RULE.fullmatch(first):
            return True
        if first.startswith("#") and len(row.cells) < self.width and _kind(first) not in GAPS:
            return True
        if self.used == 1:
            return False
        if self._is_shape(row):
            return True
        if row.filled == 1:
            return not (self.used == 2 == len(row.cells) and not row.cells[0])  # pandas leaves its index unnamed
        return len(row.cells) >= self.width and 2 * row.filled <= self.used and row.extent < self.used

    def _is_shape(self, row: Row) -> bool:
        """The numbers of rows and of columns, as matrix files begin."""
        if not (len(row.cells) == 2 < self.width and row.cells[0].isdigit()):
            return False
        return row.cells[1] in (str(self.width), str(self.width - 1)) and spelling(row.cells[0]).value >= self._rows - 1

    def _follows_comment(self, row: Row) -> bool:
        """Whether this row shows the comment above it to be no header."""
        return _is_comment(row) or self._is_title(row) or self._is_all_names(row)

    def _is_detail(self, row: Row) -> bool:
        """Like `Exported on, 2024-01-31`."""
        short = row.filled < self.used or self.used <= 2
        return short and not _is_value(row.cells[0])

    def _all_details(self, rows: Sequence[Row]) -> bool:
        if not all(map(self._is_detail, rows)):
            return False
        return self.used != 2 or len(self._values) > 1 or all(row.cells[0].endswith(":") for row in rows)

    def _is_all_names(self, row: Row) -> bool:
        words, values = self._over_values(row)
        if not self._values:
            return row.filled >= self.used and len(row.cells) >= self.width
        return not values and len(words) >= max(1, len(self._values) - 1)

    def _could_be_data(self, row: Row) -> bool:
        if len(row.cells) != self.width:
            return not self._is_shape(row) and all(map(_is_value, " ".join(row.cells).split()))
        words, values = self._over_values(row)
        return not words and (bool(values) or 0 not in self._values)

    def is_header(self, row: Row, below: Sequence[Row], usually: bool) -> bool:
        """`usually` settles a table of words alone."""
        words, values = self._over_values(row)
        if not self._values:
            if any(cell and cell == other for r in below for cell, other in zip(row.cells, r.cells, strict=False)):
                return False
            return usually and not any(map(_is_value, row.cells))
        if not below:
            return False
        if not values:
            return bool(words) or (usually and all(_kind(cell) not in GAPS for cell in row.cells))
        return len(words) > len(values) or self._are_labels(row, below[0])

    def _are_labels(self, row: Row, next_row: Row) -> bool:
        """Whether the row's values are years, dates or a rising series that head columns of other numbers."""
        words, values = self._over_values(row)
        cells, under = list(values.values()), [cell for at in values for cell in self._values[at]]
        if all(_kind(cell) is Kind.DATE for cell in cells):
            return not any(_kind(cell) is Kind.DATE for cell in under)
        numbers = [spelling(cell).value for cell in cells]
        if not all(map(str.isdigit, cells)) or any(a >= b for a, b in pairwise(numbers)):
            return False
        if all(map(_is_year, cells)):
            return len(cells) + len(words) > 1 and 2 * sum(map(_is_year, under)) < len(under)
        over_fractions = not any(map(str.isdigit, under))
        if len(cells) > 1 and numbers[0] <= bool(words) and _count_up(cells):  # as pandas names its columns
            unlike_next = not _count_up(list(self._over_values(next_row)[1].values()))
            return unlike_next and (over_fractions or bool(words) or len(cells) > 4)
        return over_fractions and 2 < len(cells) < row.filled and len(under) >= 4 * len(cells)

    def is_annotation(self, row: Row) -> bool:
        """A rule or a row of units, as found right under a header."""
        if all(_RULE.fullmatch(cell) or (cell == "-" and self.used > 1) for cell in row.cells if cell):
            return True
        words, values = self._over_values(row)
        units = sum(bool(_UNIT.fullmatch(word)) for word in words)
        others = [cell for at, cell in enumerate(row.cells[:_JUDGED_COLUMNS]) if at not in self._values and cell]
        bare = all(_kind(cell) in GAPS or _UNIT.fullmatch(cell) for cell in others)
        return not values and 2 * units >= len(words) > 0 and (bare or units > 1)
