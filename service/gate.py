"""What every request passes through: the key check, one error handler, safe headers, metrics and the log."""

import logging
import re
import secrets
import time
from itertools import count

from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from engine.errors import Refusal
from service import logs
from service.access import Access
from service.metrics import record_request
from service.problems import problem_for
from store.errors import StoreUnavailable

log = logging.getLogger(__name__)

_CALLERS_ID = re.compile(rb"[\w.:-]{1,64}")
_SAFE_HEADERS = [(b"x-content-type-options", b"nosniff"), (b"cache-control", b"no-store")]
# A line for each of these, when all is well, would drown the rest.
_ROUTINE = {"/v1/models/{model}/predict", "/healthz", "/readyz", "/metrics"}


class Gate:
    """Runs before any body is read, so a caller without a key costs nothing."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access
        self._id_prefix, self._serials = secrets.token_hex(4), count(1)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started, status = time.perf_counter(), 0
        headers = dict(scope["headers"])
        request_id = headers.get(b"x-request-id", b"")
        if not (request_id and _CALLERS_ID.fullmatch(request_id)):
            request_id = f"{self._id_prefix}-{next(self._serials)}".encode()
        logs.request_id.set(request_id.decode())

        async def send_with_headers(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message.get("headers", ()), *_SAFE_HEADERS, (b"x-request-id", request_id)]
            await send(message)

        try:
            scope["tenant"] = self._access.tenant_of(scope["path"], headers)
            await self._app(scope, receive, send_with_headers)
        except ClientDisconnect:
            status = 499
        except Exception as error:
            if not isinstance(error, Refusal):
                log.exception("unexpected fault")
            elif isinstance(error, StoreUnavailable):
                log.error("store fault", extra={"error": str(error.__cause__)})
            if status:  # The answer has begun; breaking it off is the only way to tell the caller.
                raise
            await problem_for(error)(scope, receive, send_with_headers)
        finally:
            _record(scope, status, time.perf_counter() - started)
        return None


def _record(scope: Scope, status: int, seconds: float) -> None:
    route = getattr(scope.get("route"), "path", "other")
    record_request(scope["method"], route, status, seconds)
    level = logging.DEBUG if status == 200 and route in _ROUTINE else logging.INFO
    if log.isEnabledFor(level):
        fields = {
            "method": scope["method"],
            "path": scope["path"][:200],
            "status": status,
            "ms": round(seconds * 1e3, 1),
        }
        log.log(level, "request", extra=fields | {"tenant": scope.get("tenant")})
