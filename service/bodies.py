"""Request bodies, read under a limit. Their content decides what they are, because `curl -d` sends the wrong type."""

import asyncio
import shutil
from collections.abc import AsyncGenerator
from pathlib import Path
from typing import IO, Any, TypeVar

import orjson
from pydantic import BaseModel, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import Request

from engine.errors import InvalidInput, TooLarge
from service.problems import Malformed, invalid
from store.directory import disk_errors

M = TypeVar("M", bound=BaseModel)

SMALL_JSON_BYTES = 1 << 20
WRITE_BYTES = 2 << 20


async def chunks(request: Request, limit: int) -> AsyncGenerator[bytes]:
    size, declared = 0, int(request.headers.get("content-length", 0))
    if declared <= limit:
        async for chunk in request.stream():
            if (size := size + len(chunk)) > limit:
                break
            yield chunk
    if max(size, declared) > limit:
        remedy = "Large tables go to /v1/datasets, compressed or in parts if need be."
        raise TooLarge("body_too_large", f"The body is larger than this route's limit of {limit:,} bytes. {remedy}")


async def read_body(request: Request, limit: int) -> bytes:
    return b"".join([chunk async for chunk in chunks(request, limit)])


async def read_json(request: Request, shape: type[M]) -> M:
    return validated(shape, decode_json(await read_body(request, SMALL_JSON_BYTES)))


def decode_json(body: bytes) -> Any:
    try:
        return orjson.loads(body.removeprefix(b"\xef\xbb\xbf"))
    except orjson.JSONDecodeError as error:
        hint = (
            " JSON has no NaN or Infinity; write null."
            if error.doc[error.pos :][:4].lstrip("-")[:3] in ("NaN", "Inf")
            else ""
        )
        raise Malformed("invalid_json", f"The body is not valid JSON: {error}.{hint}") from None


def check_depth(document: Any, most: int) -> None:
    level = [document]
    for _ in range(most):
        children = (value.values() if isinstance(value, dict) else value for value in level)
        if not (level := [child for group in children for child in group if isinstance(child, dict | list)]):
            return
    raise InvalidInput("too_deep", f"The JSON is nested more than {most} levels deep.")


def validated(shape: type[M], document: Any) -> M:
    if not isinstance(document, dict):
        example = ', such as {"data": rows}' if "data" in shape.model_fields else ""
        raise InvalidInput("invalid_request", f"The body must be a JSON object{example}.")
    try:
        return shape.model_validate(document)
    except ValidationError as error:
        raise invalid(error.errors(include_input=False, include_url=False)) from None


async def save_upload(request: Request, target: Path, limit: int) -> str | None:
    """Streams the raw body, or the multipart field `file`, to disk. Returns the file's name if it came with one."""
    with disk_errors(), target.open("wb") as file:
        if request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
            upload = await _multipart_file(request, limit)
            with upload.file:
                await run_in_threadpool(shutil.copyfileobj, upload.file, file, WRITE_BYTES)
            return upload.filename
        await _write_behind(chunks(request, limit), file)
    return None


async def _write_behind(source: AsyncGenerator[bytes], file: IO[bytes]) -> None:
    """One lot of chunks is written on a thread while the next comes in."""
    held: list[bytes] = []
    size, writing = 0, None
    try:
        async for chunk in source:
            held.append(chunk)
            if (size := size + len(chunk)) >= WRITE_BYTES:
                if writing:
                    await writing
                writing, held, size = asyncio.ensure_future(run_in_threadpool(file.writelines, held)), [], 0
    finally:
        if writing:
            await writing
    file.writelines(held)


async def _multipart_file(request: Request, limit: int) -> UploadFile:
    try:
        form = await MultiPartParser(request.headers, chunks(request, limit), max_files=1, max_fields=20).parse()
    except (MultiPartException, ValueError) as error:
        raise Malformed("invalid_multipart", f"The multipart body can't be read: {error}") from None
    if not isinstance(upload := form.get("file"), UploadFile):
        await form.close()
        raise InvalidInput("invalid_request", "A multipart upload needs a file in the field `file`: -F file=@table.csv")
    return upload
