"""Which new cluster continues which old one, although the two models scale the data differently."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.preparation.encoder import Encoder
from engine.preparation.plan import CategoryFeature, Plan
from engine.segments.centroids import unscale
from engine.segments.model import Model


@dataclass(frozen=True)
class Match:
    old_slot: int
    moved: float


def carry(previous: Model, plan: Plan) -> Floats:
    """The previous model's centers as rows scaled by `plan`, with NaN for what that model knew nothing of."""
    before = previous.preparation
    centers = Encoder(before).unproject(np.array([cluster.center for cluster in previous.clusters]))
    known = {f.name.casefold(): (f, centers[:, span]) for f, span in zip(before.features, before.spans, strict=True)}
    carried = np.full((previous.k, plan.scaled_width), np.nan)
    own_units = carried.copy()
    for feature, span in zip(plan.features, plan.spans, strict=True):
        old, block = known.get(feature.name.casefold(), (None, centers))
        if isinstance(feature, CategoryFeature):
            if isinstance(old, CategoryFeature) and old.weight:
                slots, absent = old.slots, np.zeros(previous.k)
                levels = [block[:, slots[key]] if key in slots else absent for key in feature.slots]
                carried[:, span] = np.column_stack(levels) / old.weight * feature.weight
        elif old and not isinstance(old, CategoryFeature) and old.width == feature.width and old.coordinates[0].weight:
            own_units[:, span] = np.column_stack(list(map(unscale, old.coordinates, block.T)))
    return np.where(np.isnan(own_units), carried, Encoder(plan).scale(own_units))


def as_start(carried: Floats, plan: Plan) -> Floats | None:
    """Carried centers as points to start from. Scaled features lie around zero, which stands in for the unknown."""
    return None if np.isnan(carried).all() else Encoder(plan).finish(np.nan_to_num(carried))


def match(carried: Floats, plan: Plan, centers: Floats, radii: Floats) -> dict[int, Match]:
    """For each new cluster that continues an old one, by its position in `centers`, which one that is.

    Clusters that stayed in place are paired first, so that one that vanished at one end of the data and one that
    appeared at the other don't shift every id between them. The rest are paired for the least total squared distance,
    which follows a whole population that has moved.
    """
    from scipy.optimize import linear_sum_assignment  # Slow to import, and only refits need it.
    from scipy.spatial.distance import cdist

    shared = ~np.isnan(carried[0])
    if not shared.any():
        return {}
    encoder = Encoder(plan)
    old = encoder.unproject(encoder.finish(np.nan_to_num(carried)).astype(float))[:, shared]
    distances = cdist(encoder.unproject(centers)[:, shared], old)  # (new, old)
    spacing = np.where(np.eye(len(old), dtype=bool), np.inf, cdist(old, old)).min(axis=1)

    nearest_old, nearest_new = distances.argmin(axis=1), distances.argmin(axis=0)
    pairs = {
        new: int(slot)
        for new, slot in enumerate(nearest_old)
        if nearest_new[slot] == new and distances[new, slot] <= min(radii[new] / 2, spacing[slot] / 4)
    }
    settled = 2 * len(pairs) >= min(distances.shape)
    free_new = [new for new in range(len(centers)) if new not in pairs]
    free_old = sorted(set(range(len(old))) - set(pairs.values()))
    costs = (distances[np.ix_(free_new, free_old)] / (distances.max() or 1)) ** 2
    for row, column in zip(*linear_sum_assignment(costs), strict=True):
        new, slot = free_new[row], free_old[column]
        # When most clusters stayed, one that lies farther off than the old one's neighbour did is another cluster.
        if not settled or distances[new, slot] <= spacing[slot]:
            pairs[new] = slot
    return {new: Match(slot, float(distances[new, slot])) for new, slot in pairs.items()}
