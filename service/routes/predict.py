"""The nearest centroid, now."""

import re
from functools import lru_cache
from typing import Annotated

import orjson
from fastapi import APIRouter, Query, Request, Response
from starlette.concurrency import run_in_threadpool
from starlette.types import ASGIApp, Receive, Scope, Send

from engine.errors import InvalidInput, TooLarge
from engine.tables import ReadLimits, ReadOptions, Table, from_rows, read_table
from service import openapi
from service.bodies import decode_json, read_body, validated
from service.context import ModelReference, Services, WithServices, WithTenant
from service.schemas import Prediction, PredictRequest
from service.scorers import Ready
from store.store import Tenant

router = APIRouter(tags=["models"])

_FILE_TYPES = ("text/csv", "application/vnd.apache.parquet", "application/vnd.apache.arrow.file", "application/x-npy")
_JSON = re.compile(rb"(\xef\xbb\xbf)?\s*[\[{]")
_RAW_NUMBERS = (b"\x93NUMPY", b"ARROW1", b"\xff\xff\xff\xff")
_PACKED = (b"\x1f\x8b", b"PK\x03\x04")  # Gzip and workbooks, whose size says little of the work.
_NO_OVERRIDES = ReadOptions()
# Up to here a body is answered in a few milliseconds, which is less than handing it to a process costs.
ANSWERED_IN_PLACE_BYTES = 3 << 19
EVENT_LOOP_WORK = 100 * ANSWERED_IN_PLACE_BYTES  # Bytes times k. More than this takes a thread.


@router.post(
    "/v1/models/{model}/predict", response_model=Prediction, openapi_extra=openapi.body(PredictRequest, *_FILE_TYPES)
)
async def predict(
    request: Request,
    reference: ModelReference,
    services: WithServices,
    tenant: WithTenant,
    options: Annotated[ReadOptions, Query()],
) -> Response:
    """Labels rows at once, without the queue. A file in the body takes the same overrides as an upload."""
    ready = await services.scorers.get(tenant, reference)
    body = await read_body(request, services.settings.max_json_bytes)
    is_json = _is_json(body, request.headers.get("content-type", ""))
    arguments = body, is_json, options, services.predict_limits
    if len(body) > ANSWERED_IN_PLACE_BYTES or (not is_json and body.startswith(_PACKED)):
        answer = await services.offload.run(_answer_elsewhere, ready.manifest, *arguments)
    elif (is_json or body.startswith(_RAW_NUMBERS)) and len(body) * ready.scorer.model.k < EVENT_LOOP_WORK:
        answer = _answer(ready, *arguments)
    else:
        answer = await run_in_threadpool(_answer, ready, *arguments)
    return Response(answer, media_type="application/json")


class Shortcut:
    """Calls `predict` directly when there is no query to parse. Routing to it takes longer than predicting does."""

    _PATH = re.compile(r"/v1/models/([^/]+)/predict")

    def __init__(self, app: ASGIApp, services: Services) -> None:
        self._app, self._services = app, services

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        found = scope.get("method") == "POST" and not scope["query_string"] and self._PATH.fullmatch(scope["path"])
        if not found:
            return await self._app(scope, receive, send)
        scope["route"] = router.routes[0]
        tenant: Tenant = self._services.store.tenant(scope["tenant"])
        response = await predict(Request(scope, receive), found[1], self._services, tenant, _NO_OVERRIDES)
        return await response(scope, receive, send)


def _is_json(body: bytes, content_type: str) -> bool:
    if content_type.startswith(("text/csv", "application/x-ndjson", "application/jsonl")):
        return False
    if content_type.startswith("application/json") or _JSON.match(body):
        return True
    if content_type.lower().startswith("multipart/"):  # Its envelope would be read as lines of a CSV.
        raise InvalidInput("invalid_request", "Send the file itself as the body, not a form: --data-binary @rows.csv")
    return False


def _answer(ready: Ready, body: bytes, is_json: bool, options: ReadOptions, limits: ReadLimits) -> bytes:
    try:
        table = _rows(ready, body, limits) if is_json else _file(ready, body, options, limits)
    except TooLarge as error:
        raise TooLarge(
            error.code, f"{error.detail} Or upload the rows as a dataset, and post it to /predictions."
        ) from None
    answer = {"model_id": ready.model_id, **ready.scorer.predict(table)}
    return orjson.dumps(answer, option=orjson.OPT_SERIALIZE_NUMPY)


_ready_elsewhere = lru_cache(maxsize=8)(Ready.of)


def _answer_elsewhere(manifest: bytes, body: bytes, is_json: bool, options: ReadOptions, limits: ReadLimits) -> bytes:
    return _answer(_ready_elsewhere(manifest), body, is_json, options, limits)


def _rows(ready: Ready, body: bytes, limits: ReadLimits) -> Table:
    return from_rows(validated(PredictRequest, decode_json(body)).data, limits, ready.scorer.model.preparation.nulls)


def _file(ready: Ready, body: bytes, options: ReadOptions, limits: ReadLimits) -> Table:
    plan = ready.scorer.model.preparation
    if plan.nulls:
        options = options.model_copy(update={"null": options.null + plan.nulls})
    return read_table(body, options, limits, plan.table_columns)
