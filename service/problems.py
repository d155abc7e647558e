"""Every error, as an RFC 9457 problem document."""

from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.responses import Response

from engine.errors import InvalidInput, Refusal, TooLarge
from store.errors import Conflict, NotFound, StoreUnavailable
from worker.submit import QueueFull

MEDIA_TYPE = "application/problem+json"
LONGEST_DETAIL = 1500


class Malformed(Refusal):
    """The body is not what its route takes, at the level of syntax."""


class Unauthorized(Refusal):
    pass


class Forbidden(Refusal):
    pass


class Unavailable(Refusal):
    pass


_STATUSES: dict[type[Refusal], int] = {
    Malformed: 400,
    Unauthorized: 401,
    Forbidden: 403,
    NotFound: 404,
    Conflict: 409,
    TooLarge: 413,
    QueueFull: 429,
    StoreUnavailable: 503,
    Unavailable: 503,
}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "5"}, 503: {"Retry-After": "2"}}
_PLAINER = {
    "extra_forbidden": "there is no such field",
    "string_pattern_mismatch": "a name can't hold line breaks or other control characters",  # The only pattern.
}


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    code: str = Field(description="Stable, for programs to act on.", examples=["unknown_column"])
    detail: str = Field(description="Names the field, row, column or value, and the remedy.")


def problem_for(error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        error = invalid(error.errors())
    if isinstance(error, Refusal):
        return _problem(_STATUSES.get(type(error), 422), error.code, error.detail)
    if isinstance(error, HTTPException):
        status = HTTPStatus(error.status_code)
        return _problem(status, status.name.lower(), f"{status.description}. The routes are at /docs.", error.headers)
    return _problem(500, "internal_error", "A fault in Centroidal. Its log has more under this answer's X-Request-Id.")


def invalid(faults: Sequence[Any]) -> InvalidInput:
    """Pydantic's faults in a few words. They name the field, and never echo the input."""

    def described(fault: Any) -> str:
        path = ".".join(str(part)[:60] for part in fault["loc"] if not str(part).startswith(("(", "[")))
        message = _PLAINER.get(fault["type"], fault["msg"]).removeprefix("Value error, ")
        return f"{path}: {message[:1].lower()}{message[1:]}" if path else message

    return InvalidInput("invalid_request", "; ".join(map(described, faults[:5])) + ".")


def _problem(status: int, code: str, detail: str, headers: Mapping[str, str] | None = None) -> Response:
    detail = detail[:LONGEST_DETAIL].encode(errors="replace").decode()
    problem = Problem(title=HTTPStatus(status).phrase, status=status, code=code, detail=detail)
    return Response(problem.model_dump_json(), status, headers or _HEADERS.get(status), MEDIA_TYPE)
