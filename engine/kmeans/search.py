"""The default search: restarts and local search on a sample, then the best few race up to all rows."""

import math
from collections.abc import Iterable

import numpy as np

from engine.arrays import Floats
from engine.inputs import read_only
from engine.kmeans import cells
from engine.kmeans.assignment import nearest_squared
from engine.kmeans.breathing import breathe, merge_cheapest
from engine.kmeans.data import Data
from engine.kmeans.hartigan import Partition
from engine.kmeans.lloyd import Iteration, Stopping
from engine.kmeans.paths import Path, Settings
from engine.kmeans.results import Stage
from engine.kmeans.samples import MANY_CLUSTERS, telling_size
from engine.kmeans.seeding import greedy_plus_plus, random_rows
from engine.progress import PAIR_OVERHEAD, Progress

LIGHT_WORK = 4_000_000  # Up to this much work in a pass over the sample, Hartigan's method is used.
# What each of `restarts` may spend on swaps, counting a try as one pass. A sample's best isn't worth as much.
SWAP_WORK, SWAP_WORK_ON_A_SAMPLE = 20_000_000, 4_000_000
FINALISTS = 4
STRIDE = 1.7
_MOST_PASSES = 50
_THREAD_WORK = 100_000


class Search:
    """Looks for k clusters over a ladder of samples, smallest first."""

    def __init__(self, ladder: list[Data], k: int, settings: Settings, rng: np.random.Generator) -> None:
        self._ladder, self._k, self._settings, self._rng = ladder, k, settings, rng
        self._small = small = ladder[0]
        self._pass_work = len(small) * (k + 4) * (small.columns + PAIR_OVERHEAD)
        self._light = self._pass_work <= LIGHT_WORK and not small.cosine
        self._passes = min(settings.stopping.max_iter, _MOST_PASSES)
        self._rough = Stopping(self._passes, max(settings.stopping.tol, 2e-4))
        self._fine = Stopping(self._passes, max(settings.stopping.tol, 3e-5))
        telling = telling_size(ladder[-1], k)
        self._telling_rung = min(ladder, key=lambda rung: abs(math.log(len(rung) / telling)))

    def run(self, progress: Progress, hints: Iterable[Floats] = ()) -> Path:
        """The best path, finished on the last rung. Hints are centroids of any number, to start from as well."""
        paths = self._starts([self.resized(hint, progress) for hint in hints], progress.part(0, 0.3))
        if self._light:
            paths = [self._swapped(paths[0], progress.part(0.3, 0.4)), *paths[1:]]
        for height, rung in enumerate(self._ladder):
            part = progress.part(0.4 + 0.6 * height / len(self._ladder), 0.4 + 0.6 * (height + 1) / len(self._ladder))
            if height:
                paths = self._climbed(self._contenders(paths, rung), rung, part.part(0, 0.5))
            if rung is self._telling_rung and self._needs_breathing(paths[0]):
                paths = [self._breathed(paths[0], part.part(0.5, 1))]
        best, settings = paths[0], self._settings
        if best.descent is None or best.steps[-1][0] != "final":
            best = best.followed(
                best.data, "final", settings.stopping, progress.part(1, 1), settings.trace, self._stride
            )
        return best

    def resized(self, centroids: Floats, progress: Progress) -> Floats:
        """The centroids, grown or shrunk to k."""
        small = self._small
        if len(centroids) <= self._k:
            grown = greedy_plus_plus(small, self._k, self._rng, progress, centroids)
            return np.concatenate([centroids, grown[len(centroids) :]])
        labels = nearest_squared(small.rows, read_only(centroids), progress)[0]
        masses = np.bincount(labels, small.weights if small.weights.size else None, len(centroids))
        return merge_cheapest(centroids, masses.astype(np.float64), self._k, small.cosine, progress)

    @property
    def _stride(self) -> float:
        return 1.0 if self._settings.trace else STRIDE

    def _starts(self, hints: list[Floats], progress: Progress) -> list[Path]:
        """Every start's descent on the smallest sample, best first."""
        small, restarts = self._small, self._settings.restarts
        count = restarts + len(hints)
        seeds = self._rng.integers(2**63, size=count)
        _ = small.tiled  # Laid out once, before the threads share it.

        def start(index: int) -> Path:
            rng, part = np.random.default_rng(seeds[index]), progress.part(index / count, (index + 1) / count)
            part.report()
            if index >= restarts:
                return self._descended(hints[index - restarts], part)
            if self._settings.random_starts:
                return self._descended(random_rows(small, self._k, rng), part)
            return self._descended(greedy_plus_plus(small, self._k, rng, part), part)

        block = 1 if self._pass_work > _THREAD_WORK else count
        paths = [
            path for done in progress.map(lambda a, b: list(map(start, range(a, b))), count, block) for path in done
        ]
        starts = tuple(path.wcss for path in paths[:restarts])
        return [path._replace(starts=starts) for path in sorted(paths, key=lambda path: path.wcss)]

    def _descended(self, start: Floats, progress: Progress) -> Path:
        small, trace = self._small, self._settings.trace
        if trace or not self._light:  # A trace is the textbook's table, so it needs Lloyd's steps.
            return Path(small, start, math.inf).followed(small, "start", self._rough, progress, trace)
        partition = Partition(small.tiled, start)
        steps = partition.descend(self._passes)
        return Path(small, partition.centroids, partition.wcss).extended("start", (Iteration(*step) for step in steps))

    def _swapped(self, path: Path, progress: Progress) -> Path:
        affordable = (SWAP_WORK if len(self._ladder) == 1 else SWAP_WORK_ON_A_SAMPLE) // self._pass_work
        tries = self._settings.restarts * min(self._k * max(2, self._k // 4), affordable)
        block = max(1, 10 * LIGHT_WORK // self._pass_work)
        partition = Partition(self._small.tiled, path.centroids)
        partition.descend(self._passes)
        steps = [(partition.wcss, 0)]
        for done in range(0, tries, block):
            steps += partition.swap(min(block, tries - done), self._passes, self._rng)
            progress.report((done + block) / tries)
        gains = [Iteration(*step) for step in steps if step[0] < path.wcss * (1 - 1e-9)]
        if not gains:
            return path
        if self._settings.trace:
            gains = [Iteration(partition.wcss, sum(gain.moved for gain in gains), partition.centroids)]
        return path.extended("search", gains)._replace(centroids=partition.centroids, wcss=partition.wcss, descent=None)

    def _needs_breathing(self, path: Path) -> bool:
        tiled = self._small.tiled
        # Float32 tiles can't see into clusters that are tiny beside their distance from the origin.
        mass = tiled.mean_weight * len(tiled.points)
        unresolved = math.sqrt(path.wcss / mass) * tiled.scale < 1e-5
        many = self._k >= MANY_CLUSTERS and len(path.data) > 20 * self._k
        return path.wcss > 0 and (many or unresolved or not self._light)

    def _breathed(self, path: Path, progress: Progress) -> Path:
        data, trace = path.data, self._settings.trace
        if path.descent is None:
            path = path.followed(data, "search", self._fine, progress, trace)
        assert path.descent is not None
        breaths = self._settings.restarts * (2 if data.columns <= cells.MOST_COLUMNS else 1)
        for descent in breathe(data, path.descent, breaths, self._fine, self._rng, progress):
            assert path.descent is not None
            moved = int(np.count_nonzero(descent.labels != path.descent.labels))
            path = path.extended("search", [Iteration(descent.wcss, moved, descent.centroids if trace else None)])
            path = path._replace(centroids=descent.centroids, wcss=descent.wcss, descent=descent)
        return path

    def _contenders(self, paths: list[Path], rung: Data) -> list[Path]:
        """The different solutions that their sample can't tell from the best."""
        best, most = paths[0], round(FINALISTS * self._settings.restarts / 10)
        if len(rung) > 200_000 or self._k >= 2 * MANY_CLUSTERS:
            most = 1
        elif len(rung) > 50_000:
            most //= 2
        chosen = [best]
        for path in paths[1:]:
            close = path.wcss <= best.wcss * (1 + 1 / math.sqrt(len(best.data)))
            if len(chosen) < most and close and not any(_alike(path, other) for other in chosen):
                chosen.append(path)
        return chosen

    def _climbed(self, paths: list[Path], rung: Data, progress: Progress) -> list[Path]:
        settings, last = self._settings, rung is self._ladder[-1]
        breathing_next = self._k >= MANY_CLUSTERS and len(rung) <= len(self._telling_rung)
        provisional = self._fine if rung is self._telling_rung else self._rough
        stopping = provisional if breathing_next else settings.stopping
        stage: Stage = "final" if last and not breathing_next else "refine"

        def climb(index: int, _: int) -> Path:
            part = progress.part(index / len(paths), (index + 1) / len(paths))
            return paths[index].followed(rung, stage, stopping, part, settings.trace, self._stride)

        return sorted(progress.map(climb, len(paths), 1), key=lambda path: path.wcss)


def _alike(one: Path, other: Path) -> bool:
    """Whether every centroid has a twin in the other solution, far nearer than its own neighbours are."""
    with np.errstate(over="ignore"):
        across = np.square(one.centroids[:, None] - other.centroids).sum(axis=2)
    across.sort(axis=1)
    return bool((across[:, 0] <= 0.02 * across[:, 1]).all())
