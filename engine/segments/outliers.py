"""How far from its centroid a row may lie before it is an outlier."""

import numpy as np

from engine.arrays import Bools, Floats
from engine.preparation.statistics import quantiles
from engine.segments.members import Members

FEWEST_MEMBERS = 8


def outlier_distances(members: Members, reaches: Floats) -> Floats:
    """Tukey's far fence on each cluster's training distances: Q3 + 3 (Q3 - Q1), and at least 1.5 Q3.

    The floor matters with many columns, where all distances are alike. A cluster whose quartiles say nothing, because
    it is tiny or mostly one repeated row, also gets the fence of all rows together.
    """
    sample = members.sample
    values = np.minimum(reaches[sample.rows], 1e300)
    ascending = sample.ascending(values)
    own = sample.cluster_quantiles(values, ascending, (0.25, 0.75))
    pooled = quantiles(values[ascending], sample.weights_at(ascending), (0.25, 0.75))
    lower, upper = np.nan_to_num(np.vstack([own, pooled])).T
    fences: Floats = np.maximum(upper + 3 * (upper - lower), 1.5 * upper)
    uninformed: Bools = (np.maximum(members.sizes, members.totals) < FEWEST_MEMBERS) | (lower == upper)[:-1]
    return np.where(uninformed, np.maximum(fences[:-1], fences[-1]), fences[:-1])
