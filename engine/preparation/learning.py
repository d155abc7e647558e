"""Learning a plan from the training table, one column at a time so that only one is in memory."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Bools, Floats, Ints
from engine.errors import InvalidInput, quoted
from engine.options import ColumnOptions, FitOptions, Scale
from engine.preparation.plan import CategoryFeature, Feature, NumberFeature, Plan, VectorFeature, level_key
from engine.preparation.roles import Role
from engine.preparation.selection import Selection
from engine.preparation.statistics import moments, placeholder, quantiles
from engine.stages import Pulse
from engine.tables import ReadAs, Table
from engine.tables.cells.spelling import NUMBERS, spelling, text_label
from engine.threads import map_blocks, map_columns

CAP = 4.0
MOST_CHOSEN_LEVELS = 1000
LARGEST_VALUE = 1e300
SINGLE_PRECISION_WIDTH = 32


@dataclass(frozen=True)
class Shape:
    """How a feature looks once scaled, for the warnings."""

    variance: float
    long_tailed: bool = False
    log_helps: bool = False  # It has no log yet, and its longer tail points away from zero.
    placeholder: float | None = None


@dataclass(frozen=True)
class Training:
    plan: Plan
    shapes: dict[str, Shape]
    kept: Bools | None  # (table rows,); None when every row is clustered.
    weights: Floats | None  # (kept rows,)


def learn(table: Table, selection: Selection, options: FitOptions, pulse: Pulse) -> Training:
    names = list(selection.features)
    if all(name in options.columns and not options.columns[name].weight for name in names):
        raise InvalidInput("no_features", "Every feature has the weight 0, so all rows are alike. Give one more.")
    kept = _complete_rows(table, selection) if options.missing == "drop" else None
    weights = None if options.weight_column is None else _weights(table, options.weight_column, kept)
    # Rows of weight zero are labelled, but shape nothing.
    counted = kept if weights is None else (weights > 0) & (True if kept is None else kept)
    learner = _Learner(table, options, counted, None if weights is None else weights[counted], pulse)
    learnt = map_columns(
        lambda name: learner.feature(name, selection.features[name]), names, table.rows, pulse
    ).values()
    plan = Plan(
        features=[feature for feature, _ in learnt],
        metric=options.metric,
        missing=options.missing,
        nulls=_nulls(table.read_as),
        id_column=selection.id_column,
        table_columns=table.names,
    )
    numeric = [name for name, role in selection.features.items() if role is not Role.CATEGORY]
    if plan.width >= SINGLE_PRECISION_WIDTH and numeric and table.slice(0, 1).numbers(numeric).dtype == np.float32:
        plan.precision = "float32"
    shapes = {feature.name: shape for feature, shape in learnt}
    return Training(plan, shapes, kept, weights if weights is None or kept is None else weights[kept])


def folded_levels(table: Table, name: str) -> tuple[Ints, list[str]]:
    """A column's level codes (-1 where missing), with spellings of one level merged under the commonest, sorted."""
    levels = table.levels(name)
    codes, spellings = levels.codes, levels.values
    counts = dict(zip(spellings, np.bincount(codes + 1, minlength=len(spellings) + 1)[1:], strict=True))
    commonest: dict[str, str] = {}
    for level in sorted(spellings, key=lambda level: (-counts[level], level)):
        commonest.setdefault(level_key(level), level)
    slots = {key: slot for slot, key in enumerate(sorted(commonest))}
    merged = np.array([slots[level_key(level)] for level in spellings] + [-1], dtype=np.int32)
    return merged.take(codes), [commonest[key] for key in slots]


def _nulls(read_as: ReadAs) -> list[str]:
    """The file's `null` overrides, with numbers spelt plainly: other rows won't share its decimal mark."""
    decimal = read_as.decimal or "."
    return [(spelling(null).kind in NUMBERS and text_label(null, decimal)) or null for null in read_as.null]


def _complete_rows(table: Table, selection: Selection) -> Bools | None:
    kept = np.ones(table.rows, dtype=bool)
    for column in table.columns:
        if column.name not in selection.features or not (column.missing or column.type == "vector"):
            continue
        if selection.features[column.name] is Role.CATEGORY:
            kept &= table.levels(column.name).codes >= 0
        else:
            kept &= ~np.isnan(table.numbers([column.name])).any(axis=1)
    if not kept.any():
        raise InvalidInput("no_rows", 'Every row has a gap, so missing="drop" leaves none. Use "impute".')
    return None if kept.all() else kept


def _weights(table: Table, name: str, kept: Bools | None) -> Floats:
    cells = table.numbers([name])
    if cells.shape[1] > 1:
        raise InvalidInput("invalid_weights", f"{quoted(name)} holds lists, so it can't be the weight_column.")
    weights = cells[:, 0].astype(np.float64)
    if kept is not None:
        weights[~kept] = 0
    if len(bad := np.flatnonzero(~((weights >= 0) & (weights < 1e100)))):
        found = "no weight" if np.isnan(weights[bad[0]]) else f"the weight {weights[bad[0]]:g}"
        detail = f"Row {bad[0] + 1} has {found} in {quoted(name)}. Give every row a weight from 0 to 1e100."
        raise InvalidInput("invalid_weights", detail)
    if not weights.any():
        raise InvalidInput("invalid_weights", f"Every weight in {quoted(name)} is 0. Give some rows more.")
    return weights


def _empty_column(name: str) -> InvalidInput:
    return InvalidInput("empty_column", f"{quoted(name)} has no values. Leave it out of the features.")


@dataclass(frozen=True)
class _Learner:
    table: Table
    options: FitOptions
    counted: Bools | None  # (table rows,)
    weights: Floats | None  # (counted rows,)
    pulse: Pulse

    def feature(self, name: str, role: Role) -> tuple[Feature, Shape]:
        options, scale = self.options.columns.get(name, ColumnOptions()), self.options.resolved_scale
        if role is Role.CATEGORY:
            return self._category(name, options)
        cells = self.table.numbers([name])
        if role is Role.NUMBER:
            return self._number(name, cells[:, 0], options, scale)
        scale = "none" if scale == "auto" else scale

        def learn_some(start: int, stop: int) -> list[tuple[NumberFeature, Shape]]:
            # The copy reads each row once for all these positions.
            return [self._number(name, position, options, scale) for position in cells[:, start:stop].copy().T]

        learnt = [pair for block in map_blocks(learn_some, cells.shape[1], 8, self.pulse) for pair in block]
        vector = VectorFeature(name=name, coordinates=[coordinate for coordinate, _ in learnt])
        return vector, Shape(sum(shape.variance for _, shape in learnt))

    def _category(self, name: str, options: ColumnOptions) -> tuple[CategoryFeature, Shape]:
        codes, spellings = folded_levels(self.table, name)
        codes = codes if self.counted is None else codes[self.counted]
        totals = np.roll(np.bincount(codes + 1, self.weights, len(spellings) + 1), -1)  # The missing level is last.
        if self.options.missing != "impute":
            totals[-1] = 0
        levels = [level for level, total in zip([*spellings, None], totals, strict=True) if total]
        if not levels:
            raise _empty_column(name)
        if len(levels) > MOST_CHOSEN_LEVELS:
            detail = (
                f"{quoted(name)} has {len(levels):,} different values, and a category may have {MOST_CHOSEN_LEVELS:,}. "
                'Leave it out, or give it the type "numeric" if it holds amounts.'
            )
            raise InvalidInput("too_many_levels", detail)
        numeric = any(
            column.name == name and column.type == "numeric" and not column.stray for column in self.table.columns
        )
        variance = (1 - ((totals / totals.sum()) ** 2).sum()) / 2 * options.weight**2
        return CategoryFeature(name=name, levels=levels, numeric=numeric, weight=options.weight), Shape(variance)

    def _number(self, name: str, cells: Floats, options: ColumnOptions, scale: Scale) -> tuple[NumberFeature, Shape]:
        values, weights = self._ascending(cells)
        present = int(np.searchsorted(values, np.inf))  # NaN sorts last.
        if not present:
            raise _empty_column(name)
        if max(-values[0], values[present - 1]) > LARGEST_VALUE:
            raise InvalidInput("out_of_range", f"{quoted(name)} holds a value beyond {LARGEST_VALUE:g}. Rescale it.")
        shares = (0.5, *(options.clip or ()))
        seen = quantiles(values[:present], None if weights is None else weights[:present], shares)[0]
        feature = NumberFeature(name=name, fill=seen[0], weight=options.weight, imputed_cells=len(values) - present)
        suspect = placeholder(values[:present])
        feature.date = name in self.table.dates_read
        values[present:] = feature.fill
        if options.clip:
            feature.clip = (float(seen[1]), float(seen[2]))
            np.clip(values, *feature.clip, out=values)
        if options.transform:
            feature.log = True
            values = np.copysign(np.log1p(np.abs(values)), values)

        lowest, highest = float(values[0]), float(values[present - 1])
        mean, deviation, skewness, kurtosis = moments(values, weights, max(-lowest, highest))
        flag = values[np.searchsorted(values[:present], lowest, "right") % present] == highest
        if scale == "none":
            pass
        elif lowest == highest:
            feature.offset = lowest
        elif scale == "minmax" or (scale == "auto" and flag):
            feature.offset, feature.spread = lowest, highest - lowest
        else:
            feature.offset, feature.spread = mean, deviation
        if scale == "auto" and not flag:
            feature.cap = CAP
            if max(highest - mean, mean - lowest) / deviation > CAP:
                beyond = (values < mean - CAP * deviation) | (values > mean + CAP * deviation)
                feature.capped_cells = max(1, int(np.count_nonzero(beyond)))

        # A small, far segment skews a column too, but its kurtosis stays near the least possible, skewness² + 1.
        drawn_out = abs(skewness) > 8 or (abs(skewness) > 2.5 and kurtosis > skewness**2 + 4)
        log_helps = not feature.log and (highest > 0 if skewness > 0 else lowest < 0)
        variance = min(deviation / feature.spread * feature.weight, 1e150) ** 2
        return feature, Shape(variance, drawn_out and not flag, log_helps, suspect)

    def _ascending(self, cells: Floats) -> tuple[Floats, Floats | None]:
        """A sorted copy gives the extremes and the quantiles, and sums that don't depend on the order of the rows."""
        values = (cells if self.counted is None else cells[self.counted]).astype(np.float64)
        if self.weights is None:
            values.sort()
            return values, None
        order = np.argsort(values)
        return values[order], self.weights[order]
