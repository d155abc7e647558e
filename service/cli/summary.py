"""A fit, as a person reads it in a terminal."""

import textwrap
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from engine.pipeline import Fitted
from engine.segments.model import Cell, Model
from engine.segments.report import Report
from engine.tables import ReadAs
from service.cli.remedies import IN_FLAGS
from service.cli.results import FILES
from service.cli.terminal import GUTTER, column, inert, line_width, side_by_side, width_of
from service.web.wording import counted, is_year

MOST_NAMES_LISTED = 12
HOW_TO_SAVE = "Add --out DIR to save each row's segment, and a report with charts."


def summary(fitted: Fitted, read_as: ReadAs, out: Path | None) -> str:
    model, report = fitted.model, fitted.findings.report
    sections = [
        _headline(model, report),
        _segments(report),
        _centroids(model, report),
        _notes("Since the previous model", _changes(report)),
        _notes("How the file was read", _guesses(read_as)),
        _notes("Columns left out", _exclusions(model)),
        _notes("Warnings", IN_FLAGS.warnings(model.warnings)),
        _wrapped(f"Wrote {', '.join(FILES)} to {out}" if out else HOW_TO_SAVE),
    ]
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def _headline(model: Model, report: Report) -> list[str]:
    rows = sum(cluster.size for cluster in model.clusters)
    headline = f"{counted(model.k, 'segment')} in {counted(rows, 'row')}"
    if rows < model.rows:
        headline += f" ({model.rows - rows:,} more dropped)"
    headline += f", on {counted(len(model.features), 'column')}. WCSS {_spelt(model.wcss)}"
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
        cells = column(feature, [_spelt(cluster.centroid[feature], feature) for cluster in model.clusters])
        if width_of(GUTTER.join(shown[0] for shown in (*columns, cells))) > line_width():
            break
        columns.append(cells)
    hidden = len(features) + 1 - len(columns)
    rest = _wrapped(f"--json and --out have {counted(hidden, 'more column')}.") if hidden else []
    return ["Centroids", *side_by_side(columns), *rest]


def _changes(report: Report) -> list[str]:
    ids = _grouped((change.status, str(change.id)) for change in report.changes or [])
    if report.migration is None:
        return ids
    moved = sum(m.rows for m in report.migration if m.from_ != m.to and None not in (m.from_, m.to))
    return [*ids, f"{counted(moved, 'row')} changed segment"]


def _guesses(read_as: ReadAs) -> list[str]:
    """Only what the file's owner might not expect."""
    notes = []
    if len(read_as.sheets or []) > 1:
        notes.append(f"Sheet {read_as.sheet}, of {_listed(read_as.sheets or [])}. --sheet takes another.")
    if not read_as.header:
        notes.append("It has no header, so its columns are x0, x1 and so on.")
    if skipped := [str(line) for line in read_as.skipped_lines]:
        notes.append(f"Skipped {counted(len(skipped), 'line')} of titles, totals or notes: {_listed(skipped)}.")
    return notes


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


def _spelt(cell: Cell, name: str = "") -> str:
    if isinstance(cell, list):
        return f"({counted(len(cell), 'number')})"
    if cell is None or isinstance(cell, str):
        return cell or "-"
    if is_year(name, cell):
        return f"{cell:.0f}"
    if not 1 <= abs(cell) < 1e15:
        return f"{cell:.3g}"
    return f"{cell:,.2f}" if abs(cell) < 1000 else f"{cell:,.0f}"
