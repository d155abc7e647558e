"""Ids that sort newest first, because S3 lists in ascending order only."""

import re
import secrets
import time
from datetime import UTC, datetime
from typing import Literal

Kind = Literal["data", "job", "model"]

_LAST_MICROSECOND = 16**14 - 1
_ID = re.compile(r"(data|job|model)_([0-9a-f]{14})[0-9a-f]{12}")


def new_id(kind: Kind) -> str:
    return f"{kind}_{_LAST_MICROSECOND - time.time_ns() // 1000:014x}{secrets.token_hex(6)}"


def is_id(text: str, kind: Kind | None = None) -> bool:
    """Only what passes this, or the check on aliases, ever becomes part of a key."""
    found = _ID.fullmatch(text)
    return found is not None and kind in (None, found[1])


def made_at(an_id: str) -> datetime:
    inverted = int(an_id.partition("_")[2][:14], 16)
    return datetime.fromtimestamp((_LAST_MICROSECOND - inverted) / 1e6, UTC)
