"""What routes are handed: the process's collaborators, and the caller's part of the store."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

from fastapi import Depends, Path, Query, Request

from engine.tables import ReadLimits
from service.offload import Offload
from service.scorers import Scorers
from service.settings import Settings
from service.waiting import Waiters
from store.models import StoredModel
from store.store import Store, Tenant
from worker.queue import JobQueue


@dataclass(frozen=True)
class Services:
    settings: Settings
    store: Store
    queue: JobQueue
    waiters: Waiters
    scorers: Scorers
    offload: Offload

    @cached_property
    def upload_limits(self) -> ReadLimits:
        settings = self.settings
        return ReadLimits(
            settings.max_unpacked_bytes, settings.max_rows, settings.max_columns, 2 * settings.max_json_bytes
        )

    @cached_property
    def predict_limits(self) -> ReadLimits:
        settings = self.settings
        return ReadLimits(
            settings.max_json_bytes, settings.max_predict_rows, settings.max_columns, settings.max_json_bytes
        )


async def _services(request: Request) -> Services:
    services: Services = request.app.state.services
    return services


WithServices = Annotated[Services, Depends(_services)]


async def _tenant(request: Request, services: WithServices) -> Tenant:
    return services.store.tenant(request.scope["tenant"])


WithTenant = Annotated[Tenant, Depends(_tenant)]
ModelReference = Annotated[str, Path(alias="model", description="A model's id, or an alias.", examples=["live"])]


def _model(reference: ModelReference, tenant: WithTenant) -> StoredModel:
    return tenant.models.shelf.get(tenant.aliases.resolve(reference))


WithModel = Annotated[StoredModel, Depends(_model)]
Limit = Annotated[int, Query(ge=1, le=1000, description="The most items on a page.")]
Cursor = Annotated[str | None, Query(description="The previous page's `next`.")]
PAGE_ITEMS = 50
