"""What the text of one cell says: a number in some notation, a gap, a date, a code or a word."""

import math
import re
import unicodedata
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from engine.tables.options import DecimalMark


class Kind(IntEnum):
    MISSING = 0
    PLACEHOLDER = 1  # None, -: a gap among numbers, but a category among words
    PLAIN = 2  # 12, or any number of a typed source: the same under either decimal mark
    POINT = 3  # 1.5, 1,234,567
    COMMA = 4  # 1,5, 1.234.567
    POINT_OR_GROUP = 5  # 1.234
    COMMA_OR_GROUP = 6  # 1,234
    DIGITS = 7  # 007, or too many digits for a float
    BOOLEAN = 8
    INFINITE = 9
    DATE = 10
    CODE = 11  # C536379
    BAND = 12  # 3+, <5, 18-25
    WORD = 13
    VECTOR = 14


GAPS = (Kind.MISSING, Kind.PLACEHOLDER)
NUMBERS = (Kind.PLAIN, Kind.POINT, Kind.COMMA, Kind.POINT_OR_GROUP, Kind.COMMA_OR_GROUP, Kind.DIGITS)
GROUPED_UNDER = {".": Kind.COMMA_OR_GROUP, ",": Kind.POINT_OR_GROUP}  # by decimal mark
MOST_DIGITS = 15  # that a float always holds exactly


class Spelling(NamedTuple):
    kind: Kind
    value: float = math.nan  # with a mark that could be either taken as the decimal one
    places: int | None = None  # set if the value is the text's digits alone, with this many after the mark
    unit: str = ""  # a currency or percent sign

    def under(self, decimal: DecimalMark) -> float:
        """The value, with 1.234 or 1,234 settled by this decimal mark."""
        return round(self.value * 1000) if self.kind is GROUPED_UNDER[decimal] else self.value


MISSING_SPELLINGS = {
    "",
    "na",
    "n/a",
    "n.a.",
    "nan",
    "-nan",
    "null",
    "(null)",
    "<na>",
    "<null>",
    "nat",
    "\\n",
    "?",
    "(blank)",
}
_NAMES = {"Na", "Nan", "Nat"}  # sodium and people, unlike NA, NaN and NaT
_SPREADSHEET_ERROR = re.compile(
    r"#(n/a( n/a)?|na|nv|div/0!|value!|wert!|valeur!|ref!|bezug!|name\?|nom\?|num!|zahl!|null!|spill!|calc!|error!)"
)
PLACEHOLDERS = {"none", "nil", "missing", "undefined", "n.a", "n.d.", "-", "--", "---", "\u2013", "\u2014", ".", ".."}
_BOOLEANS = {"true": 1.0, "false": 0.0}
_INFINITE = re.compile(r"[+-]?(inf|infinity|∞)")

_UNIT = r"(?:US|AU|CA|NZ|HK|[ACRS])?\$|[€£¥₹₩₽₺₪₫₴₦₱฿¢%円元]"
_CURRENCY_WORD = r"USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|BRL|MXN|SEK|NOK|DKK|PLN|CZK|ZAR|kr\.?|zł|Kč|Rs\.?"
_DRESSED = re.compile(
    rf"(?P<before>[(+-]?) ?(?:(?P<prefix>{_UNIT}|(?:{_CURRENCY_WORD})(?= )) ?)?(?P<between>[(+-]?)"
    r"(?P<digits>[0-9.,](?:[0-9.,' ]*[0-9.])?)(?P<exponent>[eE][+-]?[0-9]{1,3})?"
    rf"(?P<after>[)-]?)(?: ?(?P<suffix>{_UNIT}|{_CURRENCY_WORD}))?(?P<last>\)?)"
)
_ACCOUNTING_ZERO = re.compile(r"([$€£]) *-|- +([$€£])")
_SIGNS = {"": 1, "+": 1, "-": -1, "()": -1}
_WHOLE = re.compile(r"\d+|[1-9]\d{0,2}(?:[ ']\d{3})+")
_EITHER = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_GROUPS = r"[1-9]\d{0,2}(?P<group>[%s '])\d{3}(?:(?P=group)\d{3})*"
_WITH_POINT = re.compile(rf"(?:\d*|{_GROUPS % ','}|[1-9]\d?(?:,\d\d)+,\d{{3}})(?:\.(?P<fraction>\d*))?")
_WITH_COMMA = re.compile(rf"(?:\d*|{_GROUPS % '.'})(?:,(?P<fraction>\d+))?")
_TYPOGRAPHY = str.maketrans({"\u2212": "-", "\u2013": "-", "\u2019": "'"})

_MONTH = r"(?:jan|feb|m[aä]r|apr|ma[yi]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]{0,6}\.?"
_DAY = "|".join(
    [
        r"\d{4}[-/.]\d\d?[-/.]\d\d?",
        r"\d\d?[-/.] ?\d\d?[-/.] ?(?:\d{4}|\d\d)",
        r"\d{4}[-/][01]\d|[01]?\d/\d{4}",
        r"\d{4}年\d\d?月\d\d?日",
        rf"\d\d?(?:st|nd|rd|th|\.)?[- /]?{_MONTH}[- /,]*\d{{2,4}}",
        rf"{_MONTH}[- ](?:\d\d?(?:st|nd|rd|th)?,? )?\d{{2,4}}",
    ]
)
_TIME = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]m)?(?: ?(?:z|utc|gmt|[a-z]{1,2}[sd]?t|[+-]\d\d:?(?:\d\d)?))?"
_DATE = re.compile(rf"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?:{_DAY})(?:(?:t|,? +){_TIME})?|{_TIME}")
_BAND = re.compile(r"[<>≤≥]=? ?\d+|\d+ ?\+|(?!\d{5}-\d{4}$)\d+ ?- ?\d+|\d+ or more")
_CODE = re.compile(r"(?=.*\d)(?=.*[^\W\d_])[\w/#:.-]+|\d+(?:-\d+)+|#\d+|=\"\d+\"|'\d+")
_LONGEST = 400  # characters: the digits of the largest float, with room to spare


def spelling(text: str) -> Spelling:
    text = text.strip()
    return _spelling(text) if len(text) <= _LONGEST else Spelling(Kind.WORD)


@lru_cache(maxsize=8192)
def _spelling(text: str) -> Spelling:
    plain = text if text.isascii() else unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY)
    lower = plain.lower()
    if (lower in MISSING_SPELLINGS and text not in _NAMES) or _SPREADSHEET_ERROR.fullmatch(lower):
        return Spelling(Kind.MISSING)
    if lower in PLACEHOLDERS:
        return Spelling(Kind.PLACEHOLDER)
    if lower in _BOOLEANS:
        return Spelling(Kind.BOOLEAN, _BOOLEANS[lower])
    if zero := _ACCOUNTING_ZERO.fullmatch(plain):
        return Spelling(Kind.PLAIN, 0.0, None, zero[1] or zero[2])
    if number := _number(re.sub("  +", " ", plain.removesuffix(",-"))):
        same_digits = plain is text or re.findall("[0-9]", text) == re.findall("[0-9]", plain)
        return number if same_digits else number._replace(places=None)
    for kind, pattern in (Kind.INFINITE, _INFINITE), (Kind.DATE, _DATE), (Kind.BAND, _BAND), (Kind.CODE, _CODE):
        if pattern.fullmatch(lower):
            return Spelling(kind)
    return Spelling(Kind.WORD)


def _number(text: str) -> Spelling | None:
    parts = _DRESSED.fullmatch(text)
    sign = parts and _SIGNS.get("".join(parts.group("before", "between", "after", "last")))
    if not parts or not sign:
        return None
    body, exponent = parts["digits"], parts["exponent"] or ""
    if _WHOLE.fullmatch(body):
        is_label = text.isdigit() and len(text) > 1 and (text[0] == "0" or len(text) > MOST_DIGITS)
        kind, places = Kind.DIGITS if is_label else Kind.PLAIN, 0
    elif _EITHER.fullmatch(body) and not exponent:
        kind, places = Kind.POINT_OR_GROUP if "." in body else Kind.COMMA_OR_GROUP, 3
    elif match := _WITH_POINT.fullmatch(body) or _WITH_COMMA.fullmatch(body):
        kind, places = Kind.POINT if match.re is _WITH_POINT else Kind.COMMA, len(match["fraction"] or "")
    else:
        return None
    digits = "".join(filter(str.isdigit, body))
    if not digits:
        return None
    value = sign * float(f"{digits}e{int(exponent[1:] or 0) - places}")
    exact = not exponent and len(digits) <= MOST_DIGITS
    return Spelling(kind, value, places if exact else None, parts["prefix"] or parts["suffix"] or "")


def number_label(value: float) -> str | None:
    """The one spelling of a number as a category."""
    if value != value:
        return None
    return str(int(value)) if abs(value) < 1e16 and value == int(value) else repr(value)


def text_label(text: str, decimal: DecimalMark = ".") -> str | None:
    """The category that a cell stands for, or None for a gap.

    It depends on that cell alone, so that one row sent for prediction gets the label it had in training.
    """
    cell = spelling(text)
    if cell.kind is Kind.MISSING:
        return None
    if cell.kind is Kind.BOOLEAN:
        return "true" if cell.value else "false"
    if cell.kind in NUMBERS and cell.kind is not Kind.DIGITS:
        return number_label(cell.under(decimal))
    return text.strip() if text.isascii() else unicodedata.normalize("NFC", text).replace("\xa0", " ").strip()
