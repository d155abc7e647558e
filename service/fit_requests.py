"""From the body of POST /v1/jobs to a job's request, refusing whatever can be seen before the job runs."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson
from pydantic import ValidationError

from engine.errors import InvalidInput
from engine.options import FitOptions
from engine.pipeline import check
from engine.tables import ReadLimits, TableInfo, from_rows, save_table
from service.bodies import check_depth, decode_json, validated
from service.problems import invalid
from service.schemas import FitRequest
from service.settings import Settings
from store.directory import disk_errors
from store.errors import NotFound
from store.jobs import JobRequest
from store.store import Tenant


@dataclass(frozen=True)
class DecodedFit:
    request: FitRequest  # Without its rows, which are in a file by now.
    inline_table: TableInfo | None
    digest: str


def digest_of(document: Any) -> str:
    """Equal for two bodies that differ only in spacing or in the order of their fields."""
    return hashlib.sha256(orjson.dumps(document, option=orjson.OPT_SORT_KEYS)).hexdigest()


def decode_fit(body: bytes, table_path: Path, limits: ReadLimits, most_depth: int) -> DecodedFit:
    document = decode_json(body)
    request = validated(FitRequest, document)
    check_depth(document, most_depth)
    with disk_errors():
        info = None if request.data is None else save_table(from_rows(request.data, limits), table_path)
    return DecodedFit(request.model_copy(update={"data": None}), info, digest_of(document))


@contextmanager
def named_in_the_body() -> Iterator[None]:
    """A 404 would say that the route is missing. What the body names is a field like any other, so it gets a 422."""
    try:
        yield
    except NotFound as error:
        raise InvalidInput(error.code, error.detail) from None


@named_in_the_body()
def checked_fit(tenant: Tenant, settings: Settings, decoded: DecodedFit, job_id: str) -> JobRequest:
    request = decoded.request
    info = decoded.inline_table or tenant.datasets.shelf.get(request.dataset_id or "")
    columns = [column.name for column in info.columns]
    options: FitOptions = request
    previous_id = None
    if request.previous_model is not None:
        previous_id = tenant.aliases.resolve(request.previous_model)
        try:
            options = request.inheriting(tenant.models.shelf.get(previous_id).options, columns)
        except ValidationError as error:
            raise invalid(error.errors()) from None
    _check_effort(options, settings, info.rows)
    return JobRequest(
        id=job_id,
        kind="fit",
        name=request.name,
        dataset_id=request.dataset_id,
        inline_table=decoded.inline_table,
        options=check(options, columns, info.rows).model_dump(),
        model_id=previous_id,
    )


def _check_effort(options: FitOptions, settings: Settings, rows: int) -> None:
    lowest, highest = options.k_range.min, max(options.k_range.min, min(options.k_range.max, rows))
    limits = [("k", highest, settings.max_k), ("restarts", options.restarts, settings.max_restarts)]
    limits.append(("The number of values of k to try", highest - lowest + 1, settings.max_k_range))
    for what, asked, most in limits:
        if asked > most:
            raise InvalidInput("past_limit", f"{what} is {asked:,}, and the limit is {most:,}. Ask for fewer.")
