"""HTTP, with retries."""

import io
import random
import secrets
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any
from urllib.parse import quote

import httpx

from centroidal_client.answers import Document
from centroidal_client.errors import CentroidalError, Unreachable
from centroidal_client.wire import as_json

LARGEST_WHOLE_BODY = 1 << 20
PASSING_STATUSES = {429, 502, 503, 504}
PASSING_FAULTS = (httpx.NetworkError, httpx.TimeoutException, httpx.RemoteProtocolError)
FIRST_PAUSE_SECONDS = 0.25
LONGEST_PAUSE_SECONDS = 60.0


def route(*parts: str) -> str:
    """An id or an alias stays one step of the path, whatever it holds."""
    if "" in parts:
        raise ValueError("An id or an alias can't be empty.")
    return "/v1/" + "/".join(quote(part, safe="").replace(".", "%2E") for part in parts)


@dataclass(frozen=True)
class Connection:
    """Any request may be sent again: a job carries an idempotency key, and the rest are harmless to repeat."""

    http: httpx.Client
    retries: int

    def call(self, method: str, path: str, body: Document | bytes | Path | None = None, **request: Any) -> Document:
        response = self.send(method, path, body, **request)
        try:
            return dict(response.json()) if response.content else {}
        except ValueError:
            raise _not_centroidal(response) from None

    def submit(self, path: str, request: Document, key: str | None = None) -> Document:
        return self.call("POST", path, request, headers={"Idempotency-Key": key or secrets.token_hex(16)})

    def pages(self, path: str, position: str = "cursor", **query: Any) -> Iterator[Document]:
        while True:
            yield (page := self.call("GET", path, params=query))
            if page["next"] is None:
                return
            query[position] = page["next"]

    def download(self, path: str, target: Path, **query: Any) -> Path:
        """Streamed to a file beside the target, which is replaced only by a whole answer."""
        partial = target.with_name(f".{target.name}.{secrets.token_hex(4)}")

        def save(response: httpx.Response) -> None:
            with partial.open("wb") as file:
                file.writelines(response.iter_bytes())

        try:
            self.send("GET", path, receive=save, params=query)
            return partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)

    def send(
        self,
        method: str,
        path: str,
        body: Document | bytes | Path | None = None,
        *,
        receive: Callable[[httpx.Response], object] = httpx.Response.read,
        headers: Mapping[str, str] | None = None,
        params: Mapping[str, Any] | None = None,
    ) -> httpx.Response:
        query = {name: value for name, value in (params or {}).items() if value is not None}
        if isinstance(body, dict):
            body, headers = as_json(body), {"Content-Type": "application/json", **(headers or {})}
        tried = 0
        while True:
            pause = min(FIRST_PAUSE_SECONDS * 2 ** min(tried, 10), LONGEST_PAUSE_SECONDS) * random.uniform(0.5, 1)
            try:
                with (
                    _opened(body) as content,
                    self.http.stream(method, path, content=content, headers=headers, params=query) as response,
                ):
                    (receive if response.is_success else httpx.Response.read)(response)
            except httpx.RequestError as error:
                if tried >= self.retries or not isinstance(error, PASSING_FAULTS):
                    address = self.http.base_url.copy_with(userinfo=b"")
                    detail = f"No answer from {address}: {error!r}. Check the address, and that the server is running."
                    raise Unreachable("unreachable", detail) from error
            else:
                deleted_by_earlier_try = method == "DELETE" and tried and response.status_code == 404
                if response.is_success or deleted_by_earlier_try:
                    return response
                if tried >= self.retries or response.status_code not in PASSING_STATUSES:
                    raise _refusal(response)
                with suppress(KeyError, ValueError):
                    pause += min(max(0, int(response.headers["Retry-After"])), LONGEST_PAUSE_SECONDS)
            time.sleep(pause)
            tried += 1


def _opened(body: bytes | Path | None) -> AbstractContextManager[IO[bytes] | bytes | None]:
    if isinstance(body, Path):
        return body.open("rb")
    # httpx copies what is left of a bytes body after each write, which takes time in the square of its size.
    return io.BytesIO(body) if body and len(body) > LARGEST_WHOLE_BODY else nullcontext(body)


def _refusal(response: httpx.Response) -> CentroidalError:
    try:
        problem = response.json()
        return CentroidalError(problem["code"], problem["detail"], response.status_code)
    except (ValueError, KeyError, TypeError):
        return _not_centroidal(response)


def _not_centroidal(response: httpx.Response) -> CentroidalError:
    detail = f"The answer ({response.status_code} {response.reason_phrase}) is not Centroidal's. Check the address."
    return CentroidalError("unexpected_answer", detail, response.status_code)
