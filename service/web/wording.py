"""Numbers and users' text, as the report writes them."""

import math
import re

from markupsafe import Markup

NOTHING = "\N{EN DASH}"
# Control characters and their like, which HTML and SVG can't hold, and overrides that would reverse what follows.
_UNWRITABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_JOINTS = re.compile(r"(?<=_)(?=[^_])|(?<=[a-z]{2})(?=[A-Z][a-z])")


def number(value: float | None, digits: int = 3) -> str:
    """At least `digits` significant digits, with an exponent only where there would be a long run of them."""
    if value is None or not math.isfinite(value):
        return NOTHING
    if 10 ** (digits - 1) <= abs(value) < 1e12:
        return f"{value:,.0f}"
    return f"{value + 0.0:,.{digits}g}"  # Adding zero turns -0 into 0.


def is_year(column: str, value: float) -> bool:
    """A year is written with no thousands mark."""
    return 1800 <= value <= 2200 and "year" in column.lower()


def percent(share: float) -> str:
    """Never rounds a few to none, or most to all."""
    if 0 < share < 0.001:
        return "<0.1%"
    if 0.999 < share < 1 - 1e-9:
        return ">99.9%"
    return f"{share:.1%}" if 0.001 <= share < 0.01 or 0.99 < share <= 0.999 else f"{share:.0%}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def clipped(text: str, length: int = 100) -> str:
    """Cut in the middle, since long names often differ only at their ends."""
    if len(text) > length:
        tail = length // 3
        text = f"{text[: length - tail - 1]}…{text[-tail:]}"
    return _UNWRITABLE.sub(" ", text)


def breakable(name: str) -> Markup:
    """In a narrow cell, `order_value` and `OrderValue` then wrap between their words."""
    return Markup("<wbr>").join(_JOINTS.split(name))
