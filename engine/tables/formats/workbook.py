"""Excel workbooks."""

import io
import zipfile
from collections.abc import Generator, Iterator, Sequence

import fastexcel
import numpy as np
import polars as pl

from engine.errors import InvalidInput, quoted
from engine.tables.formats.content import Content, not_a_table
from engine.tables.formats.grid import Grid
from engine.tables.formats.layout import HEAD_ROWS, Row, find_layout
from engine.tables.formats.source import Batch, no_rows
from engine.tables.info import ReadAs
from engine.tables.options import ReadLimits, ReadOptions

ZIP_MAGIC = b"PK\x03\x04"
XLS_MAGIC = b"\xd0\xcf\x11\xe0"
_LONGEST_TAG = 1000
_BYTES_A_CELL = 32  # the reader holds the whole rectangle of a sheet, empty cells too


class Workbook(Grid):
    def __init__(self, content: Content, options: ReadOptions, expected: Sequence[str]) -> None:
        data = content.whole("A workbook")
        if data.startswith(ZIP_MAGIC):
            _check_archive(data, content.limits)
        reader = fastexcel.read_excel(data)
        name, sheet = _choose_sheet(reader, options.sheet)
        content.limits.check_shape(max(sheet.height - HEAD_ROWS, 0), sheet.width)
        self._cells = _cells(reader, name, sheet)
        records = enumerate(self._cells.iter_rows(buffer_size=HEAD_ROWS), 1)
        rows = (Row(line, [(cell or "").strip() for cell in cells]) for line, cells in records)
        layout = find_layout(rows, options.header, expected)
        super().__init__(layout, ReadAs(format="excel", sheet=name, sheets=reader.sheet_names), expected)

    def rows(self) -> Iterator[Batch]:
        first = self.layout.first_line
        body = self._cells.slice(first - 1)
        yield Batch(body.get_columns(), np.arange(first, first + body.height))

    def batches(self) -> Generator[Batch]:
        for batch in super().batches():
            yield Batch([_typed(cells) for cells in batch.columns], batch.lines)


def _choose_sheet(reader: fastexcel.ExcelReader, wanted: str | None) -> tuple[str, fastexcel.ExcelSheet]:
    """The sheet that was asked for, or else the first visible one that isn't a mere cover or note."""
    names = reader.sheet_names
    if wanted is not None:
        by_position = {str(position): name for position, name in enumerate(names, 1)}
        name = (by_position | {name.casefold(): name for name in names}).get(wanted.casefold())
        if name is None:
            detail = f"The workbook has no sheet {quoted(wanted)}. Its sheets are {quoted(', '.join(names), 300)}."
            raise InvalidInput("unknown_sheet", detail)
        names = [name]
    best, most = None, 0
    for name in names:
        sheet = reader.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
        if sheet.visible != "visible" and wanted is None:
            continue
        if sheet.width > 1 and sheet.height > 2:
            return name, sheet
        if sheet.width * sheet.height > most:
            best, most = (name, sheet), sheet.width * sheet.height
    if best is None:
        raise no_rows()
    return best


def _cells(reader: fastexcel.ExcelReader, name: str, sheet: fastexcel.ExcelSheet) -> pl.DataFrame:
    """Every cell as text. The reader's own text rounds fractions, so those are spelt again from their values."""
    text = sheet.to_polars()
    numbers = reader.load_sheet(name, header_row=None, skip_rows=0, dtypes="float").to_polars()
    columns = []
    for cells, values in zip(text, numbers, strict=True):
        rounded = (cells.cast(pl.Float64, strict=False) != values).fill_null(False)
        columns.append(values.cast(pl.String).zip_with(rounded, cells).alias(cells.name))
    return pl.DataFrame(columns)


def _typed(cells: pl.Series) -> pl.Series:
    """A column of nothing but numbers in the reader's own spelling is typed, so no decimal mark applies to it."""
    integers = cells.cast(pl.Int64, strict=False)
    if integers.cast(pl.String).equals(cells):
        return integers
    floats = cells.cast(pl.Float64, strict=False)
    if floats.null_count() == cells.null_count() and not cells.str.contains(r"^0\d|\.\d*0$|^\d{16,}$").any():
        return floats
    return cells


def _check_archive(data: bytes, limits: ReadLimits) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if not any(name.lower().endswith("workbook.xml") for name in archive.namelist()):
            raise not_a_table("a zip archive that is not an .xlsx workbook")
        limits.check_held_whole(sum(member.file_size for member in archive.infolist()), "A workbook")
        for member in archive.infolist():
            rows = columns = 0
            with archive.open(member) as stream:  # reading to the end also proves the stated size
                chunk = b""
                while more := stream.read(4 << 20):
                    chunk = chunk[-_LONGEST_TAG:] + more
                    far_row, far_column = _farthest_cell(chunk)
                    rows, columns = max(rows, far_row), max(columns, far_column)
            limits.check_held_whole(rows * columns * _BYTES_A_CELL, f"A sheet of {rows:,} rows by {columns:,} columns")


def _farthest_cell(xml: bytes) -> tuple[int, int]:
    """The last row and the last column that hold a value."""
    text = pl.Series([xml.decode("latin-1")])
    tags = text.str.extract_all(r"""\sr=["'][A-Z]{1,7}[0-9]{1,10}["'](?:[^<>]*[^/<>])?>""").explode().drop_nulls()
    if tags.is_empty():
        return 0, 0
    rows = tags.str.extract("([0-9]+)").cast(pl.Int64).to_numpy().max()
    letters = max(tags.str.extract("([A-Z]+)").unique().to_list(), key=lambda name: (len(name), name))
    return int(rows), sum((ord(letter) - 64) * 26**place for place, letter in enumerate(reversed(letters)))
