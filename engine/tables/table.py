"""The one interface to a table, wherever it came from."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from engine.arrays import Floats, Ints
from engine.tables.info import Column, ReadAs


class Levels(NamedTuple):
    """A column as categories."""

    codes: Ints  # (rows,) positions in `values`; -1 where missing
    values: list[str]  # in order of first appearance; a part of a table may list those of the whole

    @classmethod
    def of(cls, labels: Iterable[str | None]) -> "Levels":
        seen: dict[str, int] = {}
        codes = [-1 if label is None else seen.setdefault(label, len(seen)) for label in labels]
        return cls(np.array(codes, dtype=np.int32), list(seen))


class Table(ABC):
    """Typed columns that never change. Every accessor may be called from several threads."""

    rows: int
    names: list[str]
    named: bool  # False when the columns are x0, x1, ... for want of names

    @property
    @abstractmethod
    def columns(self) -> list[Column]:
        """The columns of the whole table, also in a slice or a sample of it."""

    @property
    @abstractmethod
    def read_as(self) -> ReadAs: ...

    @property
    @abstractmethod
    def dates_read(self) -> Collection[str]:
        """The columns whose dates `numbers` has turned into days so far."""

    @abstractmethod
    def numbers(self, names: Sequence[str]) -> Floats:
        """(rows, total width), NaN where missing, in any memory order and perhaps read-only.

        Float32 only if all those columns are. Booleans are 0 and 1, and dates are days since 1970. A column that
        holds anything else, or an infinity, raises InvalidInput naming the first such cell.
        """

    @abstractmethod
    def levels(self, name: str, words: bool = False) -> Levels:
        """A column as trimmed categories, with numbers and booleans in one spelling whatever the source.

        Among numbers, `None` and `-` are gaps, unless `words` says that the column is known to hold words elsewhere.
        """

    @abstractmethod
    def written(self, name: str) -> pl.Series:
        """The cells for use as ids: text exactly as written, and Int64 for the integers of a typed source."""

    def written_list(self, name: str) -> list[Any]:
        return self.written(name).to_list()

    @abstractmethod
    def slice(self, start: int, stop: int) -> "Table":
        """A run of rows. Nothing is read, and messages still count rows in the whole table."""

    @abstractmethod
    def take(self, rows: Ints) -> "Table":
        """The given rows, which must be in ascending order."""
