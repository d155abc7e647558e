"""Uploading and managing datasets."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from starlette.concurrency import run_in_threadpool

from engine.options import FitOptions
from engine.preparation.selection import select
from engine.tables import convert
from service import openapi
from service.bodies import save_upload
from service.context import PAGE_ITEMS, Cursor, Limit, WithServices, WithTenant
from service.schemas import AutomaticFeatures, DatasetView, UploadOptions
from store.directory import disk_errors
from store.shelf import Page

router = APIRouter(prefix="/v1/datasets", tags=["datasets"])


@router.post("", status_code=201, openapi_extra=openapi.body(None, "application/octet-stream", multipart=True))
async def upload_dataset(
    request: Request,
    response: Response,
    options: Annotated[UploadOptions, Query()],
    services: WithServices,
    tenant: WithTenant,
) -> DatasetView:
    """CSV or other delimited text (also gzipped), Excel, Parquet, Arrow, JSON, JSON Lines or `.npy`.

    The format is told from the content, and the answer's `read_as` says how the file was taken.
    """
    scratch = services.store.blobs.scratch
    with scratch.file() as upload, scratch.file() as table:
        file_name = await save_upload(request, upload, services.settings.max_upload_bytes)
        with disk_errors():
            size = upload.stat().st_size
            info = await services.offload.run(convert, upload, table, options, services.upload_limits, size=size)
        await run_in_threadpool(upload.unlink)
        name = options.name or "".join(filter(str.isprintable, file_name or ""))[:200] or None
        dataset = await run_in_threadpool(tenant.datasets.add, table, info, name)
    response.headers["Location"] = f"{router.prefix}/{dataset.id}"
    return DatasetView.model_validate(dataset)


@router.get("")
def list_datasets(tenant: WithTenant, limit: Limit = PAGE_ITEMS, cursor: Cursor = None) -> Page[DatasetView]:
    page = tenant.datasets.shelf.page(limit, cursor)
    return Page(items=list(map(DatasetView.model_validate, page.items)), next=page.next)


@router.get("/{dataset_id}")
def get_dataset(dataset_id: str, tenant: WithTenant) -> DatasetView:
    return DatasetView.model_validate(tenant.datasets.shelf.get(dataset_id))


@router.get("/{dataset_id}/features")
def get_automatic_features(dataset_id: str, tenant: WithTenant) -> AutomaticFeatures:
    """The columns that a fit with no options would cluster on, and why it would leave out the others."""
    with tenant.datasets.table(dataset_id, tenant.datasets.shelf.get(dataset_id)) as table:
        selection = select(table, FitOptions())
    return AutomaticFeatures(features=list(selection.features), excluded=selection.excluded)


@router.delete("/{dataset_id}", status_code=204)
def delete_dataset(dataset_id: str, tenant: WithTenant) -> None:
    """Models that were fitted on it stay whole. A job that has not yet started on it fails."""
    tenant.datasets.delete(dataset_id)
