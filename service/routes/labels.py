"""The stored labels of a model's training rows or of a predict job, as JSON pages or as one file."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Annotated, Any, Literal

import orjson
import polars as pl
from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field

from engine.segments.labels import as_csv, as_file, as_parquet, presented
from engine.segments.model import Notice, check_cluster
from service import openapi
from service.context import WithModel, WithTenant
from service.schemas import LabelsPage
from store.errors import Conflict
from store.labels import StoredLabels

router = APIRouter(prefix="/v1", tags=["labels"])

_MEDIA_TYPES = {"csv": "text/csv", "parquet": "application/vnd.apache.parquet"}
_ANSWERS: dict[str, Any] = {"response_model": LabelsPage, "responses": openapi.also_as(*_MEDIA_TYPES.values())}


class LabelsQuery(BaseModel):
    format: Literal["json", "csv", "parquet"] = Field("json", description="A file holds all the rows.")
    cluster: int | None = Field(None, description="Only this cluster's members.")
    offset: int = Field(0, ge=0, le=2**53)
    limit: int = Field(10_000, ge=1, le=1_000_000)


@dataclass(frozen=True)
class Labels:
    stored: StoredLabels
    model_id: str
    names: dict[int, str]
    id_column: str | None
    warnings: list[Notice]

    def pieces(self, cluster: int | None, start: int = 0, stop: int | None = None) -> Iterator[pl.DataFrame]:
        return (presented(piece, self.names, first, cluster) for first, piece in self.stored.parts(start, stop))


@router.get("/models/{model}/labels", **_ANSWERS)
def get_labels(model: WithModel, tenant: WithTenant, query: Annotated[LabelsQuery, Query()]) -> Response:
    """A label for each training row, in the order of the input."""
    return _answer(Labels(tenant.models.labels(model), model.id, model.names, model.preparation.id_column, []), query)


@router.get("/jobs/{job_id}/labels", **_ANSWERS)
def get_job_labels(job_id: str, tenant: WithTenant, query: Annotated[LabelsQuery, Query()]) -> Response:
    """A predict job's result, in the order of its dataset. For a fit, the same as its model's labels."""
    request, outcome = tenant.jobs.requests.get(job_id), tenant.jobs.outcomes.find(job_id)
    if outcome is None or outcome.run_id is None:
        why = f"it ended as {outcome.status}" if outcome else "it has not ended"
        raise Conflict("job_not_succeeded", f"The job has no labels: {why}.")
    if outcome.predictions is None:
        return get_labels(tenant.models.shelf.get(outcome.run_id), tenant, query)
    model_id, scored = request.model_id or "", outcome.predictions.scored
    model = tenant.models.shelf.find(model_id)
    stored = tenant.jobs.labels(job_id, outcome.run_id, outcome.predictions.rows)
    names = model.names if model else outcome.predictions.names
    return _answer(Labels(stored, model_id, names, scored.id_column, scored.warnings), query)


def _answer(labels: Labels, query: LabelsQuery) -> Response:
    if query.cluster is not None:
        check_cluster(query.cluster, labels.names)
    if query.format == "json":
        return Response(_page(labels, query), media_type="application/json")
    frames = (as_file(piece, labels.id_column) for piece in labels.pieces(query.cluster))
    content = as_csv(frames) if query.format == "csv" else as_parquet(frames)
    headers = {"Content-Disposition": f'attachment; filename="labels.{query.format}"'}
    # The first part is made now, while a fault can still become a problem document.
    return StreamingResponse(chain([next(content)], content), headers=headers, media_type=_MEDIA_TYPES[query.format])


def _page(labels: Labels, query: LabelsQuery) -> bytes:
    start, stop = query.offset, query.offset + query.limit
    if query.cluster is None:
        total = labels.stored.rows
        pieces = list(labels.pieces(None, start, stop))
    else:
        total, pieces = 0, []
        for members in labels.pieces(query.cluster):
            pieces.append(members[max(0, start - total) : max(0, stop - total)])
            total += members.height
    fields = {"labels": "cluster", "distances": "distance", "names": "name", "outliers": "outlier"}
    fields |= {"ids": "id"} if labels.id_column is not None else {}
    fields |= {"rows": "row"} if query.cluster is not None else {}
    page = {field: [cell for piece in pieces for cell in piece[column].to_list()] for field, column in fields.items()}
    rest = {"warnings": [notice.model_dump() for notice in labels.warnings], "total": total}
    return orjson.dumps({"model_id": labels.model_id, **page, **rest, "next": stop if stop < total else None})
