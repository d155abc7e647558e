"""What each column of a table is good for."""

from enum import Enum

import numpy as np

from engine.arrays import Floats
from engine.preparation.names import (
    lacks_first_heading,
    says_day,
    says_day_of_month,
    says_identifier,
    says_kind,
    says_moment,
    says_numbered,
)
from engine.preparation.plan import level_key
from engine.tables import Column, Table

MOST_LEVELS = 30
HEAD_ROWS = 1000
EPOCH_SECONDS_IN_1980 = 315_532_800
SERIAL_DAYS = (7306, 54_789)  # 1920 to 2050, as spreadsheets count


class Role(Enum):
    """The values of the roles that are left out are the reasons that users see."""

    NUMBER = "number"
    CATEGORY = "category"
    VECTOR = "vector"
    IDENTIFIER = "an id"
    ROW_NUMBER = "a row number"
    CODE = "a code"
    DATE = "a date or time"
    TEXT = f"free text, or a category with more than {MOST_LEVELS} levels"
    CONSTANT = "constant"
    EMPTY = "empty"

    @property
    def usable(self) -> bool:
        return self in (Role.NUMBER, Role.CATEGORY, Role.VECTOR)


def role_of(table: Table, column: Column) -> Role:
    """Most columns show their role in their first rows, so the rest are read only to settle a doubt."""
    if column.type == "empty":
        return Role.EMPTY
    if column.type == "vector":
        return Role.VECTOR
    if says_identifier(column.name):
        return Role.IDENTIFIER
    if column.type == "date":
        return Role.DATE
    if column.stray:
        return Role.CODE if says_numbered(column.name) else Role.NUMBER
    head = table.slice(0, min(table.rows, HEAD_ROWS))
    if column.type == "numeric":
        if _is_index(table, column):
            return Role.ROW_NUMBER
        role = _role_of_numbers(column.name, head.numbers([column.name])[:, 0])
        if role is Role.NUMBER or head.rows == table.rows:
            return role
        return _role_of_numbers(column.name, table.numbers([column.name])[:, 0])
    levels = _count_levels(head, column.name)
    if levels <= MOST_LEVELS and head.rows < table.rows:
        levels = _count_levels(table, column.name)
    if levels <= 1 and not column.missing:
        return Role.CONSTANT
    if levels <= min(MOST_LEVELS, max(2, 0.8 * (table.rows - column.missing))):
        return Role.CATEGORY
    return Role.CODE if column.type == "code" else Role.TEXT


def _is_index(table: Table, column: Column) -> bool:
    """Distinct whole numbers under no heading, as pandas and R write the row numbers of a filtered or sorted frame."""
    if not (table.named and column.name == table.names[0] and lacks_first_heading(table.names)):
        return False
    values = table.numbers([column.name])[:, 0]
    return bool(((values >= 0) & (values == np.floor(values))).all()) and len(np.unique(values)) == len(values)


def _count_levels(table: Table, name: str) -> int:
    return len(set(map(level_key, table.levels(name).values)))


def _role_of_numbers(name: str, values: Floats) -> Role:
    values = values[~np.isnan(values)]
    if not len(values) or (lowest := values.min()) == values.max():
        return Role.CONSTANT
    if lowest >= EPOCH_SECONDS_IN_1980 and says_moment(name):
        return Role.DATE
    if SERIAL_DAYS[0] <= lowest and values.max() <= SERIAL_DAYS[1] and says_day(name):
        return Role.DATE
    if (values != np.floor(values)).any():
        return Role.NUMBER
    # A short run such as 1, 2, 3 or the years 2001 to 2020 may well be data.
    if len(values) >= (20 if lowest in (0, 1) else 100) and (np.diff(values) == 1).all():
        return Role.ROW_NUMBER
    if says_day_of_month(name) and lowest >= 1 and 28 <= values.max() <= 31:
        return Role.DATE
    if (lowest, values.max()) == (0, 1):
        return Role.NUMBER
    if says_kind(name):
        return Role.CATEGORY if len(np.unique(values)) <= MOST_LEVELS else Role.CODE
    return Role.CODE if says_numbered(name) else Role.NUMBER
