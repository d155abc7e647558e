"""Numbering a fit's clusters, and telling how a refit differs from the model before it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from engine.arrays import Floats, Ints
from engine.errors import InvalidInput
from engine.preparation.binding import bind_by_name
from engine.segments.labels import label_frame
from engine.segments.matching import Match
from engine.segments.model import Cluster, Model
from engine.segments.report import Change, Move
from engine.segments.scorer import Scorer
from engine.stages import Pulse
from engine.tables import Table


@dataclass(frozen=True)
class Previous:
    """The model that a refit follows."""

    model: Model
    labels: Callable[[], pl.DataFrame]


@dataclass(frozen=True)
class Numbering:
    order: Ints  # For each slot, the engine's label.
    ids: list[int]  # For each slot; ascending.
    forerunners: dict[int, tuple[Cluster, float]]  # By id: the cluster that it continues, and how far that moved.
    next_id: int


def by_size(centers: Floats, totals: Floats) -> list[int]:
    """The engine's labels, heaviest first. Equals go by position, so that the order of the rows changes nothing."""
    return sorted(range(len(centers)), key=lambda label: (-totals[label], centers[label].tolist()))


def number(ranking: list[int], previous: Model | None, matches: dict[int, Match]) -> Numbering:
    """Clusters that continue keep their ids. The others get ids never used before, in the order of `ranking`."""
    old = previous.clusters if previous else []
    ids = {label: old[match.old_slot].id for label, match in matches.items()}
    first = previous.next_cluster_id if previous else 0
    fresh = [label for label in ranking if label not in ids]
    ids |= {label: first + offset for offset, label in enumerate(fresh)}
    order = sorted(ids, key=ids.__getitem__)
    forerunners = {ids[label]: (old[match.old_slot], match.moved) for label, match in matches.items()}
    return Numbering(np.array(order), sorted(ids.values()), forerunners, first + len(fresh))


def changes(previous: Model, model: Model, numbering: Numbering) -> list[Change]:
    found = []
    for cluster in model.clusters:
        old, moved = numbering.forerunners.get(cluster.id, (None, None))
        status: Literal["continued", "appeared"] = "continued" if old else "appeared"
        found.append(
            Change(id=cluster.id, name=cluster.name, status=status, moved=moved, previous_size=old and old.size)
        )
    gone = [cluster for cluster in previous.clusters if cluster.id not in numbering.forerunners]
    return found + [Change(id=c.id, name=c.name, status="vanished", moved=None, previous_size=c.size) for c in gone]


def migration(
    previous: Previous, table: Table, labels: pl.DataFrame, pulse: Pulse
) -> tuple[list[Move], Literal["ids", "scored"]] | tuple[None, None]:
    """How many rows went from each old cluster to each new one. None if the old model can't label the new rows."""
    after = labels.select(pl.col("^id$").cast(pl.String), to="cluster")
    if previous.model.preparation.id_column is not None and _identifies(after):
        before = previous.labels().select(pl.col("id").cast(pl.String), pl.col("cluster").alias("from"))
        if _identifies(before):
            return _count(_with_plain_ids(before).join(_with_plain_ids(after), on="id", how="full")), "ids"
    scorer = Scorer(previous.model)
    try:
        assignment = scorer.assigner.assign(table, bind_by_name(previous.model.preparation, table.names), pulse=pulse)
    except InvalidInput:
        return None, None
    return _count(after.with_columns(label_frame(scorer, assignment, None)["cluster"].alias("from"))), "scored"


def _identifies(labels: pl.DataFrame) -> bool:
    return "id" in labels.columns and labels["id"].null_count() == 0 and labels["id"].n_unique() == labels.height


def _with_plain_ids(labels: pl.DataFrame) -> pl.DataFrame:
    """One month's export may write 17850 where another writes 17850.0."""
    return labels.with_columns(pl.col("id").str.replace(r"^(\d+)\.0+$", "$1"))


def _count(pairs: pl.DataFrame) -> list[Move]:
    counts = pairs.group_by("from", "to").len("rows").sort("from", "to", nulls_last=True)
    return [Move.model_validate(move) for move in counts.to_dicts()]
