"""Rows in JSON: already decoded, as a document, or as JSON Lines."""

from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from itertools import chain
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.json
from pydantic_core import from_json

from engine.errors import InvalidInput, quoted
from engine.tables.cells.survey import Lines
from engine.tables.formats.content import Text, count_byte
from engine.tables.formats.source import Batch, Source, batch_rows
from engine.tables.formats.typed import from_series, from_values
from engine.tables.info import ReadAs
from engine.tables.options import ReadLimits

BLOCK_BYTES = 4 << 20
_SHAPES: dict[type, str] = {dict: "an object", list: "a list"}
_ARROW_TYPES = {pl.String: pa.string(), pl.Int64: pa.int64(), pl.Float64: pa.float64(), pl.List: pa.list_(pa.float64())}


def headings_of(rows: Sequence[Any], first: Any, lines: Lines = None) -> list[str]:
    """The keys of objects, or "" for each position. Every row must have the shape of `first`."""
    shape = _SHAPES.get(type(first))
    types = set(map(type, rows))
    if not shape and types.isdisjoint(_SHAPES):
        return [""]
    if types != {type(first)} or (type(first) is list and set(map(len, rows)) != {len(first)}):
        for position, row in enumerate(rows):
            place = f"Row {position + 1}" if lines is None else f"Line {lines[position]}"
            if row is not None and _SHAPES.get(type(row)) != shape:
                detail = f"{place} is {quoted(row)}, but the first row is {shape or 'a single value'}. Make them alike."
                raise InvalidInput("ragged_row", detail)
            if type(row) is list and len(row) != len(first):
                detail = f"{place} has {len(row)} values, but the first row has {len(first)}. Write null for a gap."
                raise InvalidInput("ragged_row", detail)
    if type(first) is list:
        return [""] * len(first)
    return list(dict.fromkeys(chain.from_iterable(filter(None, rows))))


def first_row(rows: Iterable[Any]) -> Any:
    return next((row for row in rows if row is not None), None)


def _batch(rows: Sequence[Any], first: Any, headings: Sequence[str], lines: Lines = None) -> Batch:
    columns: Iterable[Sequence[Any]] = [rows]
    if type(first) is dict:
        objects = [row or {} for row in rows]
        columns = ([row.get(key) for row in objects] for key in headings)
    elif type(first) is list:
        cells = list(chain.from_iterable(row or [None] * len(first) for row in rows))
        columns = (cells[position :: len(first)] for position in range(len(first)))
    return Batch([from_values(values) for values in columns], lines)


class Rows(Source):
    """A list of objects, a list of lists, or a flat list that is one column. A null row is a row of nulls."""

    def __init__(self, rows: Sequence[Any], limits: ReadLimits, names: list[str] | None = None) -> None:
        if not rows:
            raise InvalidInput("empty_table", "There are no rows. Send at least one.")
        self.rows = rows
        self.first = first_row(rows)
        self.headings = headings_of(rows, self.first)
        if not self.headings:
            raise InvalidInput("empty_table", "Row 1 is empty. Give it a value for each column.")
        limits.check_cells(len(rows), len(self.headings))
        if names and len(names) == len(self.headings):
            self.headings = names
        self.read_as = ReadAs(format="json", header=type(self.first) is dict or self.headings is names)

    def batches(self) -> Generator[Batch]:
        step = batch_rows(len(self.headings))
        for top in range(0, len(self.rows), step):
            yield _batch(self.rows[top : top + step], self.first, self.headings)


class JsonLines(Source):
    def __init__(self, text: Text) -> None:
        self._text = text
        self._first: Any = None
        self.headings = []
        self.read_as = ReadAs(format="jsonl", encoding=text.encoding)

    def batches(self) -> Generator[Batch]:
        """A key may first appear anywhere, and the batches from there on are wider."""
        line, count = 1, 0
        schema: pa.Schema | None = None  # of the last rows that were decoded one by one
        with closing(self._text.blocks(BLOCK_BYTES)) as blocks:
            for block in blocks:
                lines = np.arange(line, line + count_byte(block, "\n"))
                line += len(lines)
                if schema and (columns := _read_alike(block, len(lines), schema)):
                    count += len(lines)
                    self._text.content.limits.check_cells(count, len(columns))
                    yield Batch(columns, lines)
                    continue
                numbered = [(at, text) for at, text in enumerate(block.split(b"\n"), int(lines[0])) if text.strip()]
                if not numbered:
                    continue
                rows = [_decode(text, at) for at, text in numbered]
                lines = np.array([at for at, _ in numbered], np.int64)
                self._first = first_row([self._first, *rows])
                self.read_as.header = type(self._first) is dict
                found = headings_of(rows, self._first, lines)
                self.headings = list(dict.fromkeys(self.headings + found)) if self.read_as.header else found
                count += len(rows)
                self._text.content.limits.check_cells(count, len(self.headings))
                step = batch_rows(len(self.headings))
                for top in range(0, len(rows), step):
                    batch = _batch(rows[top : top + step], self._first, self.headings, lines[top : top + step])
                    yield batch
                if self.read_as.header:
                    schema = _schema_of(rows[top:], self.headings, batch.columns)


def _schema_of(objects: Sequence[Any], keys: Sequence[str], columns: Sequence[pl.Series]) -> pa.Schema:
    """The JSON types of the objects that gave these columns, in which booleans became text."""
    fields = []
    for key, cells in zip(keys, columns, strict=True):
        sample = (objects[cells.is_not_null().arg_max() or 0] or {}).get(key)
        fields.append((key, pa.bool_() if type(sample) is bool else _ARROW_TYPES[cells.dtype.base_type()]))
    return pa.schema(fields)


def _read_alike(block: bytes, lines: int, schema: pa.Schema) -> list[pl.Series] | None:
    """The quick way. None unless every line is an object that fits the schema: Arrow coerces and skips nothing."""
    if lines * len(schema) > len(block) or block.count(b"\n{") + block.startswith(b"{") != lines:
        return None
    strictly = pyarrow.json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="error")
    try:
        table = pyarrow.json.read_json(pa.BufferReader(block), parse_options=strictly)
        table.validate(full=True)
    except pa.ArrowException:
        return None
    return [from_series(pl.Series(cells.combine_chunks())) for cells in table.columns] if len(table) == lines else None


def _decode(text: bytes, line: int | None = None) -> Any:
    try:
        return from_json(text)
    except ValueError as error:
        fault = str(error) if line is None else str(error).replace("line 1 ", f"line {line} ")
        raise InvalidInput("unreadable_file", f"The file is not valid JSON: {fault}.") from None


def open_json(text: Text, header: bool | None) -> Source:
    """JSON Lines if the first line is a whole value and more follow; otherwise one document."""
    limits = text.content.limits
    if _has_several_values(text):
        return JsonLines(text)
    document = _decode(text.content.whole("A JSON document").decode(text.encoding).lstrip("\ufeff").encode())
    rows, names = _rows_in(document) if isinstance(document, dict) else (document, None)
    if header and not names and len(rows) > 1 and type(rows[0]) is list and headings_of(rows, rows[0]):
        rows, names = rows[1:], [str(name) for name in rows[0]]
    source = Rows(rows, limits, names)
    source.read_as.encoding = text.encoding
    return source


def _has_several_values(text: Text) -> bool:
    with text.content.open() as stream:
        start = stream.read(BLOCK_BYTES).decode(text.encoding, "replace").lstrip("\ufeff \t\r\n")
    first, _, rest = start.replace("\r", "\n").partition("\n")
    if not rest.strip():
        return False
    try:
        from_json(first)
    except ValueError:
        return False
    return True


def _rows_in(document: dict[str, Any]) -> tuple[list[Any], list[str] | None]:
    """The rows of a document that is an object, and their names if those are apart from them."""
    values = list(document.values())
    names = document.get("columns")
    data, all_lists = document.get("data"), all(type(value) is list for value in values)
    # Plain values under "data", beside other lists, are one column among several.
    if isinstance(data, list) and (type(first_row(data)) in _SHAPES or not all_lists or len(values) == 1):
        return data, [str(name) for name in names] if isinstance(names, list) else None
    tables = {key: rows for key, rows in document.items() if type(rows) is list and type(first_row(rows)) is dict}
    if len(tables) > 1:
        raise InvalidInput("unreadable_file", f"The JSON holds several tables: {quoted(', '.join(tables))}. Send one.")
    if tables:
        return next(iter(tables.values())), None
    if values and all_lists:
        if len(values) == 1 and type(first_row(values[0])) is list:
            return values[0], None
        for name, value in document.items():
            if len(value) != len(values[0]):
                detail = f"Column {quoted(name)} has {len(value)} values, but the first has {len(values[0])}."
                raise InvalidInput("ragged_row", detail)
        return [list(row) for row in zip(*values, strict=True)], list(document)
    if values and all(type(value) is dict for value in values):
        return _rows_in_index(document), None
    return [document], None


def _rows_in_index(document: dict[str, dict[str, Any]]) -> list[dict[str, Any]]:
    """{row: {column: value}} or {column: {row: value}}. The keys of rows are numbers, or else more numerous."""
    inner = dict.fromkeys(chain.from_iterable(document.values()))
    if (all(map(str.isdigit, inner)), len(inner)) > (all(map(str.isdigit, document)), len(document)):
        rows: dict[str, dict[str, Any]] = {key: {} for key in inner}
        for name, column in document.items():
            for key, value in column.items():
                rows[key][name] = value
        document = rows
    numbered = list(document) == [str(position) for position in range(len(document))]
    return [row if numbered else {"key": key} | row for key, row in document.items()]
