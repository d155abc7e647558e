"""Each column of the training table, summed up by cluster. Profiles, centroids and drift baselines come from these."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Ints
from engine.preparation.learning import folded_levels
from engine.preparation.roles import Role
from engine.preparation.statistics import quantiles
from engine.segments.members import Members
from engine.stages import Pulse
from engine.tables import Table
from engine.threads import map_columns

QUARTILES = (0.25, 0.5, 0.75)


@dataclass(frozen=True)
class NumberSummary:
    """Arrays have a row for each cluster and then one for the population. Means cover every row."""

    means: Floats  # (k + 1,)
    quartiles: Floats  # (k + 1, 3)
    missing: Floats  # (k + 1,)
    contrasts: Floats  # (k,)
    importance: float
    flag: bool  # Whether the only values are 0 and 1.
    population_sample: Floats  # Ascending, without gaps.


@dataclass(frozen=True)
class CategorySummary:
    levels: list[str]
    shares: Floats  # (k + 1, levels + 1); the last column is for gaps.
    contrasts: Floats  # (k, levels + 1)
    importance: float


@dataclass(frozen=True)
class VectorSummary:
    means: Floats  # (k, width)


Summary = NumberSummary | CategorySummary | VectorSummary


def summarise(table: Table, roles: dict[str, Role], members: Members, pulse: Pulse) -> dict[str, Summary]:
    names, _ = list(roles), (members.sample, members.totals)  # Cached before the threads share them.

    def summary(name: str) -> Summary:
        if roles[name] is Role.CATEGORY:
            return _of_category(table, name, members)
        cells = table.numbers([name])
        return _of_numbers(cells, members) if roles[name] is Role.NUMBER else VectorSummary(members.means(cells)[0])

    return map_columns(summary, names, table.rows, pulse)


def _of_numbers(cells: Floats, members: Members) -> NumberSummary:
    means, present = (array[:, 0] for array in members.means(cells))
    overall = np.nansum(means * (present / present.sum())) if present.any() else np.nan
    sample = members.sample
    values = cells[sample.rows, 0].astype(np.float64)
    ascending = sample.ascending(values)
    uniform = ascending[sample.uniform[ascending]]
    population = values[uniform]
    quartiles = sample.cluster_quantiles(values, ascending, QUARTILES)
    contrasts = _rank_contrasts(values[ascending], ascending, members) if len(uniform) else np.zeros(members.k)
    totals = np.append(members.totals, members.totals.sum())
    return NumberSummary(
        means=np.append(means, overall),
        quartiles=np.vstack([quartiles, quantiles(population, sample.weights_at(uniform), QUARTILES)]),
        missing=np.maximum(1 - np.append(present, present.sum()) / np.where(totals > 0, totals, 1), 0),
        contrasts=contrasts,
        importance=min(1.0, float((contrasts**2 * present).sum() / (present.sum() or 1))),
        flag=bool(len(population) and population[-1] == 1 and ((population == 0) | (population == 1)).all()),
        population_sample=population,
    )


def _rank_contrasts(ordered: Floats, ascending: Ints, members: Members) -> Floats:
    """Each cluster's mean percentile, in deviations from the middle. Ranks keep a long tail from hiding a contrast."""
    sample = members.sample
    weights = np.ones(len(ordered)) if sample.weights is None else sample.weights[ascending]
    distinct = np.append(0, np.cumsum(ordered[1:] != ordered[:-1]))
    if not distinct[-1]:
        return np.zeros(members.k)
    mass = np.bincount(distinct, weights * sample.uniform[ascending])
    mass = mass / mass.sum()
    ranks = np.cumsum(mass) - mass / 2 - 0.5
    deviation = np.sqrt((mass * ranks**2).sum()) or 0.5
    slots = sample.slots[ascending]
    totals = np.bincount(slots, weights, members.k)
    return np.asarray(
        np.bincount(slots, weights * ranks[distinct], members.k) / np.where(totals, totals, 1) / deviation
    )


def _of_category(table: Table, name: str, members: Members) -> CategorySummary:
    codes, levels = folded_levels(table, name)
    totals = members.level_totals(codes, len(levels))
    totals = np.vstack([totals, totals.sum(axis=0)])
    weights = totals.sum(axis=1, keepdims=True)
    shares = totals / np.where(weights > 0, weights, 1)
    excess, variances = shares[:-1] - shares[-1], shares[-1] * (1 - shares[-1])
    explained = (excess**2 * weights[:-1]).sum() / weights[-1, 0]  # Goodman and Kruskal's tau, once divided.
    contrasts = excess / np.sqrt(np.maximum(variances, 1e-12))
    return CategorySummary(levels, shares, contrasts, min(1.0, float(explained / (variances.sum() or 1))))
