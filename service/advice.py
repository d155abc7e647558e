"""The engine's advice names the API's fields. This words it for those who have flags, or only a report to read."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from engine.errors import quoted
from engine.segments.model import Notice

_LOG = re.compile(r'"columns": \{.*\{"transform": "log"\}\}')
_HALF_WEIGHT = re.compile(r': "columns": \{.*\{"weight": 0\.5\}\}')


@dataclass(frozen=True)
class Dialect:
    log: Callable[[Sequence[str]], str]  # How to ask for the logarithm of these columns.
    half_weight: Callable[[str], str]  # What follows the advice to lower this column's weight.
    phrases: Mapping[str, str]  # In lower case.

    def warnings(self, notices: Sequence[Notice]) -> list[str]:
        """Skewed columns often come by the handful, and then share one warning."""
        skewed = [notice.column or "" for notice in notices if notice.code == "skewed_column"]
        messages = (
            self._all_skewed(skewed) if notice.code == "skewed_column" and len(skewed) > 1 else self._warning(notice)
            for notice in notices
        )
        return list(dict.fromkeys(messages))

    def reworded(self, message: str) -> str:
        def ours(theirs: re.Match[str]) -> str:
            phrase = self.phrases[theirs[0].lower()]
            return phrase[0].upper() + phrase[1:] if theirs[0][0].isupper() else phrase

        return re.sub("|".join(map(re.escape, self.phrases)), ours, message, flags=re.IGNORECASE | re.ASCII)

    def _warning(self, notice: Notice) -> str:
        column = notice.column or ""
        message = _LOG.sub(lambda _: self.log([column]), self.reworded(notice.message))
        return _HALF_WEIGHT.sub(lambda _: self.half_weight(column), message)

    def _all_skewed(self, columns: Sequence[str]) -> str:
        names = f"{', '.join(map(quoted, columns[:-1]))} and {quoted(columns[-1])}"
        return f"{names} are heavily skewed, so their few extreme values outweigh the rest. Try {self.log(columns)}."


IN_WORDS = Dialect(
    log=lambda columns: f"a log scale for {'it' if len(columns) == 1 else 'them'}",
    half_weight=lambda _: "",
    phrases={
        'use "scale": "auto"': "use automatic scaling",
        'use "missing": "drop"': "leave out the rows with gaps",
        'use "missing": "impute"': "fill the gaps in",
        "upload with null set to it": "mark it as missing when the file is read",
        "put it in exclude": "leave the column out",
        " or another scale": ", or another scaling",
        "features, or pca,": "columns, or principal components,",
        "raise max_iter": "allow more of them",
    },
)
