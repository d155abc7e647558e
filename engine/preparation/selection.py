"""Which columns are clustered, which one identifies the rows, and why the others are left out."""

from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import BaseModel, ValidationError

from engine.errors import InvalidInput, quoted
from engine.options import ColumnOptions, FitOptions
from engine.preparation.names import Finder, says_numbered, says_person
from engine.preparation.roles import Role, role_of
from engine.stages import Pulse
from engine.tables import Column, Table
from engine.threads import map_columns

MOST_BYSTANDERS = 50


class Exclusion(BaseModel):
    column: str
    reason: str


@dataclass(frozen=True)
class Selection:
    features: dict[str, Role]
    columns: dict[str, ColumnOptions]
    excluded: list[Exclusion]
    id_column: str | None
    repeating_id: str | None  # An id that shows the rows to be events, not customers.
    bystanders: dict[str, Role]  # Left out of the fit, but worth profiling.


def spelt_as_in(options: FitOptions, names: Sequence[str]) -> FitOptions:
    """The options with each column named as the table names it. Refuses a column that the table lacks."""
    find = Finder(names).require
    spelt = {
        "features": options.features and [find(name, "features") for name in options.features],
        "exclude": [find(name, "exclude") for name in options.exclude],
        "id_column": None if options.id_column is None else find(options.id_column, "id_column"),
        "weight_column": None if options.weight_column is None else find(options.weight_column, "weight_column"),
        "columns": {find(name, "columns"): value for name, value in options.columns.items()},
    }
    try:
        return FitOptions.model_validate({name: getattr(options, name) for name in FitOptions.model_fields} | spelt)
    except ValidationError as error:
        raise InvalidInput("invalid_request", f"{error.errors()[0]['ctx']['error']}.") from None


def select(table: Table, options: FitOptions, pulse: Pulse = lambda: None) -> Selection:
    columns = {column.name: column for column in table.columns}
    roles = map_columns(lambda name: role_of(table, columns[name]), list(columns), table.rows, pulse)
    reserved = {options.id_column: "the id column", options.weight_column: "the weight column"}
    reserved |= dict.fromkeys(options.exclude, "named in exclude")
    names = options.features or _automatic_features(columns, roles, reserved, options)
    settings = options.columns.copy()
    for name in [] if options.features else names:
        if columns[name].type == "numeric" and roles[name] is Role.CATEGORY and name not in settings:
            settings[name] = ColumnOptions(type="categorical")  # Spelt out, so that a refit inherits it.
    features = {name: _role_as_feature(columns[name], settings.get(name)) for name in names}

    others = {name: role for name, role in roles.items() if name not in features}
    ids = {name: role for name, role in others.items() if name != options.weight_column}
    id_column, repeating_id = _identify(table, ids, options.id_column)
    bystanders = [name for name, role in ids.items() if role in (Role.NUMBER, Role.CATEGORY) and name != id_column]

    def reason(name: str, role: Role) -> str:
        if name == id_column and role in (Role.TEXT, Role.CODE):
            return "the id column"
        return reserved.get(name) or ("not among the features" if role.usable else role.value)

    return Selection(
        features=features,
        columns=settings,
        excluded=[Exclusion(column=name, reason=reason(name, role)) for name, role in others.items()],
        id_column=id_column,
        repeating_id=repeating_id,
        bystanders={name: roles[name] for name in bystanders[:MOST_BYSTANDERS] if not columns[name].stray},
    )


def _automatic_features(
    columns: dict[str, Column], roles: dict[str, Role], reserved: dict[str | None, str], options: FitOptions
) -> list[str]:
    free = [name for name in columns if name not in reserved]
    typed = {name for name, column in options.columns.items() if column.type}
    if chosen := [name for name in free if roles[name].usable or name in typed]:
        return chosen
    # With nothing else in the table, a constant or a run of numbers must be what the caller means.
    if chosen := [n for n in free if columns[n].type == "numeric" and roles[n] in (Role.CONSTANT, Role.ROW_NUMBER)]:
        return chosen
    found = "; ".join(f"{quoted(name)} is {reserved.get(name) or roles[name].value}" for name in list(columns)[:8])
    raise InvalidInput("no_features", f"No column can be clustered: {found}. Name the ones to use in features.")


def _role_as_feature(column: Column, options: ColumnOptions | None) -> Role:
    asked = options.type if options else None
    if column.type == "vector":
        if asked == "categorical":
            raise InvalidInput("invalid_request", f"{quoted(column.name)} holds lists, so it can't be categorical.")
        return Role.VECTOR
    wants_numbers = options is not None and bool(options.clip or options.transform)
    if asked == "categorical" or (asked is None and column.type in ("text", "code") and not wants_numbers):
        if wants_numbers:
            raise InvalidInput("invalid_request", f"{quoted(column.name)} is categorical: drop its clip and transform.")
        return Role.CATEGORY
    return Role.NUMBER


def _identify(table: Table, roles: dict[str, Role], given: str | None) -> tuple[str | None, str | None]:
    """The id column, and an id that repeats, if there is one."""

    def repeats(name: str) -> bool:
        cells = table.written(name).drop_nulls()
        return cells.n_unique() < len(cells)

    def having(*wanted: Role) -> list[str]:
        return [name for name, role in roles.items() if role in wanted]

    named = having(Role.IDENTIFIER) + [name for name in having(Role.ROW_NUMBER, Role.CODE) if says_person(name)]
    named.sort(key=lambda name: not says_person(name))
    if given is not None and roles[given] is Role.VECTOR:
        raise InvalidInput("invalid_request", f"{quoted(given)} holds lists, so it can't be the id_column.")
    complete = {column.name for column in table.columns if not column.missing}
    unnamed = sorted(having(Role.CODE, Role.TEXT), key=lambda name: not (says_person(name) or says_numbered(name)))
    candidates = [given] if given is not None else named[:3] + [name for name in unnamed if name in complete][:3]
    candidates += having(Role.ROW_NUMBER)
    repeating: list[str] = []
    for name in candidates:
        if not repeats(name):
            break
        repeating.append(name)
    else:
        name = next(iter(named), "")
    chosen = given if given is not None else name or None
    return chosen, next((n for n in repeating if n == chosen or (n in named and says_person(n))), None)
