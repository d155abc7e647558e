"""Small files in every format, and a plain view of a table to compare them by."""

import io

import numpy as np
import polars as pl
import pytest
import xlsxwriter

from engine.errors import InvalidInput
from engine.tables import ReadOptions, read_table

CLEAN = "id,city,spend,visits\n007,Köln,1234.5,3\n008,Zürich,20.25,4\n009,Köln,5000.75,8\n010,Málaga,7.5,1\n"
CELLS = {
    "id": ["007", "008", "009", "010"],
    "city": ["Köln", "Zürich", "Köln", "Málaga"],
    "spend": [1234.5, 20.25, 5000.75, 7.5],
    "visits": [3, 4, 8, 1],
}
FRAME = pl.DataFrame(CELLS)


def read(content, expected=(), **options):
    content = content.encode() if isinstance(content, str) else content
    return read_table(content, ReadOptions(**options), expected=expected)


def numbers(table, name):
    return [None if np.isnan(value) else value for value in table.numbers([name])[:, 0].tolist()]


def labels(table, name):
    codes, values = table.levels(name)
    return [None if code < 0 else values[code] for code in codes]


def cells(table):
    """Each column as numbers or as labels, according to its type."""
    views = {"numeric": numbers, "vector": lambda table, name: table.numbers([name]).tolist()}
    return {column.name: views.get(column.type, labels)(table, column.name) for column in table.columns}


def column(*values, separator=";", **options):
    """A table whose column `v` has these cells."""
    lines = [f'{row}{separator}"{value}"' for row, value in enumerate(values)]
    return read("\n".join([f"n{separator}v", *lines]), **options)


def refusal(action, *arguments, **options):
    with pytest.raises(InvalidInput) as caught:
        action(*arguments, **options)
    return caught.value.detail


def saved(frame, method, **options):
    buffer = io.BytesIO()
    getattr(frame, method)(buffer, **options)
    return buffer.getvalue()


def npy(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


def workbook(corner=(0, 0), **sheets):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"default_date_format": "yyyy-mm-dd", "nan_inf_to_errors": True}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for offset, row in enumerate(rows):
                sheet.write_row(corner[0] + offset, corner[1], row)
            if name.startswith("hidden"):
                book.add_worksheet("blank").activate()
                sheet.hide()
    return buffer.getvalue()
