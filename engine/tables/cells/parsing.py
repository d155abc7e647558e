"""One batch of one column, with the kind and the value of every cell."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

from engine.arrays import Floats
from engine.tables.cells import vectors
from engine.tables.cells.spelling import GAPS, GROUPED_UNDER, MOST_DIGITS, NUMBERS, Kind, Spelling, spelling, text_label
from engine.tables.options import DecimalMark

Kinds = NDArray[np.uint8]

_PEEK = 16  # cells that choose the quick way to read a column
_RESPELT = 2000  # cells of each batch that must survive a round trip for the text of fractions to be dropped
_MANY_SHAPES = 2000
_SWAP_MARKS = bytes.maketrans(b".,", b",.")
_SHAPE = bytes.maketrans(b"23456789", b"11111111")


@dataclass
class Parsed:
    cells: pl.Series  # String, Int64, Float32, Float64, or a List of floats
    kinds: Kinds  # (rows,)
    values: Floats  # (rows,), NaN where the cell is no number
    spelt: bool = False  # the cells came as text, which casting them to String gives back
    units: dict[str, int] = field(default_factory=dict)  # currency or percent sign -> the first row that has it

    def under(self, decimal: DecimalMark) -> Floats:
        """The values, with 1.234 or 1,234 settled by this decimal mark."""
        grouped = self.kinds == GROUPED_UNDER[decimal].value
        return np.where(grouped, np.rint(self.values * 1000), self.values) if grouped.any() else self.values


def parse(cells: pl.Series, drop_text: bool) -> Parsed:
    """`drop_text` is for large text files, where fractions written in their shortest form keep only their values."""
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
    return Parsed(cells, kinds, values, spelt=drop_text)


def _kinds_of_vectors(cells: pl.Series) -> Kinds:
    kinds = np.where(cells.is_null().to_numpy(), Kind.MISSING, Kind.VECTOR).astype(np.uint8)
    kinds[vectors.has_infinity(cells)] = Kind.INFINITE
    return kinds


def _parse_text(text: pl.Series, drop_text: bool, whole: bool = True) -> Parsed:
    """Cast the cells that are in the notation of the first few, and then see to the rest."""
    early = _early_kinds(text)
    kind = early[-1] if early[-1] in (Kind.POINT, Kind.COMMA) else Kind.PLAIN
    if kind not in early or (kind is Kind.PLAIN and not whole):
        return _spell_out(text)
    sample = text[early.index(kind)]
    trimmed = text if sample == sample.strip() else text.str.strip_chars()
    numbers = _cast(trimmed, kind)
    parsed = parse(numbers, drop_text=False)
    if kind is not Kind.PLAIN:
        # Under this mark all the cast cells are right. Under the other, a message needs only the first that isn't.
        np.putmask(parsed.kinds, parsed.kinds == Kind.PLAIN.value, kind.value)
        parsed.kinds[: len(early)] = early
    if numbers.null_count() > text.null_count():
        rest = np.flatnonzero(numbers.is_null().to_numpy() & text.is_not_null().to_numpy())
        others = _parse_text(text.gather(rest), False, False) if kind is Kind.PLAIN else _spell_out(text.gather(rest))
        parsed.values = parsed.values.copy()
        parsed.kinds[rest], parsed.values[rest] = others.kinds, others.values
        parsed.units = {unit: int(rest[row]) for unit, row in others.units.items()}
    elif trimmed is text and (kind is Kind.PLAIN or (drop_text and _respells(numbers, text))):
        parsed.spelt = True
        return parsed
    parsed.cells = text
    return parsed


def _early_kinds(text: pl.Series) -> list[Kind]:
    """The kinds of the first cells, up to one that shows a decimal mark."""
    kinds = []
    for cell in text.head(_PEEK).to_list():
        kinds.append(spelling(cell or "").kind)
        if kinds[-1] in (Kind.POINT, Kind.COMMA):
            break
    return kinds


def _cast(text: pl.Series, notation: Kind) -> pl.Series:
    """Null where a cell is not a bare number in that notation."""
    if notation is Kind.PLAIN:
        numbers = text.cast(pl.Int64, strict=False)
        return _where(numbers, numbers.cast(pl.String) == text)  # 007 is not 7
    if notation is Kind.COMMA:
        text = pl.Series(_translate(text, _SWAP_MARKS))
    return text.cast(pl.Float64, strict=False)


def _translate(text: pl.Series, table: bytes) -> pa.Array:
    """Replace ASCII characters one for one, far quicker than a search would."""
    cells = text.to_arrow(compat_level=pl.CompatLevel.oldest())
    validity, offsets, data = cells.buffers()
    data = pa.py_buffer(data.to_pybytes().translate(table))
    return pa.Array.from_buffers(cells.type, len(cells), [validity, offsets, data], offset=cells.offset)


def _where(cells: pl.Series, keep: pl.Series) -> pl.Series:
    return cells if keep.all() else cells.set(~keep.fill_null(False), None)


def _respells(numbers: pl.Series, text: pl.Series) -> bool:
    return numbers.head(_RESPELT).cast(pl.String).equals(text.head(_RESPELT))


def _spell_out(text: pl.Series) -> Parsed:
    """Read any text. Cells that differ only in their digits 1 to 9 have one shape, which is read once."""
    codes, shapes = factorize(_translate(text, _SHAPE))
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


def text_labels(distinct: pl.Series, decimal: DecimalMark) -> list[str | None]:
    """`text_label` of each. Among many, plain words and codes are passed over, being their own labels."""
    if len(distinct) <= _MANY_SHAPES:
        return [text_label(text, decimal) for text in distinct.to_list()]
    labels: list[str | None] = distinct.to_list()
    codes, shapes = factorize(_translate(distinct, _SHAPE))
    own = np.array([cell.kind >= Kind.DATE or cell.kind is Kind.DIGITS for cell in _spell_shapes(shapes)])
    own &= shapes.str.contains("^[!-~](?:[ -~]*[!-~])?$").to_numpy()
    for position in np.flatnonzero(~own[codes]).tolist():
        labels[position] = text_label(labels[position] or "", decimal)
    return labels


def _values_one_by_one(text: pl.Series) -> Floats:
    values = text.cast(pl.Float64, strict=False).to_numpy(writable=True)
    rest = np.flatnonzero(np.isnan(values))
    values[rest] = [spelling(cell).value for cell in text.gather(rest).to_list()]
    return values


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
    unusual = shapes.str.contains(r"(?i)^[^a-z]*$|^\s*(?:[#<(\\]|-?n[aiou./]|missing|undefined|true|false)").arg_true()
    for position, shape in zip(unusual.to_list(), shapes.gather(unusual).to_list(), strict=True):
        spellings[position] = spelling(shape)
    return spellings
