"""Excel workbooks."""

from collections.abc import Generator, Iterator, Sequence

import fastexcel
import numpy as np
import polars as pl

from engine.errors import InvalidInput, quoted
from engine.tables.formats.archive import check_archive
from engine.tables.formats.content import Content
from engine.tables.formats.grid import Grid
from engine.tables.formats.layout import HEAD_ROWS, Row, find_layout
from engine.tables.formats.source import Batch, no_rows
from engine.tables.info import ReadAs
from engine.tables.options import ReadOptions

ZIP_MAGIC = b"PK\x03\x04"
XLS_MAGIC = b"\xd0\xcf\x11\xe0"


class Workbook(Grid):
    def __init__(self, content: Content, options: ReadOptions, expected: Sequence[str]) -> None:
        data = content.whole("A workbook")
        if data.startswith(ZIP_MAGIC):
            check_archive(data, content.limits)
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
