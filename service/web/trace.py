"""Each iteration's tables, cut to what a file that is mailed can hold."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from engine.preparation.plan import CategoryFeature, Plan, VectorFeature
from engine.segments.report import Report, TraceStep
from service.web.segments import level_name
from service.web.wording import clipped

MOST_CELLS = 16_000
MOST_CLUSTERS, MOST_COORDINATES = 12, 8
FEWEST_ROWS = 10


@dataclass(frozen=True)
class Trace:
    steps: list[TraceStep]  # The first ones, and always the last.
    ids: list[int]  # Of the clusters that are shown.
    coordinates: list[str]
    rows: int
    whole: bool


def trace_tables(plan: Plan, report: Report) -> Trace | None:
    if not (steps := report.trace):
        return None
    ids = [cluster.id for cluster in report.clusters[:MOST_CLUSTERS]]
    coordinates = list(islice(_coordinate_names(plan), MOST_COORDINATES))
    centroid_cells, row_cells = (len(ids) + 1) * (len(coordinates) + 1), len(ids) + 2
    most_steps = MOST_CELLS // (centroid_cells + FEWEST_ROWS * row_cells)
    shown = [*steps[:-1][: most_steps - 1], steps[-1]]
    rows = min(len(steps[0].labels), (MOST_CELLS // len(shown) - centroid_cells) // row_cells)
    in_full = len(steps), len(report.clusters), plan.width, len(steps[0].labels)
    return Trace(shown, ids, coordinates, rows, whole=(len(shown), len(ids), len(coordinates), rows) == in_full)


def _coordinate_names(plan: Plan) -> Iterator[str]:
    if plan.projection:
        yield from (f"Component {place + 1}" for place in range(plan.width))
        return
    for feature in plan.features:
        name = clipped(feature.name, 24)
        if isinstance(feature, CategoryFeature):
            yield from (f"{name}: {level_name(level)}" for level in feature.levels)
        elif isinstance(feature, VectorFeature):
            yield from (f"{name}[{place}]" for place in range(feature.width))
        else:
            yield name
