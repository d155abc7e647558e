"""From a source's batches of cells to typed Arrow batches and their description."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from itertools import chain
from typing import TypeVar

import numpy as np
import polars as pl
import pyarrow as pa

from engine.errors import InvalidInput
from engine.tables.cells.parsing import Parsed, parse
from engine.tables.cells.spelling import Kind
from engine.tables.cells.storing import Nulls, Plan, plan_for, to_arrays
from engine.tables.cells.survey import Survey, decimal_marks
from engine.tables.formats.source import Batch, Source, column_names, no_rows
from engine.tables.info import Column, Storage, TableInfo
from engine.tables.options import DecimalMark, ReadLimits, ReadOptions

# Takes all the batches of a table. It may be called a second time, and then starts afresh.
Sink = Callable[[Iterator[pa.RecordBatch]], None]

A = TypeVar("A")
B = TypeVar("B")
R = TypeVar("R")

_ROWS_WORTH_THREADS = 8000
_CELLS_WORTH_THREADS = 400_000
_MOST_THREADS = 8
_UNAMBIGUOUS = (Kind.PLAIN, Kind.POINT, Kind.COMMA, Kind.DIGITS, Kind.INFINITE)


def build(source: Source, sink: Sink, options: ReadOptions, limits: ReadLimits) -> TableInfo:
    """The first batch decides how each column is stored. If a later one proves that wrong, all are read again."""
    reading = _Reading(source, options, limits)
    sink(reading.batches())
    if reading.outdated:
        reading = _Reading(source, options, limits, reading.fitting_plans())
        sink(reading.batches())
    return reading.describe()


def _for_each_column(work: Callable[[A, B], R], rows: int, firsts: Sequence[A], seconds: Sequence[B]) -> list[R]:
    """Long columns are worked on side by side, since Polars and NumPy let go of the GIL."""
    if rows < _ROWS_WORTH_THREADS or rows * len(firsts) < _CELLS_WORTH_THREADS:
        return list(map(work, firsts, seconds))
    with ThreadPoolExecutor(min(pl.thread_pool_size(), _MOST_THREADS)) as pool:
        return list(pool.map(work, firsts, seconds))


class _Reading:
    """One pass over a source."""

    def __init__(self, source: Source, options: ReadOptions, limits: ReadLimits, plans: Sequence[Plan] = ()) -> None:
        self._source = source
        self._options = options
        self._limits = limits
        self._nulls = Nulls(options.null)
        self._settled = bool(plans)
        self._plans = list(plans)
        self._surveys: list[Survey] = []
        self._rows = 0
        self._gaps = np.zeros(0, np.int64)  # (columns,)
        self.outdated = False

    def batches(self) -> Iterator[pa.RecordBatch]:
        self._ask_for_fractions(self._plans)
        with closing(self._source.batches()) as batches:
            for batch in batches:
                columns = self._survey(batch)
                if not self._settled:
                    fitting = self.fitting_plans()
                    self._plans = self._plans or fitting
                    self.outdated |= fitting != self._plans
                    self._ask_for_fractions(fitting)
                if not self.outdated:
                    yield self._store(columns)
        if not self._rows:
            raise no_rows()

    def _ask_for_fractions(self, plans: Sequence[Plan]) -> None:
        self._source.fractions = frozenset(at for at, plan in enumerate(plans) if plan == Plan("float64", spelt=True))

    def _survey(self, batch: Batch) -> list[Parsed]:
        if not batch.columns:
            raise InvalidInput("empty_table", "The table has no columns.")
        self._rows += len(batch.columns[0])
        self._limits.check_shape(self._rows, len(batch.columns))
        above = self._rows - len(batch.columns[0])
        self._surveys += [Survey(gaps=above) for _ in batch.columns[len(self._surveys) :]]

        def survey_column(cells: pl.Series, survey: Survey) -> Parsed:
            parsed = parse(self._nulls.blank_text(cells), self._source.large)
            self._nulls.blank_values(parsed, _UNAMBIGUOUS, self._options.decimal or ".")
            survey.add(parsed, batch.lines)
            return parsed

        columns = _for_each_column(survey_column, len(batch.columns[0]), batch.columns, self._surveys)
        self._limits.check_shape(self._rows, sum(survey.width for survey in self._surveys))
        return columns

    def _store(self, columns: list[Parsed]) -> pa.RecordBatch:
        stored = _for_each_column(partial(to_arrays, nulls=self._nulls), len(columns[0].kinds), columns, self._plans)
        arrays = list(chain.from_iterable(stored))
        names = [f"{role} {at}" for at, own in enumerate(stored) for role in ("cells", "numbers")[: len(own)]]
        gaps = np.array([np.count_nonzero(parsed.kinds == Kind.MISSING.value) for parsed in columns])
        self._gaps = self._gaps + gaps if len(self._gaps) else gaps
        return pa.RecordBatch.from_arrays(arrays, names=names)

    def _decimal_marks(self) -> list[DecimalMark | None]:
        if self._options.decimal:
            return [self._options.decimal] * len(self._surveys)
        read_as = self._source.read_as
        return decimal_marks(self._surveys, read_as.separator, typed=read_as.format != "csv")

    def fitting_plans(self) -> list[Plan]:
        return [plan_for(s, mark or ".") for s, mark in zip(self._surveys, self._decimal_marks(), strict=True)]

    def describe(self) -> TableInfo:
        marks = self._decimal_marks()
        kept = self._source.kept(empty=(self._gaps == self._rows).tolist())
        if not kept:
            raise no_rows()
        names = column_names([self._source.headings[position] for position in kept])
        fields = np.cumsum([0, *(1 + plan.with_numbers for plan in self._plans)]).tolist()
        columns, storage = [], []
        for name, position in zip(names, kept, strict=True):
            survey, plan, field = self._surveys[position], self._plans[position], fields[position]
            stray, refusal = survey.obstacle(name, marks[position]) or (None, None)
            kind, missing = survey.type, int(self._gaps[position])
            missing += survey.counts[Kind.PLACEHOLDER] if kind in ("numeric", "date") else 0
            stray = stray if kind in ("numeric", "vector") else None
            columns.append(Column(name=name, type=kind, missing=missing, width=plan.width or 1, stray=stray))
            numbers = field + 1 if plan.with_numbers else None if plan.form == "text" else field
            storage.append(
                Storage(cells=field, numbers=numbers, spelt=plan.spelt, decimal=plan.decimal, refusal=refusal)
            )
        found = {"null": self._options.null, "decimal": self._usual_mark(p.decimal for p in self._plans)}
        read_as = self._source.read_as.model_copy(update=found)
        return TableInfo(rows=self._rows, columns=columns, read_as=read_as, storage=storage)

    def _usual_mark(self, marks: Iterable[DecimalMark]) -> DecimalMark | None:
        if self._options.decimal:
            return self._options.decimal
        if any(mark == "," and survey.type == "numeric" for mark, survey in zip(marks, self._surveys, strict=True)):
            return ","
        return "." if self._source.read_as.format == "csv" else None
