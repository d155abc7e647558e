"""What stands between the cells of a text file.

CleverCSV tells the dialect. It knows nothing of single columns of amounts or of aligned columns, which come first.
"""

import re
from collections import Counter
from collections.abc import Sequence

from engine.errors import InvalidInput
from engine.tables.cells.spelling import GAPS, NUMBERS, Kind, spelling
from engine.tables.formats.records import NO_SEPARATOR, WIDE_GAP

_SEPARATORS = frozenset("\t;|,")
_QUOTED = re.compile(r'(?<![^,;|\s])"(?:[^"]|"")*+"(?![^,;|\s])')
# Loose quotes would be taken for a dialect, and units and grouping spaces would hide that a cell is a number.
_DISTRACTIONS = re.compile(r"[^\w\t\n;|,.:/-]")
_FRACTION_DIGITS = re.compile(r"(?<=\d\.\d)\d+")
_WITH_COMMA = re.compile(r"[-+]?[\d.]+,[\d,.]+(?:[eE][-+]?\d+)?")
_LINES = 40
_LATER_LINES = 5
_MARKS = 60  # of a line, that show its dialect
_CELL_LENGTH = 30
_CELLS = 40  # of a line, that show whether it is aligned


def find_separator(head: str) -> str:
    text = _QUOTED.sub("q", head) if '"' in head else head
    lines = [line for line in text.split("\n", 5 * _LINES)[:-1] if line.strip(" ,;|\t")][:_LINES]
    if not lines or _is_one_column_of_numbers(lines):
        return NO_SEPARATOR
    later = lines[len(lines) // 2 :][-_LATER_LINES:]  # the first lines may be titles
    return _alignment(lines, later) or _sniff(lines, later)


def _sniff(lines: Sequence[str], later: Sequence[str]) -> str:
    shown = [*lines[: min(2, len(lines) - len(later))], *later]
    sample = _FRACTION_DIGITS.sub("", _DISTRACTIONS.sub("", "\n".join(map(_beginning, shown))))
    candidates = set(_SEPARATORS.intersection(sample))
    # A cell often holds one comma, so commas give way to a mark that is as widespread and splits the lines evenly.
    with_commas = sum("," in line for line in lines)
    for mark in candidates - {","}:
        count = later[-1].count(mark)
        even = count and all(line.count(mark) == count and line.count(",") <= count + 1 for line in later)
        if even and sum(mark in line for line in lines) >= with_commas:
            candidates.discard(",")
    if len(candidates) < 2 and all(candidates <= set(line) for line in later):  # nothing to choose between
        return candidates.pop() if candidates else NO_SEPARATOR
    import clevercsv  # slow to import, and most files have one candidate

    hidden = dict.fromkeys(map(ord, _SEPARATORS - candidates))
    dialect = clevercsv.Sniffer().sniff(sample.translate(hidden), delimiters=sorted(candidates))
    if dialect is None:
        detail = "More than one character could separate the cells. Upload with separator set to the right one."
        raise InvalidInput("ambiguous_separator", detail)
    return dialect.delimiter or NO_SEPARATOR


def _beginning(line: str) -> str:
    """The first cells of a line, with long ones cut short."""
    pieces = re.split(r"([\t;|,])", line, maxsplit=_MARKS)[: 2 * _MARKS - 1]
    return "".join(piece[:_CELL_LENGTH] for piece in pieces)


def _is_number(cell: str) -> bool:
    return spelling(cell).kind in NUMBERS


def _is_one_column_of_numbers(lines: Sequence[str]) -> bool:
    """A lone heading over cells like 1,5 or 1 234, whose commas and spaces separate nothing."""
    heading, *cells = lines
    if not cells or not _SEPARATORS.isdisjoint(heading) or heading.startswith(("#", "`")) or _is_number(heading):
        return False
    if " " in heading.strip() and all(len(cell.split()) == len(heading.split()) and "," not in cell for cell in cells):
        return False
    divisible = (cell for cell in cells if " " in cell.strip() or not _SEPARATORS.isdisjoint(cell))
    return all(spelling(cell).kind in (*NUMBERS, *GAPS) for cell in divisible)


def _alignment(lines: Sequence[str], later: Sequence[str]) -> str | None:
    """Spaces make columns if they split the later lines evenly, into cells of which some are numbers."""
    if len({len(line.split()) for line in later}) == 1 < len({line.count("\t") for line in later}):
        later = [line.replace("\t", " ") for line in later]  # tabs and spaces, mixed at will
    if not all(" " in line.strip() for line in later[:-1] or later) or spelling(later[-1]).kind is Kind.DATE:
        return None
    cells = [cell for line in later for cell in re.split(" +\t*", line.strip(), maxsplit=_CELLS)[:_CELLS]]
    marked = [cell for cell in cells if not _SEPARATORS.isdisjoint(cell)]
    if 2 * sum(map(_is_number, cells)) < len(later) or not all(map(_WITH_COMMA.fullmatch, marked)):
        return None
    by_one, by_two = ([len(re.split(gap, line.strip())) for line in lines] for gap in (r"\s+", r"\s\s+"))
    # 12,5 Main St is two cells of a CSV, unless a header without commas, wide gaps or more such numbers say otherwise.
    first = next((at for at, line in enumerate(lines) if "," in line), 0)
    plain_header = (
        first > 0 and by_one[first - 1] == by_one[first] and any(map(_WITH_COMMA.fullmatch, lines[first].split()))
    )
    if marked and not (plain_header or by_two[-1] > 1 or len(marked) > len(later)):
        return None
    # Under a heading of one word, 12 kg and 36 months are single cells.
    if by_one[0] == 1 < len(lines) and any(map(_is_number, lines[1].split())) and not all(map(_is_number, cells)):
        return None
    for gap, widths in sorted([(" ", by_one), (WIDE_GAP, by_two)], key=lambda pair: -pair[1].count(pair[1][-1])):
        width, count = Counter(widths[-len(later) :]).most_common(1)[0]
        if width > 1 and 4 * count >= 3 * len(later):
            return gap
    return None
