"""Reading, renaming, exporting and deleting models."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import HTMLResponse, PlainTextResponse
from starlette.concurrency import run_in_threadpool

from engine.segments.report import Report
from engine.segments.sql import Dialect, as_sql
from service import openapi
from service.bodies import read_json
from service.context import PAGE_ITEMS, Cursor, Limit, ModelReference, WithModel, WithServices, WithTenant
from service.schemas import RenameRequest
from service.web.drawing import draw_report
from service.web.style import REPORT_POLICY, policy_header
from store.models import StoredModel
from store.shelf import Page

router = APIRouter(prefix="/v1/models", tags=["models"])


@router.get("")
def list_models(tenant: WithTenant, limit: Limit = PAGE_ITEMS, cursor: Cursor = None) -> Page[StoredModel]:
    return tenant.models.shelf.page(limit, cursor)


@router.get("/{model}")
async def get_model(model: WithModel) -> StoredModel:
    return model


@router.get("/{model}/report", response_model=Report, responses=openapi.also_as("text/html"))
async def get_report(
    model: WithModel, services: WithServices, tenant: WithTenant, format: Literal["json", "html"] = "json"
) -> Report | Response:
    """Scores, profiles and the search's history, as JSON or as one self-contained page."""
    findings = await run_in_threadpool(tenant.models.findings, model)
    if format == "json":
        return findings.report
    page = await services.offload.run(draw_report, model, findings, model.name)
    return HTMLResponse(page, headers=policy_header(REPORT_POLICY))


@router.get("/{model}/sql", response_class=PlainTextResponse)
def get_sql(
    model: WithModel,
    dialect: Dialect = "postgres",
    table: Annotated[str, Query(min_length=1, max_length=300, description="A name, or schema.name.")] = "customers",
) -> str:
    """One SELECT that adds a `cluster` column to a table in your warehouse."""
    return as_sql(model, dialect, table)


@router.patch("/{model}", openapi_extra=openapi.body(RenameRequest))
async def rename_clusters(
    request: Request, model: WithModel, services: WithServices, tenant: WithTenant
) -> StoredModel:
    """The names follow their clusters through refits."""
    asked = await read_json(request, RenameRequest)
    renamed = await run_in_threadpool(tenant.models.rename, model.id, asked.names)
    services.scorers.forget(tenant)
    return renamed


@router.delete("/{model}", status_code=204)
async def delete_model(reference: ModelReference, services: WithServices, tenant: WithTenant) -> None:
    """Refused while an alias names it."""
    await run_in_threadpool(lambda: tenant.aliases.delete_model(tenant.aliases.resolve(reference)))
    services.scorers.forget(tenant)
