"""What stands between the cells of a text file."""

import re
from collections import Counter
from collections.abc import Sequence

import clevercsv

from engine.errors import InvalidInput
from engine.tables.cells.spelling import GAPS, NUMBERS, Kind, spelling
from engine.tables.formats.records import NO_SEPARATOR, WIDE_GAP

_SEPARATORS = frozenset("\t;|,")
_QUOTED = re.compile(r'(?<![^,;|\s])"(?:[^"]|"")*+"(?![^,;|\s])')
_LINES = 40


def find_separator(head: str) -> str:
    text = _QUOTED.sub("q", head) if '"' in head else head
    lines = [line for line in text.split("\n", 5 * _LINES)[:-1] if line.strip(" ,;|\t")][:_LINES]
    if _is_one_column_of_numbers(lines):
        return NO_SEPARATOR
    if gap := _alignment(lines):
        return gap
    # The first lines may be titles, so later ones are shown too. Loose quotes would only be taken for a dialect.
    sample = re.sub(r"""["'~\\]""", "", "\n".join([*lines[:2], *lines[2:][-5:]]))
    if _SEPARATORS.isdisjoint(sample):
        return NO_SEPARATOR
    dialect = clevercsv.Sniffer().sniff(sample, delimiters=sorted(_SEPARATORS))
    if dialect is None:
        detail = "More than one character could separate the cells. Upload with separator set to the right one."
        raise InvalidInput("ambiguous_separator", detail)
    return dialect.delimiter or NO_SEPARATOR


def _is_number(cell: str) -> bool:
    return spelling(cell).kind in NUMBERS


def _is_one_column_of_numbers(lines: Sequence[str]) -> bool:
    """A lone heading over cells like 1,5 or 1 234, whose commas and spaces separate nothing."""
    if len(lines) < 2 or not _SEPARATORS.isdisjoint(lines[0]) or lines[0].startswith(("#", "`")):
        return False
    if len(lines[0].split()) == len(lines[1].split()) > 1 or _is_number(lines[0]):
        return False
    kinds = [spelling(line).kind for line in lines[1:] if not _SEPARATORS.isdisjoint(line) or " " in line.strip()]
    return all(kind in (*NUMBERS, *GAPS) for kind in kinds)


def _alignment(lines: Sequence[str]) -> str | None:
    """Spaces make columns if they split the later lines evenly, into cells of which some are numbers."""
    later = [line.strip() for line in lines[len(lines) // 2 :]][-8:]
    if not later or not all(" " in line for line in later[:-1] or later) or spelling(later[-1]).kind is Kind.DATE:
        return None
    cells = [cell for line in later for cell in line.replace(" \t", " ").split(" ", 40)[:40] if cell]
    if not all(_SEPARATORS.isdisjoint(cell) or _is_number(cell) for cell in cells):
        return None
    if 2 * sum(map(_is_number, cells)) < len(later):
        return None
    by_one, by_two = ([len(re.split(gap, line.strip())) for line in lines] for gap in (r"\s+", r"\s\s+"))
    for gap, widths in sorted([(" ", by_one), (WIDE_GAP, by_two)], key=lambda pair: -pair[1].count(pair[1][-1])):
        width, count = Counter(widths[-len(later) :]).most_common(1)[0]
        # Under a heading of one word, 12 kg and 36 months are single cells.
        if width > 1 and 4 * count >= 3 * len(later) and not (widths[0] == 1 and _has_no_header(later, lines)):
            return gap
    return None


def _has_no_header(later: Sequence[str], lines: Sequence[str]) -> bool:
    """Whether the second line is already data, though not of numbers alone."""
    return any(map(_is_number, lines[1].split())) and not all(map(_is_number, later[-1].split()))
