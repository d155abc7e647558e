"""What is known about a table once it has been read."""

from typing import Literal

from pydantic import BaseModel, Field

from engine.tables.options import DecimalMark

ColumnType = Literal["numeric", "text", "code", "date", "vector", "empty"]
Format = Literal["csv", "excel", "parquet", "arrow", "json", "jsonl", "npy"]


class ReadAs(BaseModel):
    """How the file was taken. What doesn't apply to its format is null."""

    format: Format
    compression: Literal["gzip"] | None = None
    encoding: str | None = None
    separator: str | None = Field(default=None, description="Null for a single column; a space for aligned columns.")
    decimal: DecimalMark | None = None
    header: bool = Field(default=True, description="Whether the file names its columns.")
    skipped_lines: list[int] = Field(default=[], description="Titles, units, repeated headers, totals and notes.")
    empty_rows: int = Field(default=0, description="How many empty rows below the header were left out.")
    sheet: str | None = None
    sheets: list[str] | None = Field(default=None, description="All the sheets of the workbook.")
    null: list[str] = Field(default=[], description="The `null` overrides.")


class Stray(BaseModel):
    """The first cell that keeps a column from being read as numbers."""

    line: int | None = Field(default=None, description="The line of a text file or the row of a sheet, from 1.")
    row: int = Field(description="The row of the table, from 1.")
    value: str

    @property
    def place(self) -> str:
        return f"row {self.row}" if self.line is None else f"line {self.line}"


class Column(BaseModel):
    """One column, and what it holds."""

    name: str
    type: ColumnType
    missing: int = 0
    width: int = Field(default=1, description="The length of a vector; otherwise 1.")
    stray: Stray | None = None


class Storage(BaseModel):
    """Where a column is in the stored file, and how to take it."""

    cells: int  # the field of its cells
    numbers: int | None = None  # the field of its numbers, which may be the same one
    spelt: bool = False  # the cells were text, and spelling the stored numbers gives that text back
    decimal: DecimalMark = "."
    refusal: str | None = None  # why it can't be read as numbers


class TableInfo(BaseModel):
    """The description of a stored table. `open_table` needs it beside the file."""

    rows: int
    columns: list[Column]
    read_as: ReadAs
    storage: list[Storage]  # one for each column
