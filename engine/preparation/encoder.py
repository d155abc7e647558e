"""Replaying a plan on rows: the one road from a table to points, for fitting, predicting and scoring alike."""

import math
from dataclasses import dataclass, field

import numpy as np

from engine.arrays import Bools, Floats, Ints
from engine.errors import InvalidInput, quoted
from engine.inputs import read_only
from engine.preparation import kernels
from engine.preparation.binding import Binding
from engine.preparation.plan import LEVEL_HEIGHT, CategoryFeature, NumberFeature, Plan, level_key
from engine.tables import Table
from engine.tables.cells.spelling import PLACEHOLDERS

CELLS_IN_A_BLOCK = 1 << 19
UNSEEN, UNSEEN_GAP = -1, -2


@dataclass(slots=True)
class Encoded:
    points: Floats  # (rows, width)
    dropped: Bools | None = None  # Rows that get no label, because they have a gap.
    bounded: Ints | None = None  # Rows that a clip or a cap changed...
    unbounded_points: Floats | None = None  # ...and where they lie without it.
    novelty: Floats | None = None  # Squared distance that unseen categories add, the same to every centroid.
    unseen: dict[str, list[str]] = field(default_factory=dict)

    @property
    def special_rows(self) -> Ints:
        """The rows about which there is more to know than their points. Some may come twice."""
        marked = [np.flatnonzero(marks) for marks in (self.dropped, self.novelty) if marks is not None]
        return np.concatenate([*marked, np.empty(0, np.intp) if self.bounded is None else self.bounded])


class Encoder:
    """A plan, laid out as arrays."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self._width = plan.scaled_width
        self.block_rows = min(max(256, CELLS_IN_A_BLOCK // self._width), 65_536)
        self._categories: list[tuple[CategoryFeature, dict[str | None, int], int]] = []
        self._numbers: list[NumberFeature] = []
        targets: list[int] = []
        for feature, span in zip(plan.features, plan.spans, strict=True):
            if isinstance(feature, CategoryFeature):
                slots, gaps = feature.slots, [*plan.nulls, *(PLACEHOLDERS if feature.numeric else ())]
                nulls = dict.fromkeys(map(level_key, gaps), slots.get(None, UNSEEN_GAP))
                self._categories.append((feature, {None: UNSEEN_GAP} | nulls | slots, span.start))
            else:
                self._numbers += feature.coordinates
                targets += range(span.start, span.stop)
        self._targets = np.array(targets, dtype=np.intp)
        self._recipe = np.array([_recipe(number) for number in self._numbers]).reshape(-1, 8)
        self._unbounded_recipe = self._recipe.copy()
        self._unbounded_recipe[:, [kernels.LOW, kernels.HIGH, kernels.CAP]] = -math.inf, math.inf, math.inf
        self._null_numbers = plan.null_numbers
        if plan.projection:
            self._mean, self._axes = np.array(plan.projection.mean), np.array(plan.projection.axes)

    def encode(self, table: Table, binding: Binding, first_row: int = 0) -> Encoded:
        """`first_row` is where these rows start in the whole table, for messages."""
        scaled = (np.zeros if self._categories else np.empty)((table.rows, self._width))
        values = self.numbers(table, binding)
        gappy, bounded, gaps, bounds = kernels.scale_numbers(read_only(values), self._recipe, self._targets, scaled)
        if gaps and self.plan.missing == "error":
            row, number = np.argwhere(np.isnan(values))[0]
            raise _gap_error(self._numbers[number].name, first_row + row)
        encoded = Encoded(scaled)
        if self._categories:
            gaps += self._place_categories(table, binding, first_row, encoded, gappy)
        if gaps and self.plan.missing == "drop":
            encoded.dropped = gappy
        if bounds:
            encoded.bounded = np.flatnonzero(bounded)
            loose = scaled[encoded.bounded]
            kernels.scale_numbers(read_only(values[encoded.bounded]), self._unbounded_recipe, self._targets, loose)
            encoded.unbounded_points = self.finish(loose)
        encoded.points = self.finish(scaled)
        if self.plan.metric == "cosine":
            zero = ~encoded.points.any(axis=1) & (True if encoded.dropped is None else ~encoded.dropped)
            if zero.any():
                detail = (
                    f"Row {first_row + zero.argmax() + 1} is all zeros, so it has no direction for the cosine metric."
                )
                raise InvalidInput("zero_row", f"{detail} Remove it, or use the euclidean metric.")
        return encoded

    def numbers(self, table: Table, binding: Binding) -> Floats:
        """The numeric features as (rows, numbers), in their own units."""
        if not binding.numbers:
            return np.empty((table.rows, 0))
        values = table.numbers(binding.numbers)
        if values.shape[1] != len(self._numbers):
            detail = f"Each row has {values.shape[1]} numbers, counting those in lists, but the model takes"
            raise InvalidInput("wrong_width", f"{detail} {len(self._numbers)}. Send lists as long as in training.")
        if dates := table.dates_read:
            features = (feature for feature in self.plan.features if not isinstance(feature, CategoryFeature))
            for feature, name in zip(features, binding.numbers, strict=False):
                if name in dates and not feature.coordinates[0].date:
                    raise InvalidInput(
                        "not_a_number", f"Column {quoted(name)} holds dates, not numbers as in training."
                    )
        if self._null_numbers:
            values = np.where(np.isin(values, self._null_numbers), np.nan, values)
        return np.ascontiguousarray(values, dtype=np.float64)

    def scale(self, rows: Floats) -> Floats:
        """Scales the numbers in `rows`, which are laid out like scaled rows but hold the features' own units."""
        scaled = rows.copy()
        kernels.scale_numbers(read_only(rows.take(self._targets, axis=1)), self._recipe, self._targets, scaled)
        return scaled

    def finish(self, scaled: Floats) -> Floats:
        """From scaled rows, which may be overwritten, to points in the space that is clustered."""
        if self.plan.projection:
            scaled = kernels.project(scaled, self._mean, self._axes)
        if self.plan.metric == "cosine":
            kernels.normalise(scaled)
        return scaled.astype(self.plan.precision, copy=False)

    def unproject(self, points: Floats) -> Floats:
        """The scaled rows that lie on the principal components at `points`."""
        if not self.plan.projection:
            return points
        scaled = kernels.project(np.array(points), np.zeros(points.shape[1]), self._axes.T.copy())
        scaled += self._mean
        return scaled

    def _place_categories(self, table: Table, binding: Binding, first_row: int, encoded: Encoded, gappy: Bools) -> int:
        """Sets each row's one-hot coordinates, marks the rows with a gap, and counts the gaps."""
        gaps, every_row = 0, np.arange(table.rows)
        for (feature, slots, start), name in zip(self._categories, binding.categories, strict=True):
            levels = table.levels(name, words=not feature.numeric)
            lookup = [slots.get(level_key(level), UNSEEN) for level in levels.values] + [slots[None]]
            chosen, rows = np.array(lookup).take(levels.codes), every_row
            if chosen.min() < 0:
                absent = chosen == UNSEEN_GAP
                if absent.any() and self.plan.missing == "error":
                    raise _gap_error(feature.name, first_row + absent.argmax())
                gappy |= absent
                gaps += int(absent.sum())
                if (unseen := chosen == UNSEEN).any():
                    encoded.unseen[feature.name] = [levels.values[code] for code in np.unique(levels.codes[unseen])[:5]]
                if self.plan.metric == "euclidean" and not self.plan.projection:
                    added = (chosen < 0) * (LEVEL_HEIGHT * feature.weight) ** 2
                    encoded.novelty = added if encoded.novelty is None else encoded.novelty + added
                chosen, rows = chosen[chosen >= 0], rows[chosen >= 0]
            encoded.points[rows, start + chosen] = LEVEL_HEIGHT * feature.weight
        return gaps


def _recipe(number: NumberFeature) -> tuple[float, ...]:
    low, high = number.clip or (-math.inf, math.inf)
    return number.fill, low, high, number.log, number.offset, number.spread, number.cap or math.inf, number.weight


def _gap_error(name: str, row: int | np.integer) -> InvalidInput:
    detail = f'Row {row + 1} has no value in {quoted(name)}, and missing is "error". Fill the gap, or use "impute".'
    return InvalidInput("missing_value", detail)
