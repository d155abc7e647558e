"""Names such as `live`, which move callers from one model to another."""

from fastapi import APIRouter, Request
from starlette.concurrency import run_in_threadpool

from service import openapi
from service.bodies import read_json
from service.context import PAGE_ITEMS, Cursor, Limit, WithServices, WithTenant
from service.schemas import AliasRequest
from store.aliases import Alias
from store.shelf import Page

router = APIRouter(prefix="/v1/aliases", tags=["aliases"])


@router.get("")
def list_aliases(tenant: WithTenant, limit: Limit = PAGE_ITEMS, cursor: Cursor = None) -> Page[Alias]:
    return tenant.aliases.page(limit, cursor)


@router.get("/{name}")
def get_alias(name: str, tenant: WithTenant) -> Alias:
    return tenant.aliases.get(name)


@router.put("/{name}", openapi_extra=openapi.body(AliasRequest))
async def point_alias(name: str, request: Request, services: WithServices, tenant: WithTenant) -> Alias:
    """Makes or moves an alias. Every API process follows within a second."""
    asked, aliases = await read_json(request, AliasRequest), tenant.aliases
    alias = await run_in_threadpool(lambda: aliases.point(name, aliases.resolve(asked.model_id), asked.force))
    services.scorers.forget(tenant)
    return alias


@router.delete("/{name}", status_code=204)
async def delete_alias(name: str, services: WithServices, tenant: WithTenant) -> None:
    await run_in_threadpool(tenant.aliases.delete, name)
    services.scorers.forget(tenant)
