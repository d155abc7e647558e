"""The report's charts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.ticker import MaxNLocator

from engine.segments.report import Findings, HistoryStep, Picture, SweepSummary
from service.web.canvas import ACCENT, INK, MUTED, Chart, chart
from service.web.segments import FEW_SEGMENTS, Look, Segment
from service.web.style import TONES
from service.web.wording import clipped

MOST_TICKS = 25
MOST_MARKED_STEPS = 60
WIDE_FROM = 21  # With this many segments, the silhouette plot, and so its neighbour, take the report's whole width.
STAGES = {
    "start": "First descent",
    "search": "Local search",
    "refine": "On a larger sample",
    "final": "On all rows",
}


@dataclass(frozen=True)
class Charts:
    """None where a model has nothing to draw."""

    map: Chart
    elbow: Chart | None
    silhouette_by_k: Chart | None
    silhouettes: Chart | None
    convergence: Chart | None


def draw_charts(findings: Findings, segments: list[Segment]) -> Charts:
    report, picture = findings.report, findings.picture
    ids = [cluster.id for cluster in report.clusters]
    width = 440 if len(ids) < WIDE_FROM else 920
    elbow = by_k = silhouettes = None
    if (sweep := report.sweep) and len(sweep.candidates) > 1:
        elbow = chart(partial(_elbow, sweep))
        if any(candidate.silhouette is not None for candidate in sweep.candidates):
            by_k = chart(partial(_silhouette_by_k, sweep))
    if (score := report.silhouette.score) is not None:
        silhouettes = chart(partial(_silhouettes, picture, segments, score), width)
    size = (500, 380) if len(ids) <= FEW_SEGMENTS else (640, 520)
    convergence = chart(partial(_convergence, report.history), width) if report.history else None
    return Charts(chart(partial(_map, picture, ids, segments), *size), elbow, by_k, silhouettes, convergence)


def _map(picture: Picture, ids: list[int], segments: list[Segment], axes: Axes) -> None:
    points, slots = np.reshape(picture.points, (-1, 2)), np.searchsorted(ids, picture.labels)
    few_points, few_segments = len(points) <= 300, len(ids) <= FEW_SEGMENTS
    # Past a few segments, shapes are too small to tell apart, and one line for each colour is much quicker to draw.
    groups = slots if few_segments else slots % len(TONES)
    for group in np.unique(groups).tolist():
        look = Look(group)
        marker = look.marker if few_segments else "o"
        size = (6 if few_points else 4) * {"*": 1.5, "D": 0.85, "s": 0.9}.get(marker, 1.1)
        members = points[groups == group]
        axes.plot(*members.T, ls="", marker=marker, ms=size, mew=0, c=look.colour, alpha=0.8 if few_points else 0.6)
    for segment in reversed(segments):  # The largest come first, and so end on top.
        ring = {"boxstyle": "circle,pad=0.22", "fc": "white", "ec": segment.colour, "lw": 2 if few_segments else 1.2}
        x, y = picture.centers[segment.slot]
        size = 12 if few_segments else 8
        axes.text(x, y, str(segment.cluster.id), size=size, weight="bold", ha="center", va="center", bbox=ring)
    axes.update_datalim(picture.centers)
    axes.autoscale_view()
    axes.set(xlabel=clipped(picture.axes[0], 50), ylabel=clipped(picture.axes[1], 44))
    if not picture.axes[1]:  # One dimension, with a lane for each segment.
        axes.set_yticks([])


def _elbow(sweep: SweepSummary, axes: Axes) -> None:
    _curve_over_k(axes, sweep, {candidate.k: candidate.wcss for candidate in sweep.candidates}, "WCSS")
    axes.set_ylim(bottom=0)


def _silhouette_by_k(sweep: SweepSummary, axes: Axes) -> None:
    scores = {each.k: each.silhouette for each in sweep.candidates if each.silhouette is not None}
    _curve_over_k(axes, sweep, scores, "Mean silhouette")
    axes.set_ylim(
        min(0, *scores.values()), 1.2 * max(0.1, *scores.values())
    )  # From 0, so that a ripple looks like one.


def _curve_over_k(axes: Axes, sweep: SweepSummary, values: dict[int, float], label: str) -> None:
    axes.plot(list(values), list(values.values()), c=ACCENT, marker="o", ms=5 if len(values) <= MOST_TICKS else 2)
    axes.axvline(sweep.chosen, c=MUTED, ls=":", lw=1)
    if sweep.chosen in values:
        chosen = f"Chosen: {sweep.chosen}"
        axes.plot(sweep.chosen, values[sweep.chosen], "o", ms=11, c=TONES[1], mec=INK, label=chosen)
        axes.legend(loc="best", handletextpad=0.2)
    axes.margins(y=0.12)
    axes.xaxis.set_major_locator(MaxNLocator(12, integer=True, min_n_ticks=1))
    axes.set(xlabel="Number of segments (k)", ylabel=label)


def _silhouettes(picture: Picture, segments: list[Segment], score: float, axes: Axes) -> None:
    """Bands of equal width, so that a small segment shows as well as a large one."""
    profiles = [picture.silhouettes[segment.slot] or [0.0] for segment in segments]
    bands = [_band(place, profile) for place, profile in enumerate(profiles)]
    axes.add_collection(PolyCollection(bands, facecolors=[segment.colour for segment in segments], linewidths=0))
    axes.axhline(score, c=INK, ls="--", lw=1)
    axes.axhline(0, c=MUTED, lw=0.8)
    every = -(-len(segments) // MOST_TICKS)
    axes.set_xticks(range(0, len(segments), every), [str(segment.cluster.id) for segment in segments[::every]])
    axes.grid(False, axis="x")
    lowest = min(0, *map(min, profiles))
    axes.set(xlim=(-0.6, len(segments) - 0.4), ylim=(lowest - 0.03, 1.03), xlabel="Segment", ylabel="Silhouette")


def _band(place: int, profile: Sequence[float]) -> list[tuple[float, float]]:
    heights = [*profile, *profile] if len(profile) == 1 else profile
    across = np.linspace(place - 0.43, place + 0.43, len(heights)).tolist()
    return [(across[0], 0), *zip(across, heights, strict=True), (across[-1], 0)]


def _convergence(history: list[HistoryStep], axes: Axes) -> None:
    axes.plot([step.iteration for step in history], [step.wcss for step in history], c=MUTED, lw=1)
    stages = list(dict.fromkeys(step.stage for step in history))
    for slot, stage in enumerate(stages):
        steps, look = np.array([(step.iteration, step.wcss) for step in history if step.stage == stage]), Look(slot)
        size = 6 if len(history) <= MOST_MARKED_STEPS else 3.5
        axes.plot(*steps.T, ls="", marker=look.marker, ms=size, mew=0, c=look.colour, label=STAGES.get(stage, stage))
    if len(stages) > 1:
        axes.legend(loc="upper right", handletextpad=0.2)
    axes.xaxis.set_major_locator(MaxNLocator(8, integer=True, min_n_ticks=1))
    axes.set(xlabel="Iteration", ylabel="WCSS")
