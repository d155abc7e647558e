"""From a file, a request body or JSON rows to one typed table."""

from engine.tables.info import Column, ColumnType, ReadAs, Stray, TableInfo
from engine.tables.options import ReadLimits, ReadOptions
from engine.tables.reading import convert, from_rows, read_table, save_table
from engine.tables.stored import open_table
from engine.tables.table import Levels, Table

__all__ = [
    "Column",
    "ColumnType",
    "Levels",
    "ReadAs",
    "ReadLimits",
    "ReadOptions",
    "Stray",
    "Table",
    "TableInfo",
    "convert",
    "from_rows",
    "open_table",
    "read_table",
    "save_table",
]
