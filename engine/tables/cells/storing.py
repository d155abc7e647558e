"""How a surveyed column is laid out in Arrow arrays."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa

from engine.arrays import Floats
from engine.tables.cells import vectors
from engine.tables.cells.parsing import Parsed
from engine.tables.cells.spelling import NUMBERS, Kind, spelling
from engine.tables.cells.survey import Form, Survey
from engine.tables.options import DecimalMark


class Plan(NamedTuple):
    form: Form
    decimal: DecimalMark = "."
    spelt: bool = False
    with_numbers: bool = False  # text cells are followed by an array of their values
    width: int | None = None  # of a vector


class Nulls:
    """The caller's own spellings of a missing cell."""

    def __init__(self, spellings: Sequence[str]) -> None:
        self._texts = [text.strip() for text in spellings]
        self._cells = [cell for cell in map(spelling, spellings) if cell.kind in NUMBERS]
        self._infinite = any(spelling(text).kind is Kind.INFINITE for text in spellings)

    def blank_text(self, cells: pl.Series) -> pl.Series:
        if not self._texts or cells.dtype != pl.String:
            return cells
        return cells.set(cells.str.strip_chars().is_in(self._texts).fill_null(False), None)

    def blank_values(self, parsed: Parsed, kinds: Sequence[Kind], decimal: DecimalMark = ".") -> None:
        """Make gaps of the cells of these kinds that equal one of the numbers."""
        if not self._cells and not self._infinite:
            return
        wanted = [cell.under(decimal) for cell in self._cells]
        with np.errstate(over="ignore"):
            targets = np.array(wanted + [np.inf, -np.inf] * self._infinite, parsed.values.dtype)
        found = np.isin(parsed.values, targets) & np.isin(parsed.kinds, kinds)
        if found.any():
            parsed.kinds[found] = Kind.MISSING
            parsed.values = np.where(found, np.nan, parsed.values)
            parsed.cells = parsed.cells.set(pl.Series(found), None)


def plan_for(survey: Survey, decimal: DecimalMark) -> Plan:
    forms = {form for form, _ in survey.forms}
    if survey.type == "vector":
        return Plan("float32" if forms == {"float32"} else "float64", width=survey.width)
    if not survey.counts[Kind.VECTOR] and "text" not in forms:
        if len(survey.forms) == 1:
            form, spelt = next(iter(survey.forms))
            return Plan(form, spelt=spelt)
        if forms and not survey.counts[Kind.DIGITS] and not any(spelt for _, spelt in survey.forms):
            return Plan("float64")
    words = survey.count([Kind.WORD, Kind.DATE, Kind.CODE, Kind.BAND, Kind.VECTOR])
    return Plan("text", decimal, with_numbers=words <= survey.count(NUMBERS))


def to_arrays(parsed: Parsed, plan: Plan, nulls: Nulls) -> list[pa.Array]:
    dtype = np.float32 if plan.form == "float32" else np.float64
    if plan.width is not None:
        lists = parsed.cells if parsed.cells.dtype == pl.List else parsed.cells.clear(len(parsed.cells))
        return [pa.FixedSizeListArray.from_arrays(_floats(vectors.to_matrix(lists, plan.width, dtype)), plan.width)]
    if plan.form == "integers":
        return [parsed.cells.cast(pl.Int64).to_arrow()]
    if plan.form != "text":
        return [_floats(parsed.values.astype(dtype, copy=False))]
    parsed.values = parsed.under(plan.decimal)
    nulls.blank_values(parsed, [Kind.POINT_OR_GROUP, Kind.COMMA_OR_GROUP], plan.decimal)
    cells = vectors.to_text(parsed.cells) if parsed.cells.dtype == pl.List else parsed.cells.cast(pl.String)
    text = cells.to_arrow(compat_level=pl.CompatLevel.oldest())
    return [text, _floats(parsed.values.astype(dtype, copy=False))] if plan.with_numbers else [text]


def _floats(values: Floats) -> pa.Array:
    buffer = pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.float32() if values.itemsize == 4 else pa.float64(), values.size, [None, buffer])
