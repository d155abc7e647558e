"""The segments that a report shows, each with its colour, its shape and the figures on its card."""

from dataclasses import dataclass
from functools import cached_property

from engine.segments.report import ClusterColumn, ClusterReport, ColumnProfile, Report
from service.web.style import TONES
from service.web.wording import NOTHING, clipped, number, percent

MOST_SEGMENTS = 120
FEW_SEGMENTS = 12  # Up to here, each gets a full card and a line in the legend.
FACTS_ON_A_CARD = 3
# Matplotlib's marker and the legend's character. Seven shapes and ten colours give seventy pairs.
SHAPES = [("o", "●"), ("s", "■"), ("^", "▲"), ("D", "◆"), ("v", "▼"), ("P", "✚"), ("*", "★")]


@dataclass(frozen=True)
class Look:
    """How the cluster at one position in the model is drawn."""

    slot: int

    @property
    def tone(self) -> int:
        return self.slot % len(TONES)

    @property
    def colour(self) -> str:
        return TONES[self.tone]

    @property
    def marker(self) -> str:
        return SHAPES[self.slot % len(SHAPES)][0]

    @property
    def shape(self) -> str:
        return SHAPES[self.slot % len(SHAPES)][1]


@dataclass(frozen=True)
class Fact:
    label: str
    here: str
    overall: str


@dataclass(frozen=True)
class Segment(Look):
    cluster: ClusterReport

    @cached_property
    def columns(self) -> dict[str, ClusterColumn]:
        return {column.column: column for column in self.cluster.profile}

    def facts(self, report: Report) -> list[Fact]:
        """The clustered columns on which it differs most from all rows."""
        population = {column.column: column for column in report.population}
        telling = [column for column in self.cluster.profile if column.used][:FACTS_ON_A_CARD]
        return [
            Fact(
                clipped(column.column) + (f": {level_name(column.level)}" if column.shares is not None else ""),
                figure_of(column, column.level),
                figure_of(population[column.column], column.level),
            )
            for column in telling
        ]


def shown_segments(report: Report) -> list[Segment]:
    """The largest, in order of id."""
    segments = [Segment(slot, cluster) for slot, cluster in enumerate(report.clusters)]
    largest = sorted(segments, key=lambda segment: -segment.cluster.share)[:MOST_SEGMENTS]
    return sorted(largest, key=lambda segment: segment.slot)


def level_name(level: str | None) -> str:
    return "(missing)" if level is None else clipped(level, 32)


def figure_of(column: ColumnProfile, level: str | None) -> str:
    """A number's mean, or the share of a category's `level`."""
    if column.shares is None:
        return number(column.mean)
    share = column.missing if level is None else column.shares.get(level)
    return NOTHING if share is None else percent(share)
