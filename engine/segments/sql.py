"""A model as one SELECT, which replays its preparation and its assignment in a warehouse."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from engine.errors import InvalidInput
from engine.preparation.plan import LEVEL_HEIGHT, LEVEL_SYNONYMS, CategoryFeature, NumberFeature, Plan, level_key
from engine.segments.model import Model
from engine.tables.cells.spelling import MISSING_SPELLINGS

Dialect = Literal["postgres", "duckdb"]
Step = dict[str, str]  # Expressions by the name that later steps know them by.

MOST_COLUMNS = 1600  # PostgreSQL's limit on one select list.
MOST_TERMS = 200_000
TERMS_IN_A_GROUP = 40  # Long sums are bracketed, to stay under the parsers' limits on depth.


def as_sql(model: Model, dialect: Dialect, table: str) -> str:
    """A row with a gap gets a null cluster, unless the model imputes."""
    plan = model.preparation
    terms = plan.width * (model.k + (plan.scaled_width if plan.projection else 0))
    if max(plan.scaled_width, model.k) > MOST_COLUMNS or terms > MOST_TERMS:
        detail = (
            f"SQL can hold {MOST_COLUMNS:,} prepared columns or clusters, and {MOST_TERMS:,} of the two multiplied."
        )
        raise InvalidInput("too_large_for_sql", f"{detail} Score the table with a predict job instead.")
    writer = _Writer(plan, dialect)
    steps = writer.steps([cluster.center for cluster in model.clusters])
    # CASE takes the first match, so a tie goes to the lower id.
    choices = " ".join(
        f"WHEN {name} THEN {cluster.id}" for name, cluster in zip(steps[-1], model.clusters, strict=True)
    )
    cluster = f"CASE LEAST({', '.join(steps[-1])}) {choices} END"
    if gaps := writer.gaps():
        cluster = f"CASE WHEN {' OR '.join(gaps)} THEN NULL ELSE {cluster} END"
    source = ".".join(map(_identifier, table.split(".")))
    return (_postgres if dialect == "postgres" else _duckdb)(source, steps, cluster)


def _postgres(source: str, steps: list[Step], cluster: str) -> str:
    """OFFSET 0 keeps the planner from pasting a step's expressions into each of their uses."""
    joins = (f"CROSS JOIN LATERAL (SELECT\n{_listed(step)}\nOFFSET 0) AS step{at}\n" for at, step in enumerate(steps))
    return f"SELECT source.*,\n  {cluster} AS cluster\nFROM {source} AS source\n{''.join(joins)}"


def _duckdb(source: str, steps: list[Step], cluster: str) -> str:
    """Nested selects keep the rows' order, which DuckDB's lateral joins don't."""
    for step in steps:
        source = f"(SELECT *,\n{_listed(step)}\nFROM {source} AS source)"
    working = ", ".join(name for step in steps for name in step)
    return f"SELECT * EXCLUDE ({working}),\n  {cluster} AS cluster\nFROM {source} AS source\n"


class _Writer:
    def __init__(self, plan: Plan, dialect: Dialect) -> None:
        self._plan, self._dialect = plan, dialect
        self._cells: dict[str, NumberFeature | CategoryFeature] = {}
        self._reading: Step = {}
        for feature in plan.features:
            column = f"source.{_identifier(feature.name)}"
            if isinstance(feature, CategoryFeature | NumberFeature):
                self._read(column, feature)
            else:
                for position, coordinate in enumerate(feature.coordinates, 1):
                    self._read(f"{column}[{position}]", coordinate)

    def steps(self, centers: list[list[float]]) -> list[Step]:
        scaled = (expression for cell, feature in self._cells.items() for expression in self._scaled(cell, feature))
        steps = [self._reading, _named("scaled", scaled)]
        if projection := self._plan.projection:
            centred = [f"({name} - {_number(mean)})" for name, mean in zip(steps[-1], projection.mean, strict=True)]
            steps.append(_named("component", (_dot(centred, axis) for axis in zip(*projection.axes, strict=True))))
        point = list(steps[-1])
        if self._plan.metric == "cosine":  # The centers are unit length, so the largest product is the nearest.
            distances = (f"-({_dot(point, center)})" for center in centers)
        else:
            distances = (
                _sum([f"POWER({x} - {_number(c)}, 2)" for x, c in zip(point, center, strict=True)])
                for center in centers
            )
        return [*steps, _named("distance", distances)]

    def gaps(self) -> list[str]:
        return [] if self._plan.missing == "impute" else [f"{cell} IS NULL" for cell in self._cells]

    def _read(self, column: str, feature: NumberFeature | CategoryFeature) -> None:
        text = f"LOWER(TRIM(CAST({column} AS TEXT)))"
        spellings = ", ".join(map(self._text, sorted({*MISSING_SPELLINGS, *map(str.lower, self._plan.nulls)})))
        value = text
        if isinstance(feature, NumberFeature) or feature.numeric:
            value = f"CAST({column} AS DOUBLE PRECISION)"
            for null in self._plan.null_numbers:
                value = f"NULLIF({value}, {_number(null)})"
        cell = f"_centroidal_cell{len(self._cells)}"
        self._cells[cell] = feature
        # DuckDB turns a long IN list into a join, which is slow to plan and may reorder the rows.
        missing = f"list_contains([{spellings}], {text})" if self._dialect == "duckdb" else f"{text} IN ({spellings})"
        self._reading[cell] = f"CASE WHEN {missing} THEN NULL ELSE {value} END"

    def _scaled(self, cell: str, feature: NumberFeature | CategoryFeature) -> Iterator[str]:
        if isinstance(feature, CategoryFeature):
            height = f"CAST({_number(LEVEL_HEIGHT * feature.weight)} AS DOUBLE PRECISION)"
            for level in feature.levels:
                yield f"CASE WHEN {self._is_level(cell, level, feature)} THEN {height} ELSE 0 END"
            return
        value = f"COALESCE({cell}, {_number(feature.fill)})"
        if feature.clip:
            value = _between(value, *feature.clip)
        if feature.log:
            value = f"SIGN({value}) * LN(1 + ABS({value}))"
        value = f"({value} - {_number(feature.offset)}) / {_number(feature.spread)}"
        if feature.cap:
            value = _between(value, -feature.cap, feature.cap)
        yield value if feature.weight == 1 else f"{value} * {_number(feature.weight)}"

    def _is_level(self, cell: str, level: str | None, feature: CategoryFeature) -> str:
        if level is None:
            return f"{cell} IS NULL"
        if feature.numeric:
            return f"{cell} = {_number(float(level))}"
        key = level_key(level)
        synonyms = [word for pair in LEVEL_SYNONYMS.items() if key in pair for word in pair]
        # The database lowers both sides, because its rules for letter case may not be Python's.
        return f"{cell} IN ({', '.join(f'LOWER({self._text(word)})' for word in synonyms or [level])})"

    def _text(self, text: str) -> str:
        literal = "'" + text.replace("\0", "").replace("'", "''") + "'"
        # An E string means the same whatever standard_conforming_strings is.
        return "E" + literal.replace("\\", "\\\\") if self._dialect == "postgres" and "\\" in text else literal


def _identifier(name: str) -> str:
    return '"' + name.replace("\0", "").replace('"', '""') + '"'


def _number(value: float) -> str:
    """With an exponent, DuckDB reads a double and not a decimal."""
    literal = repr(value) if "e" in repr(value) else f"{value!r}e0"
    return f"({literal})" if literal.startswith("-") else literal


def _between(value: str, low: float, high: float) -> str:
    return f"LEAST(GREATEST({value}, {_number(low)}), {_number(high)})"


def _dot(names: Sequence[str], factors: Sequence[float]) -> str:
    return _sum([f"{name} * {_number(factor)}" for name, factor in zip(names, factors, strict=True)])


def _sum(terms: list[str]) -> str:
    if len(terms) <= TERMS_IN_A_GROUP:
        return " + ".join(terms)
    return _sum([f"({_sum(terms[at : at + TERMS_IN_A_GROUP])})" for at in range(0, len(terms), TERMS_IN_A_GROUP)])


def _named(kind: str, expressions: Iterable[str]) -> Step:
    return {f"_centroidal_{kind}{position}": expression for position, expression in enumerate(expressions)}


def _listed(step: Step) -> str:
    return ",\n".join(f"  {expression} AS {name}" for name, expression in step.items())
