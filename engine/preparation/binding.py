"""Matching the columns of new rows to a plan's features."""

from dataclasses import dataclass

from engine.errors import InvalidInput, quoted
from engine.preparation.names import Finder
from engine.preparation.plan import CategoryFeature, Plan
from engine.tables import Table


@dataclass(frozen=True)
class Binding:
    """A table's own names for what a plan needs, in the plan's order."""

    numbers: list[str]
    categories: list[str]
    id_column: str | None = None

    @classmethod
    def of(cls, plan: Plan, names: list[str], id_column: str | None) -> "Binding":
        """`names` has one entry for each feature."""
        pairs = [
            (name, isinstance(feature, CategoryFeature)) for name, feature in zip(names, plan.features, strict=True)
        ]
        numbers = [name for name, is_category in pairs if not is_category]
        return cls(numbers, [name for name, is_category in pairs if is_category], id_column)


def bind_by_name(plan: Plan, columns: list[str]) -> Binding:
    finder = Finder(columns)
    names = [finder.require(feature.name, "The model") for feature in plan.features]
    return Binding.of(plan, names, None if plan.id_column is None else finder.get(plan.id_column))


def bind(plan: Plan, table: Table) -> Binding:
    return bind_columns(plan, table.names, table.named)


def bind_columns(plan: Plan, columns: list[str], named: bool) -> Binding:
    """Named columns match by name. Unnamed ones follow the features, or else the training table, by their count."""
    if named:
        return bind_by_name(plan, columns)
    count, features = len(columns), [feature.name for feature in plan.features]
    if count == len(features):
        return Binding.of(plan, columns, None)
    if count == len(plan.table_columns):
        at = dict(zip(plan.table_columns, columns, strict=True))
        return Binding.of(plan, [at[name] for name in features], None if plan.id_column is None else at[plan.id_column])
    if count == plan.scaled_width and not any(isinstance(feature, CategoryFeature) for feature in plan.features):
        return Binding(columns, [])  # An embedding, sent as a plain matrix.
    listed = ", ".join(map(quoted, features[:12])) + (", ..." if len(features) > 12 else "")
    if count == 1:
        remedy = "A flat list is read as one column; to send one row, nest it: [[...]]."
    else:
        remedy = "Send the features in that order, or name the columns."
    detail = f"Each row has {count} value{'s' * (count != 1)}, but the features are {len(features)}: {listed}. {remedy}"
    raise InvalidInput("wrong_width", detail)
