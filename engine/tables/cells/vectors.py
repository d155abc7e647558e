"""Columns whose cells are lists of numbers: embeddings."""

import re

import numpy as np
import polars as pl
from numpy.typing import NDArray

from engine.arrays import Floats
from engine.tables.cells.spelling import GAPS, spelling

_STARTS_A_LIST = re.compile(r"\s*[\[{]\s*[-+]?\.?\d")


def from_text(text: pl.Series) -> pl.Series | None:
    """Lists as a CSV holds them: `[1, 2]`, NumPy's `[1. 2.]` or PostgreSQL's `{1,2}`. None unless all cells are."""
    early = (text if text[0] else text.drop_nulls()).head(8).to_list()
    if not any(cell and _STARTS_A_LIST.match(cell) for cell in early):
        return None
    others = ~text.str.contains(r"^\s*(?:\[[^\[\]]*\]|\{[^{}]*\})\s*$").fill_null(True)
    if any(spelling(cell).kind not in GAPS for cell in text.filter(others).unique()):
        return None
    items = text.set(others, None).str.replace_all("null|None", "NaN").str.extract_all(r"[^\s,\[\]{}]+")
    try:
        return items.cast(pl.List(pl.Float64))
    except pl.exceptions.InvalidOperationError:
        return None


def to_text(lists: pl.Series) -> pl.Series:
    return "[" + lists.cast(pl.List(pl.String)).list.join(", ") + "]"


def lengths(lists: pl.Series) -> NDArray[np.int64]:
    """(rows,), -1 for a null."""
    return lists.list.len().cast(pl.Int64).fill_null(-1).to_numpy()


def has_infinity(lists: pl.Series) -> NDArray[np.bool_]:
    sizes = np.maximum(lengths(lists), 0)
    found = np.zeros(len(lists), np.bool_)
    found[np.searchsorted(sizes.cumsum(), np.flatnonzero(np.isinf(_items(lists))), side="right")] = True
    return found


def to_matrix(lists: pl.Series, width: int, dtype: type[np.floating]) -> Floats:
    """(rows, width) from lists that all have that length, with a row of NaN for a null."""
    if lists.null_count() == len(lists):
        return np.full((len(lists), width), np.nan, dtype)
    present = _items(lists).astype(dtype, copy=False).reshape(-1, width)
    if not lists.has_nulls():
        return present
    matrix = np.full((len(lists), width), np.nan, dtype)
    matrix[lists.is_not_null().to_numpy()] = present
    return matrix


def _items(lists: pl.Series) -> Floats:
    return lists.explode(empty_as_null=False, keep_nulls=False).to_numpy()
