"""A fit, as a person reads it in a terminal."""

import textwrap
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from engine.pipeline import Fitted
from engine.segments.model import Cell, Model
from engine.segments.report import Report
from service.cli.results import FILES
from service.cli.terminal import GUTTER, column, inert, line_width, side_by_side, width_of

MOST_NAMES_LISTED = 12


def summary(fitted: Fitted, out: Path | None) -> str:
    model, report = fitted.model, fitted.findings.report
    sections = [
        _headline(model, report),
        _segments(report),
        _centroids(model, report),
        _notes("Since the previous model", _changes(report)),
        _notes("Columns left out", _exclusions(model)),
        _notes("Warnings", [warning.message for warning in model.warnings]),
        _wrapped(f"Wrote {', '.join(FILES)} to {out}") if out else [],
    ]
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def _headline(model: Model, report: Report) -> list[str]:
    rows = sum(cluster.size for cluster in model.clusters)
    headline = f"{_counted(model.k, 'segment')} in {_counted(rows, 'row')}"
    if rows < model.rows:
        headline += f" ({model.rows - rows:,} more dropped)"
    headline += f", on {_counted(len(model.features), 'column')}. WCSS {_spelt(model.wcss)}"
    headline += "." if model.silhouette is None else f", silhouette {model.silhouette:.2f}."
    return _wrapped(headline) + (_wrapped(report.sweep.reason) if report.sweep else [])


def _segments(report: Report) -> list[str]:
    clusters = report.clusters
    ids = column("id", [str(cluster.id) for cluster in clusters])
    figures = [
        column("rows", [f"{cluster.size:,}" for cluster in clusters]),
        column("share", [f"{cluster.share:.1%}" for cluster in clusters]),
        column("silhouette", ["-" if c.silhouette is None else f"{c.silhouette:.2f}" for c in clusters]),
    ]
    room = line_width() - sum(len(cells[0] + GUTTER) for cells in (ids, *figures))
    names = column("segment", [cluster.name for cluster in clusters], left=True, widest=max(10, room))
    return side_by_side([ids, names, *figures])


def _centroids(model: Model, report: Report) -> list[str]:
    """As many columns as fit on a line, those that tell the segments apart best first."""
    importance = {profile.column: profile.importance for profile in report.population}
    features = sorted(model.features, key=lambda feature: -importance.get(feature, 0))
    columns = [column("id", [str(cluster.id) for cluster in model.clusters])]
    for feature in features:
        cells = column(feature, [_spelt(cluster.centroid[feature]) for cluster in model.clusters])
        if width_of(GUTTER.join(shown[0] for shown in (*columns, cells))) > line_width():
            break
        columns.append(cells)
    hidden = len(features) + 1 - len(columns)
    rest = _wrapped(f"--json and --out have {_counted(hidden, 'more column')}.") if hidden else []
    return ["Centroids", *side_by_side(columns), *rest]


def _changes(report: Report) -> list[str]:
    ids = _grouped((change.status, str(change.id)) for change in report.changes or [])
    if report.migration is None:
        return ids
    moved = sum(m.rows for m in report.migration if m.from_ != m.to and None not in (m.from_, m.to))
    return [*ids, f"{_counted(moved, 'row')} changed segment"]


def _exclusions(model: Model) -> list[str]:
    return _grouped((exclusion.reason, exclusion.column) for exclusion in model.excluded)


def _grouped(pairs: Iterable[tuple[str, str]]) -> list[str]:
    """A line for each kind, with the names of that kind."""
    groups = defaultdict(list)
    for kind, name in pairs:
        groups[kind].append(name)
    return [f"{_listed(names)}: {kind}" for kind, names in groups.items()]


def _listed(names: list[str]) -> str:
    more = len(names) - MOST_NAMES_LISTED
    return ", ".join(names[:MOST_NAMES_LISTED]) + (f" and {more:,} more" if more > 0 else "")


def _notes(heading: str, notes: list[str]) -> list[str]:
    return [heading, *(line for note in notes for line in _wrapped(note, "- "))] if notes else []


def _wrapped(text: str, bullet: str = "") -> list[str]:
    wrapper = textwrap.TextWrapper(
        line_width(), bullet, " " * len(bullet), break_long_words=False, break_on_hyphens=False
    )
    return wrapper.wrap(inert(text))


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _spelt(cell: Cell) -> str:
    if isinstance(cell, list):
        return f"({_counted(len(cell), 'number')})"
    if cell is None or isinstance(cell, str):
        return cell or "-"
    if not 1 <= abs(cell) < 1e15:
        return f"{cell:.3g}"
    return f"{cell:,.2f}" if abs(cell) < 1000 else f"{cell:,.0f}"
