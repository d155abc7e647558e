"""What stands between the cells of a text file."""

import re
from collections import Counter
from collections.abc import Sequence

import clevercsv

from engine.tables.cells.spelling import GAPS, NUMBERS, Kind, spelling
from engine.tables.formats.records import NO_SEPARATOR, WIDE_GAP

_SEPARATORS = "\t;|,"
_QUOTED = re.compile(r'(?:(?<=[,;|\s])|^)"(?:[^"]|"")*+"(?=[,;|\s]|$)')
_SAMPLE_LINES = 12
_SAMPLE_CHARACTERS = 300


def find_separator(head: str) -> str:
    lines = [line for line in _QUOTED.sub("q", head).split("\n")[:60] if line.strip()]
    if _is_one_column_of_numbers(lines):
        return NO_SEPARATOR
    common = [
        mark
        for mark in _SEPARATORS
        if 2 * sum(mark in line for line in lines[len(lines) // 3 :]) > len(lines) - len(lines) // 3
    ]
    if len(common) > 1:
        sample = "\n".join(lines[:_SAMPLE_LINES]).replace('"', "").replace("'", "")
        dialect = clevercsv.Sniffer().sniff(sample, delimiters=common)
        return str(dialect.delimiter) if dialect and dialect.delimiter else common[0]
    return common[0] if common else _alignment(lines)


def _is_one_column_of_numbers(lines: Sequence[str]) -> bool:
    """A lone heading over cells like 1,5 or 1 234, whose commas and spaces separate nothing."""
    if len(lines) < 2 or any(mark in lines[0] for mark in _SEPARATORS) or spelling(lines[0].split()[0]).kind in NUMBERS:
        return False
    if len(lines[0].split()) == len(lines[1].split()) > 1:
        return False
    return all(spelling(line).kind in (*NUMBERS, *GAPS) for line in lines[1:])


def _alignment(lines: Sequence[str]) -> str:
    """Spaces make columns if they split the later lines evenly, and some of the pieces are numbers."""
    later = [line.strip() for line in lines[len(lines) // 2 :]]
    for separator, gap in (WIDE_GAP, r"\s{2,}"), (" ", r"\s+"):
        rows = [re.split(gap, line) for line in later]
        width, count = Counter(map(len, rows)).most_common(1)[0] if rows else (0, 0)
        even = width > 1 and 4 * count >= 3 * len(rows)
        numbers = sum(spelling(cell).kind in NUMBERS for row in rows for cell in row[:20])
        if not even or numbers < len(rows) / 2 or spelling(later[-1]).kind is Kind.DATE:
            continue
        if separator == " " or len({len(line.split()) for line in lines}) > 1:
            if all(len(row) == width or len(row) == 1 for row in rows) or separator == " ":
                return separator
    return NO_SEPARATOR
