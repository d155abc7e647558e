"""A start's way down, from one sample to the next, and the history that it leaves."""

import math
from collections.abc import Iterable
from itertools import repeat
from typing import NamedTuple

from engine.arrays import Floats
from engine.kmeans.data import Data
from engine.kmeans.lloyd import Descent, Iteration, Stopping, lloyd
from engine.kmeans.results import Stage
from engine.progress import Progress

_FINAL: Stage = "final"


class Settings(NamedTuple):
    random_starts: bool
    restarts: int
    stopping: Stopping
    trace: bool


class Path(NamedTuple):
    """How a start has fared so far. Every WCSS in it is on the scale of `data`, the rows it was last fitted to."""

    data: Data
    centroids: Floats
    wcss: float
    steps: tuple[tuple[Stage, Iteration], ...] = ()
    starts: tuple[float, ...] = ()
    descent: Descent | None = None  # If Lloyd's algorithm had the last word.

    def extended(self, stage: Stage, iterations: Iterable[Iteration]) -> "Path":
        return self._replace(steps=(*self.steps, *((stage, iteration) for iteration in iterations)))

    def followed(
        self, data: Data, stage: Stage, stopping: Stopping, progress: Progress, trace: bool, stride: float = 1.0
    ) -> "Path":
        """Goes on with Lloyd's algorithm, perhaps on other rows."""
        descent = lloyd(data, self.centroids, stopping, progress, trace=trace, stride=stride)
        path, iterations = self, descent.iterations
        if data is not self.data:
            path = self._restated(descent.initial_wcss)
        elif self.steps and len(iterations) == 2 and not iterations[1].moved:
            iterations = iterations[1:] if self.steps[-1][1].moved else []  # It only confirmed where the path stood.
        path = path.extended(stage, iterations)
        return path._replace(data=data, centroids=descent.centroids, wcss=descent.wcss, descent=descent)

    def _restated(self, wcss: float) -> "Path":
        """A sample flatters the centroids that were fitted to it. More rows have shown their WCSS to be this."""

        def restate(old: float) -> float:
            return wcss * (old / self.wcss) if 0 < self.wcss < math.inf else wcss + old

        steps = tuple((stage, step._replace(wcss=restate(step.wcss))) for stage, step in self.steps)
        return self._replace(steps=steps, starts=tuple(map(restate, self.starts)))


def descend_from(data: Data, start: Floats, settings: Settings, progress: Progress) -> Path:
    """One plain run of Lloyd's algorithm on all rows."""
    descent = lloyd(data, start, settings.stopping, progress, trace=settings.trace)
    steps = tuple(zip(repeat(_FINAL), descent.iterations))
    return Path(data, descent.centroids, descent.wcss, steps, (descent.wcss,), descent)
