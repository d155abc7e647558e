"""Moving between a cluster's center, in the space that was clustered, and the data's own units."""

import math
from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.errors import InvalidInput
from engine.preparation.binding import bind
from engine.preparation.encoder import Encoder
from engine.preparation.plan import CategoryFeature, NumberFeature, Plan
from engine.segments.model import Cell
from engine.segments.summaries import CategorySummary, Summary
from engine.tables import from_rows


def centroids(plan: Plan, centers: Floats, summaries: dict[str, Summary]) -> list[dict[str, Cell]]:
    """Each center with its preparation undone. Where that can't be done, the members' mean or commonest level."""
    columns: dict[str, list[Any]] = {}
    for feature, span in zip(plan.features, plan.spans, strict=True):
        summary = summaries[feature.name]
        if isinstance(summary, CategorySummary):
            columns[feature.name] = [[*summary.levels, None][place] for place in summary.shares[:-1].argmax(axis=1)]
            continue
        assert not isinstance(feature, CategoryFeature)
        numbers = feature.coordinates
        unscaled = all((number.offset, number.spread, number.weight) == (0, 1, 1) for number in numbers)
        if all(n.reversible for n in numbers) and not plan.projection and (plan.metric == "euclidean" or unscaled):
            values = np.column_stack([unscale(n, at) for n, at in zip(numbers, centers[:, span].T, strict=True)])
        else:
            means = summary.means.reshape(-1, feature.width)[: len(centers)]
            values = np.where(np.isnan(means), [number.fill for number in numbers], means)
        columns[feature.name] = (values[:, 0] if isinstance(feature, NumberFeature) else values).tolist()
    return [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]


def unscale(number: NumberFeature, coordinates: Floats) -> Floats:
    values = coordinates / (number.weight or math.inf) * number.spread + number.offset
    return np.copysign(np.expm1(np.abs(values)), values) if number.log else values


def starting_centers(plan: Plan, rows: list[Any]) -> Floats:
    """The points of centroids that a caller gave in the data's own units."""
    try:
        table = from_rows(rows)
        return Encoder(plan.model_copy(update={"missing": "error"})).encode(table, bind(plan, table)).points
    except InvalidInput as error:
        raise InvalidInput(error.code, f"In init: {error.detail}") from None
