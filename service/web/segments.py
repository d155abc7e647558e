"""The segments that a report shows, each with its colour, its shape and the figures on its card."""

from dataclasses import dataclass
from functools import cached_property

from engine.segments.report import ClusterColumn, ClusterReport, ColumnProfile, Report
from service.web.style import TONES
from service.web.wording import NOTHING, clipped, is_year, number, percent

MOST_SEGMENTS = 120
FEW_SEGMENTS = 12  # Up to here, each gets a full card and a line in the legend.
FACTS_ON_A_CARD = 3
LONGEST_WORD_IN_FOURS, LONGEST_WORD_IN_THREES = 17, 24  # In characters, by the number of cards in a row.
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


def card_width(segments: list[Segment]) -> str:
    """Wide enough that words stay whole, and such that the last row of cards is not left with one."""
    words = (word for each in segments for word in f"{each.cluster.name} {each.cluster.description}".split())
    longest, count = max(map(len, words)), len(segments)
    if longest <= LONGEST_WORD_IN_FOURS and (count in (4, 7, 8) or count > FEW_SEGMENTS):
        return "in-fours"
    return "in-twos" if longest > LONGEST_WORD_IN_THREES or count in (1, 2, 4) else "in-threes"


def level_name(level: str | None) -> str:
    return "(missing)" if level is None else clipped(level, 32)


def figure_of(column: ColumnProfile, level: str | None) -> str:
    """A number's mean, or the share of a category's `level`."""
    if column.shares is None:
        return f"{column.mean:.0f}" if is_year(column.column, column.mean or 0) else number(column.mean)
    share = column.missing if level is None else column.shares.get(level)
    return NOTHING if share is None else percent(share)
