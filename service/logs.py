"""One JSON object a line, on stderr. Lines hold ids and codes, and never a key or a row."""

import json
import logging
import traceback
from contextvars import ContextVar
from datetime import UTC, datetime

from redis import RedisError

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)

_STANDARD_FIELDS = {*vars(logging.makeLogRecord({})), "color_message"}


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "event": record.getMessage(),
            "pid": record.process,
            "request_id": request_id.get(),
            **{name: value for name, value in vars(record).items() if name not in _STANDARD_FIELDS},
        }
        if record.exc_info and record.exc_info[0]:
            # An exception's own message may quote a cell, so only its type and place are kept.
            line |= {"error": record.exc_info[0].__name__, "traceback": traceback.format_tb(record.exc_info[2])}
        return json.dumps({name: value for name, value in line.items() if value is not None}, default=str)


def log_as_json(level: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonLines())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    for package in ("service", "worker", "store", "__main__"):
        logging.getLogger(package).setLevel(level.upper())
    logging.getLogger("rq.worker").addFilter(_is_news)


def _is_news(record: logging.LogRecord) -> bool:
    """RQ logs each retry of a Redis that is away, and says that it quits, though the worker waits and goes on."""
    return bool(record.exc_info and not isinstance(record.exc_info[1], RedisError))
