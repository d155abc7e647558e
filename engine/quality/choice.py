"""Choosing k from the WCSS curve, and saying why.

No single index does this well: the silhouette favours 2, Calinski-Harabasz favours many, and the elbow moves with the
range. What marks a natural k is that the k-th cluster gains far more than any cluster after it.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

LOOK_AHEAD = 3  # The curve runs this far past the range, so that the last k can be judged like the others.
_STANDS_OUT = 2.5
_STANDS_OUT_AT_TWO = 4.0  # The first split gains most even in shapeless data.
_FEW_KINDS, _MANY_COPIES = 5, 5  # So few distinct rows, repeated so often on average, are clusters as they stand.


class Choice(NamedTuple):
    k: int
    reason: str


def elbow(wcss: Sequence[float]) -> int:
    """The k whose point lies farthest below the line between the curve's ends. wcss[0] is for k=1."""
    if len(wcss) < 3:
        return len(wcss)
    slope = (wcss[-1] - wcss[0]) / (len(wcss) - 1)
    return 1 + max(range(1, len(wcss) - 1), key=lambda index: wcss[0] + slope * index - wcss[index])


def choose(wcss: Sequence[float], k_min: int, k_max: int, rows: int) -> Choice:
    """Picks k within the range, from a curve that starts at k=1 and may run past the range."""
    if k_min == k_max:
        return Choice(k_min, f"{k_min} is the only number of clusters that both the range and the data allow.")
    gains = {k: math.log(wcss[k - 2] / wcss[k - 1]) for k in range(2, len(wcss) + 1) if wcss[k - 1] > 0}
    prominence = {
        k: gain / max(*(gains[later] for later in gains if later > k), 1e-12)
        for k, gain in gains.items()
        if k + 1 in gains
    }
    natural = [k for k in prominence if prominence[k] >= (_STANDS_OUT_AT_TWO if k == 2 else _STANDS_OUT)]
    if inside := [k for k in natural if k_min <= k <= k_max]:
        k = max(inside, key=prominence.__getitem__)
        best_later = max(gains[later] for later in gains if later > k)
        reason = (
            f"The data falls naturally into {k} clusters: going from {k - 1} to {k} cuts the spread within clusters "
            f"by {_percent(gains[k])}, and no further cluster cuts it by more than {_percent(best_later)}."
        )
        return Choice(k, reason + _beyond(natural, k_max))
    if (k := len(wcss)) <= min(k_max, _FEW_KINDS) and rows >= _MANY_COPIES * k:  # The curve ran out of distinct rows.
        return Choice(k, f"The data has only {k} distinct rows, repeated many times, so each is a cluster.")
    k = min(max(elbow(wcss[:k_max]), k_min), k_max)
    reason = (
        f"The data has no clear natural number of clusters from {k_min} to {k_max}. {k} is the nearest to the elbow, "
        "where more clusters begin to add little, so take it as a useful way to divide the rows rather than as "
        "separate groups."
    )
    return Choice(k, reason + _beyond(natural, k_max))


def _beyond(natural: list[int], k_max: int) -> str:
    later = [k for k in natural if k > k_max]
    return f" The range may be too short: {later[0]} clusters stand out, so try a higher maximum." if later else ""


def _percent(gain: float) -> str:
    return f"{max(0.01, -math.expm1(-gain)):.0%}"
