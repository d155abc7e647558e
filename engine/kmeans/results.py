"""What a fit returns."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from engine.arrays import Floats, Ints

# The winning start's own descent; a gain by local search; a descent on a larger sample; the descent on all rows.
Stage = Literal["start", "search", "refine", "final"]


class Step(NamedTuple):
    """One iteration. For a step taken on a sample, `wcss` is an estimate for all rows and `moved` counts its rows."""

    iteration: int
    wcss: float
    moved: int
    stage: Stage


@dataclass(frozen=True, eq=False)
class TraceStep:
    """One iteration's table: the centroids that rows were assigned to, and the WCSS after they moved."""

    iteration: int
    centroids: Floats  # (k, columns)
    distances: Floats  # (rows, k)
    labels: Ints  # (rows,)
    wcss: float


@dataclass(frozen=True, eq=False)
class Clustering:
    centroids: Floats  # (k, columns), float64
    labels: Ints  # (rows,), int32: always what `nearest` gives for these centroids
    wcss: float
    iterations: int  # The length of the history.
    converged: bool
    history: tuple[Step, ...]
    restarts: tuple[float, ...]  # Each start's WCSS, on the scale of all rows.
    trace: tuple[TraceStep, ...]
