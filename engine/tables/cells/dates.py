"""Dates as numbers."""

import numpy as np
import polars as pl

from engine.arrays import Floats

_DAYS = (
    *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y"),
    *("%d %B %Y", "%d-%B-%Y", "%B %d, %Y", "%B %d %Y"),
)
_TIMES = ("", " %H:%M:%S%.f", " %H:%M", " %H:%M:%S%.f%#z", " %I:%M:%S %p", " %I:%M %p")
_MICROSECONDS_A_DAY = 86_400e6


def are_yyyymmdd(values: Floats) -> bool:
    """Whether these numbers, none of them NaN, all spell a day between 1900 and 2100."""
    month, day = values // 100 % 100, values % 100
    in_range = (values > 1900_00_00) & (values < 2100_00_00) & (values % 1 == 0)
    return bool((in_range & (month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)).all())


def days_since_1970(dates: list[str | None]) -> Floats | None:
    """None unless exactly one reading fits them all: 01/02/2024 alone has two, and a two-digit year has none."""
    text = pl.Series(dates, dtype=pl.String).str.replace(r"(\d)T(\d)", "$1 $2").str.replace("Z$", "+00:00")
    if not text.str.contains(r"\d{4}").all():
        return None
    readings: list[Floats] = [days for day in _DAYS if (days := _read(text, day)) is not None]
    if not readings or not all(np.array_equal(days, readings[0], equal_nan=True) for days in readings):
        return None
    return readings[0]


def _read(text: pl.Series, day: str) -> Floats | None:
    if not text.str.contains(r"^\d{4}" if day.startswith("%Y") else r"^(?:\d\d?\D|\D)").all():
        return None
    days = np.full(len(text), np.nan)
    for time in _TIMES:
        moments = text.str.to_datetime(day + time, time_unit="us", strict=False)
        days = np.fmin(days, moments.cast(pl.Int64).to_numpy() / _MICROSECONDS_A_DAY)
        if np.isnan(days).sum() == text.null_count():
            return np.asarray(days, np.float64)
    return None
