"""The heat map of what sets segments apart. It is an HTML table, so its text can wrap, be searched and be read out."""

from bisect import bisect
from dataclasses import dataclass

from engine.segments.naming import NOTABLE, STRIKING
from engine.segments.report import ColumnProfile, PopulationColumn, Report
from service.web.segments import Segment, figure_of, level_name

MOST_CELLS = 3000
MOST_SEGMENTS_ACROSS, MOST_NAMES_ACROSS = 10, 6
COLUMNS_DOWN, COLUMNS_ACROSS = 20, 6  # In one table.
# The steps between shades are those between the words of a description.
_STEPS = (NOTABLE, (NOTABLE + STRIKING) / 2, STRIKING)
_SHADE_EDGES = sorted(sign * step for step in _STEPS for sign in (-1, 1))
SHADES = range(len(_SHADE_EDGES) + 1)


@dataclass(frozen=True)
class Cell:
    text: str
    shade: int


@dataclass(frozen=True)
class HeatColumn:
    name: str
    overall: str
    cells: list[Cell]  # One for each segment.


@dataclass(frozen=True)
class Heat:
    """Columns come most telling first."""

    leading: list[HeatColumn]
    further: list[HeatColumn]
    unclustered: list[HeatColumn]
    left_out: int
    segments_across: bool
    names_fit: bool  # Otherwise ids alone head the table.


def heat_map(report: Report, segments: list[Segment]) -> Heat | None:
    """None where there is nothing to compare: a single segment, or embeddings alone."""
    if len(segments) < 2 or not report.population:
        return None
    across = len(segments) <= MOST_SEGMENTS_ACROSS
    at_first, most = COLUMNS_DOWN if across else COLUMNS_ACROSS, MOST_CELLS // len(segments)
    unused = [_heat_column(column, segments) for column in [c for c in report.population if not c.used][: most // 3]]
    used = [_heat_column(column, segments) for column in [c for c in report.population if c.used][: most - len(unused)]]
    left_out = len(report.population) - len(used) - len(unused)
    return Heat(used[:at_first], used[at_first:], unused, left_out, across, len(segments) <= MOST_NAMES_ACROSS)


def _heat_column(overall: PopulationColumn, segments: list[Segment]) -> HeatColumn:
    own = [segment.columns[overall.column] for segment in segments]
    cells = [Cell(_text(column, column.level), bisect(_SHADE_EDGES, column.contrast)) for column in own]
    commonest = next(iter(overall.shares or ()), None)
    return HeatColumn(overall.column, _text(overall, commonest), cells)


def _text(column: ColumnProfile, level: str | None) -> str:
    figure = figure_of(column, level)
    return figure if column.shares is None else f"{level_name(level)} ({figure})"
