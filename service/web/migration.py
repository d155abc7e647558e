"""How rows moved between a refit's segments and those of the model before it."""

from collections import Counter
from dataclasses import dataclass

from engine.segments.report import Change, Move, Report
from service.web.segments import MOST_SEGMENTS

MOST_MOVES = 15


@dataclass(frozen=True)
class Fate:
    change: Change
    size: int | None
    kept: float | None  # The share of its former rows, among those still present, that are in it now.


@dataclass(frozen=True)
class Migration:
    fates: list[Fate]
    names: dict[int, str]
    stayed: int
    switched: int
    joined: int
    left: int
    largest_moves: list[Move]


def migration(report: Report) -> Migration | None:
    if report.changes is None:
        return None
    moves = report.migration or []
    stayed = Counter[int | None](
        {move.to: move.rows for move in moves if move.to is not None and move.from_ == move.to}
    )
    switches = [move for move in moves if None not in (move.from_, move.to) and move.from_ != move.to]
    present = stayed.copy()
    for move in switches:
        present[move.from_] += move.rows
    sizes = {cluster.id: cluster.size for cluster in report.clusters}

    def fate(change: Change) -> Fate:
        kept = stayed[change.id] / present[change.id] if change.status == "continued" and present[change.id] else None
        return Fate(change, sizes.get(change.id), kept)

    return Migration(
        fates=list(map(fate, report.changes[: 2 * MOST_SEGMENTS])),
        names={change.id: change.name for change in report.changes},
        stayed=stayed.total(),
        switched=sum(move.rows for move in switches),
        joined=sum(move.rows for move in moves if move.from_ is None and move.to is not None),
        left=sum(move.rows for move in moves if move.to is None and move.from_ is not None),
        largest_moves=sorted(switches, key=lambda move: -move.rows)[:MOST_MOVES],
    )
