"""Finding columns by name, and what a name says about its column."""

import difflib
import re
from collections.abc import Sequence

from engine.errors import InvalidInput, quoted

_PEOPLE = "customer|cust|client|user|member|account|subscriber|patient|visitor|shopper"
_THINGS = "order|invoice|transaction|product|item|session|store|row|record|employee|device"
_IDENTIFIER = re.compile(rf"(^| )(id|uuid|guid|({_PEOPLE}|{_THINGS})id)( \d+)?$|^id ")
_NUMBERED = re.compile(
    rf"(^| )(no|nr|key|code|index|idx|zip|zipcode|postcode|plz|phone|sku|ssn)$| (number|num)$"
    rf"|^({_PEOPLE}|order|invoice|row|rowname|rownames|unnamed \d+|index level \d+|)$"
)
_KIND = re.compile(r"(^| )(region|channel|type|category|segment|class|group|status|country|state|branch|zone)$")
_SERIES = re.compile(r"x1|[a-z]0")
_PERSON = re.compile(rf"^({_PEOPLE})")
_MOMENT = re.compile(r"(^| )(timestamp|ts|date|time|epoch|at|created|updated)( |$)")
_DAY = re.compile(r"(^| )((?<!to )date|datum|dob|birthdate|birthday|joined|created|updated)( |$)")


def _words(name: str) -> str:
    """`CustomerID`, `customer_id` and `Customer id.` all give `customer id`."""
    return " ".join(
        re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", name))
    ).lower()


def says_identifier(name: str) -> bool:
    return bool(_IDENTIFIER.search(_words(name)))


def says_numbered(name: str) -> bool:
    """Whether whole numbers under this name are labels, not amounts."""
    return bool(_NUMBERED.search(_words(name)))


def says_kind(name: str) -> bool:
    """Whether whole numbers under this name stand for categories."""
    return bool(_KIND.search(_words(name)))


def says_day_of_month(name: str) -> bool:
    return _words(name) in ("day", "day of month")


def says_person(name: str) -> bool:
    return bool(_PERSON.search(_words(name)))


def says_moment(name: str) -> bool:
    return bool(_MOMENT.search(_words(name)))


def says_day(name: str) -> bool:
    return bool(_DAY.search(_words(name)))


def lacks_first_heading(names: Sequence[str]) -> bool:
    """Whether a header's first name was made up for want of one, and isn't the start of a series like x0, x1, y0."""
    first, *others = names
    return bool(others) and (first == "x0_2" or (first == "x0" and not any(map(_SERIES.fullmatch, others))))


class Finder:
    """Finds a table's column by its exact name, or by a name that differs only in letter case and outer spaces."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = names
        self._exact = set(names)

    def get(self, name: str) -> str | None:
        if name in self._exact:
            return name
        wanted = name.strip().casefold()
        alike = [other for other in self._names if other.strip().casefold() == wanted]
        return alike[0] if len(alike) == 1 else None

    def require(self, name: str, asker: str) -> str:
        if (found := self.get(name)) is not None:
            return found
        if close := difflib.get_close_matches(name[:100], self._names, n=1, cutoff=0.75):
            remedy = f"Is it {quoted(close[0])}?"
        else:
            more = ", and more" if len(self._names) > 12 else ""
            remedy = f"Its columns are {', '.join(map(quoted, self._names[:12]))}{more}."
        raise InvalidInput("unknown_column", f"{asker} needs the column {quoted(name)}, which the data lacks. {remedy}")
