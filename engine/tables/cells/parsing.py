"""One batch of one column, with the kind and the value of every cell."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

from engine.tables.cells import vectors
from engine.tables.cells.spelling import GAPS, MOST_DIGITS, NUMBERS, Kind, Spelling, spelling
from engine.tables.table import Floats

Kinds = NDArray[np.uint8]

_PEEK = 16  # cells that choose the quick way to read a column
_RESPELT = 500  # cells of each batch that must survive a round trip for the text of fractions to be dropped
_MANY_SHAPES = 2000
_SHAPE = bytes.maketrans(b"23456789", b"11111111")


@dataclass
class Parsed:
    cells: pl.Series  # String, Int64, Float32, Float64, or a List of floats
    kinds: Kinds  # (rows,)
    values: Floats  # (rows,), NaN where the cell is no number
    spelt: bool = False  # the cells came as text, which casting them to String gives back
    units: dict[str, int] = field(default_factory=dict)  # currency or percent sign -> the first row that has it


def parse(cells: pl.Series, drop_text: bool) -> Parsed:
    """With `drop_text`, fractions that are written in their shortest form keep only their values."""
    if cells.dtype == pl.String:
        lists = vectors.from_text(cells)
        if lists is None:
            return _parse_text(cells, drop_text)
        cells = lists
    if cells.dtype == pl.List:
        return Parsed(cells, _kinds_of_vectors(cells), np.full(len(cells), np.nan))
    values = cells.to_numpy()
    kinds = np.full(len(values), Kind.PLAIN, np.uint8)
    if cells.dtype == pl.Int64:
        values = values.astype(np.float64, copy=False)
        kinds[np.abs(values) >= 10**MOST_DIGITS] = Kind.DIGITS
    if not np.isfinite(values).all():
        kinds[np.isnan(values)] = Kind.MISSING
        kinds[np.isinf(values)] = Kind.INFINITE
    return Parsed(cells, kinds, values)


def _kinds_of_vectors(cells: pl.Series) -> Kinds:
    kinds = np.where(cells.is_null().to_numpy(), Kind.MISSING, Kind.VECTOR).astype(np.uint8)
    kinds[vectors.has_infinity(cells)] = Kind.INFINITE
    return kinds


def _parse_text(text: pl.Series, drop_text: bool) -> Parsed:
    """Cast the cells that are in the column's usual notation, and spell out the rest."""
    first = _first_number(text)
    if first is None:
        return _spell_out(text)
    sample, kind = first
    trimmed = text if sample == sample.strip() else text.str.strip_chars()
    if kind is Kind.PLAIN:
        numbers = trimmed.cast(pl.Int64, strict=False)
        numbers = _where(numbers, numbers.cast(pl.String) == trimmed)  # 007 is not 7
    elif kind is Kind.COMMA:
        swapped = trimmed.str.replace(".", "_", literal=True).str.replace(",", ".", literal=True)
        numbers = swapped.cast(pl.Float64, strict=False)
    else:
        numbers = trimmed.cast(pl.Float64, strict=False)
    parsed = parse(numbers, drop_text)
    if kind is not Kind.PLAIN:
        np.putmask(parsed.kinds, parsed.kinds == Kind.PLAIN, kind.value)
    if numbers.null_count() > text.null_count():
        rest = np.flatnonzero(parsed.kinds == Kind.MISSING)
        others = _spell_out(text.gather(rest))
        parsed.values = parsed.values.copy()
        parsed.kinds[rest], parsed.values[rest] = others.kinds, others.values
        parsed.units = {unit: int(rest[row]) for unit, row in others.units.items()}
    elif trimmed is text and (kind is Kind.PLAIN or (drop_text and _respells(numbers, text))):
        parsed.spelt = True
        return parsed
    parsed.cells = text
    return parsed


def _first_number(text: pl.Series) -> tuple[str, Kind] | None:
    """An early cell that shows the column's decimal mark, or else an early whole number."""
    whole = None
    for cell in text.head(_PEEK).to_list():
        kind = spelling(cell or "").kind
        if kind in (Kind.POINT, Kind.COMMA):
            return cell, kind
        if kind is Kind.PLAIN:
            whole = cell, kind
    return whole


def _where(cells: pl.Series, keep: pl.Series) -> pl.Series:
    return cells if keep.all() else cells.set(~keep.fill_null(False), None)


def _respells(numbers: pl.Series, text: pl.Series) -> bool:
    return numbers.head(_RESPELT).cast(pl.String).equals(text.head(_RESPELT))


def _spell_out(text: pl.Series) -> Parsed:
    """Read any text. Cells that differ only in their digits 1 to 9 have one shape, which is read once."""
    codes, shapes = _shapes(text)
    spellings = [*_spell_shapes(shapes), Spelling(Kind.MISSING)]
    kinds = np.array([cell.kind for cell in spellings], np.uint8)[codes]
    if not any(cell.kind in NUMBERS or cell.kind is Kind.BOOLEAN for cell in spellings):
        return Parsed(text, kinds, np.full(len(text), np.nan))

    # Both the digits and the power of ten are exact floats, so their quotient is correctly rounded.
    divisors = [np.nan if cell.places is None else np.copysign(10**cell.places, cell.value) for cell in spellings]
    digits = text.str.replace_all("[^0-9]+", "").cast(pl.Float64, strict=False).to_numpy()
    values = digits / np.array(divisors)[codes]
    booleans = kinds == Kind.BOOLEAN
    values[booleans] = np.array([cell.value for cell in spellings])[codes[booleans]]
    singly = np.flatnonzero(np.isnan(values) & (kinds >= Kind.PLAIN) & (kinds <= Kind.DIGITS))
    if len(singly):
        values[singly] = _values_one_by_one(text.gather(singly))
        kinds[np.isinf(values)] = Kind.INFINITE
    first_shapes = {cell.unit: code for code, cell in reversed(list(enumerate(spellings))) if cell.unit}
    return Parsed(text, kinds, values, units={unit: int((codes == c).argmax()) for unit, c in first_shapes.items()})


def _values_one_by_one(text: pl.Series) -> Floats:
    values = text.cast(pl.Float64, strict=False).to_numpy(writable=True)
    rest = np.flatnonzero(np.isnan(values))
    values[rest] = [spelling(cell).value for cell in text.gather(rest).to_list()]
    return values


def _shapes(text: pl.Series) -> tuple[NDArray[np.int32], pl.Series]:
    """The distinct shapes, and each cell's position among them: -1 for a null."""
    cells = text.to_arrow(compat_level=pl.CompatLevel.oldest())
    validity, offsets, data = cells.buffers()
    data = pa.py_buffer(data.to_pybytes().translate(_SHAPE))
    return factorize(pa.Array.from_buffers(cells.type, len(cells), [validity, offsets, data], offset=cells.offset))


def factorize(cells: pa.Array) -> tuple[NDArray[np.int32], pl.Series]:
    """The distinct values in order of appearance, and each cell's position among them: -1 for a null."""
    encoded = cells.dictionary_encode()
    codes = pl.Series(encoded.indices)
    return (codes.fill_null(-1) if cells.null_count else codes).to_numpy(), pl.Series(encoded.dictionary)


def _spell_shapes(shapes: pl.Series) -> list[Spelling]:
    if len(shapes) <= _MANY_SHAPES:
        return [spelling(shape) for shape in shapes.to_list()]
    # Among thousands of names or keys, only what may be a gap or a number needs a look of its own.
    sample = shapes.gather_every(len(shapes) // 200).to_list()
    usual = Counter(spelling(shape).kind for shape in sample).most_common(1)[0][0]
    if usual in NUMBERS or usual in GAPS:
        return [spelling(shape) for shape in shapes.to_list()]
    spellings = [Spelling(usual)] * len(shapes)
    unusual = shapes.str.contains(r"(?i)^[^a-z]*$|^\s*(?:[#<(\\]|-?n[aiou./]|missing|undefined)").arg_true()
    for position, shape in zip(unusual.to_list(), shapes.gather(unusual).to_list(), strict=True):
        spellings[position] = spelling(shape)
    return spellings
