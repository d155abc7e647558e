"""Typed values, from Arrow or from JSON, as the few types that a batch may hold."""

import json
from collections.abc import Sequence
from itertools import chain
from types import NoneType
from typing import Any

import polars as pl

_NUMBER_TYPES = {int, float, NoneType}


def from_series(cells: pl.Series) -> pl.Series:
    dtype = cells.dtype
    if isinstance(dtype, pl.BaseExtension):
        return from_series(cells.ext.storage())
    if dtype.is_float():
        return cells if dtype == pl.Float64 else cells.cast(pl.Float32)
    if dtype.is_integer() or (isinstance(dtype, pl.Decimal) and not dtype.scale):
        integers = cells.cast(pl.Int64, strict=False)
        return integers if integers.null_count() == cells.null_count() else cells.cast(pl.String)
    if isinstance(dtype, pl.Decimal):
        return cells.cast(pl.String).cast(pl.Float64)
    if isinstance(dtype, pl.Duration):
        return cells.dt.total_seconds(fractional=True)
    if isinstance(dtype, pl.List | pl.Array) and dtype.inner.is_numeric():
        return cells.cast(pl.List(pl.Float32 if dtype.inner in (pl.Float16, pl.Float32) else pl.Float64))
    if dtype.is_nested():
        return pl.Series([None if value is None else _text(value) for value in cells.to_list()], dtype=pl.String)
    if dtype == pl.Binary:
        try:
            return cells.cast(pl.String)
        except pl.exceptions.PolarsError:
            return cells.bin.encode("hex")
    return cells.cast(pl.String)


def from_values(values: Sequence[Any]) -> pl.Series:
    """One column of decoded JSON. Whatever isn't all numbers or all lists of numbers becomes text."""
    types = set(map(type, values)) - {NoneType}
    try:
        if types <= {str}:
            return pl.Series(values, dtype=pl.String)
        if types == {int}:
            return pl.Series(values, dtype=pl.Int64)
        if types <= _NUMBER_TYPES:
            return pl.Series(values, dtype=pl.Float64)
        if types == {list} and set(map(type, chain.from_iterable(filter(None, values)))) <= _NUMBER_TYPES:
            return _from_lists(values)
    except (OverflowError, TypeError, UnicodeError):  # an integer past 64 bits, or half a surrogate pair
        pass
    return pl.Series([None if value is None else _text(value) for value in values], dtype=pl.String)


def _from_lists(values: Sequence[list[float | None] | None]) -> pl.Series:
    items = pl.Series(list(chain.from_iterable(filter(None, values))), dtype=pl.Float64)
    if len(lengths := {None if value is None else len(value) for value in values}) == 1 and (width := lengths.pop()):
        return items.reshape((len(values), width)).cast(pl.List(pl.Float64))
    floats = [value and [None if item is None else float(item) for item in value] for value in values]
    return pl.Series(floats, dtype=pl.List(pl.Float64))


def _text(value: object) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
    return text.encode(errors="backslashreplace").decode()
