"""Rows that sum up or annotate a table, and would be clustered as if they were data."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from engine.tables.cells.parsing import parse
from engine.tables.cells.spelling import GAPS, NUMBERS, Kind, spelling

MOST_FOOTER_ROWS = 10

_COLUMNS = 50  # that a row is judged by
_ROUNDING = 1e-3  # between a total and the sum of the rounded figures that are shown
_MEAN_ROUNDING = 1e-2
_NEVER_DATA = ("```", "\x1a")  # a code fence, and the end-of-file mark of DOS
_TOTAL_WORDS = "(?:sub-?)?totals?|totale|totaal|sum|summe|zwischensumme|suma|gesamt|gesamtergebnis|合计|合計|итого"
_TOTAL = re.compile(rf"(?:grand |overall )?(?:{_TOTAL_WORDS})(?: général| ?\(.*\))?:?", re.IGNORECASE)
_MEAN = re.compile(r"(?:average|avg|mean|mittelwert):?", re.IGNORECASE)
_STATISTIC = re.compile(rf"{_MEAN.pattern}|(?:median|min|max|count):?", re.IGNORECASE)


def reads_as_note(text: str) -> bool:
    """Whether a lone cell under the table is a remark, rather than the start of a row that was cut short."""
    return text.startswith((*_NEVER_DATA, "# ", "(", "*", "--", "+-", "==")) or ": " in text or text.count(" ") > 1


def end_of_data(columns: Sequence[pl.Series], lines: NDArray[np.int64], whole: bool) -> int:
    """How many rows come before the footer. `whole` says that these are all the table's rows."""
    end = len(lines)
    for top in range(end - 1, max(end - MOST_FOOTER_ROWS, 1), -1):
        row = [_text(cells[top]) for cells in columns[:_COLUMNS]]
        filled = [cell for cell in row if cell]
        note = len(filled) == 1 and reads_as_note(filled[0])
        apart = lines[top] > lines[top - 1] + 1 and lines[1] == lines[0] + 1
        mean = whole and filled and _MEAN.fullmatch(filled[0]) and _is_mean(columns, top)
        remark = (note and apart) or row[0].startswith(_NEVER_DATA)
        if mean or remark or (len(row) > 1 and _is_total(columns, top, row, whole)):
            end = top
        elif not note and not (filled and _STATISTIC.fullmatch(filled[0])):
            break
    return end


def _is_total(columns: Sequence[pl.Series], top: int, row: Sequence[str], whole: bool) -> bool:
    """A last row that holds the sums of the columns, or is labelled a total and is unlike the others."""
    words = [cell for cell in row if spelling(cell).kind not in (*NUMBERS, *GAPS)]
    labelled = bool(words) and bool(_TOTAL.fullmatch(words[0]))
    if not labelled and (words or row[0] or not whole or top < 3):
        return False
    figures = _figures([cells.head(top + 1) for cells in columns], top)
    if not labelled:
        return bool(figures.size) and bool(_sums(figures[top], figures[:top], 1e-9).all())
    labels = columns[row.index(words[0])].head(top)
    if labels.eq_missing(words[0]).any():
        return False
    among_numbers = spelling(_text(labels[-1])).kind in NUMBERS
    return among_numbers or not whole or "" in row or bool(_sums(figures[top], figures[:top], _ROUNDING).any())


def _is_mean(columns: Sequence[pl.Series], top: int) -> bool:
    """Whether most of a row's figures are the means of those above it."""
    figures = _figures([cells.head(top + 1) for cells in columns], top)
    proof = _sums(figures[top] * np.isfinite(figures[:top]).sum(axis=0), figures[:top], _MEAN_ROUNDING)
    return bool(proof.any() and 2 * proof.sum() >= len(proof))


def inner_totals(columns: Sequence[pl.Series]) -> list[int]:
    """The rows that say they are totals and prove it: each sums its group, or all the other rows."""
    if len(columns) < 2 or columns[0].dtype != pl.String or spelling(_text(columns[0].max())).kind in NUMBERS:
        return []
    labelled = np.flatnonzero(columns[0].str.contains(rf"(?i)\b(?:{_TOTAL_WORDS})\b").fill_null(False).to_numpy())
    if not 0 < 2 * len(labelled) < len(columns[0]):
        return []
    figures = _figures(columns, int(labelled[0]))
    everything = np.nansum(np.delete(figures, labelled, axis=0), axis=0, keepdims=True)
    totals = []
    for above, row in zip([-1, *labelled.tolist()], labelled.tolist(), strict=False):
        proof = _sums(figures[row], figures[above + 1 : row], _ROUNDING) | _sums(figures[row], everything, _ROUNDING)
        if proof.any() and 2 * proof.sum() >= len(proof):
            totals.append(row)
    return totals


def _figures(columns: Sequence[pl.Series], row: int) -> NDArray[np.float64]:
    """(rows, n) from the columns in which that row has a number."""
    chosen = [cells for cells in columns[:_COLUMNS] if spelling(_text(cells[row])).kind in NUMBERS]
    parsed = [parse(cells, drop_text=False) for cells in chosen]
    values = [cells.under("," if Kind.COMMA in cells.kinds else ".") for cells in parsed]
    return np.array(values, np.float64).reshape(len(chosen), len(columns[0])).T


def _sums(totals: NDArray[np.float64], parts: NDArray[np.float64], tolerance: float) -> NDArray[np.bool_]:
    with np.errstate(all="ignore"):
        matches: NDArray[np.bool_] = np.isclose(totals, np.nansum(parts, axis=0), rtol=tolerance) & (totals != 0)
    return matches


def _text(cell: object) -> str:
    return "" if cell is None else str(cell).strip()
