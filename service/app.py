"""The app factory."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from importlib.metadata import version

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException

from service import openapi
from service.access import Access
from service.context import Services
from service.gate import Gate
from service.problems import problem_for
from service.routes import aliases, datasets, health, jobs, labels, models, pages, predict

DESCRIPTION = """\
K-means clustering as a service. Upload a table, submit a job, and read back segments that are named and explained.
Errors are RFC 9457 problem documents with a stable `code`. Messages count rows and lines from 1.
"""


def describe_api() -> FastAPI:
    """The routes, with nothing behind them yet."""
    app = FastAPIOffline(
        title="Centroidal",
        version=version("centroidal"),
        description=DESCRIPTION,
        redoc_url=None,
        lifespan=_lifespan,
        redirect_slashes=False,
        separate_input_output_schemas=False,
        generate_unique_id_function=lambda route: route.name,
        swagger_ui_parameters={"validatorUrl": None},
        exception_handlers=dict.fromkeys([HTTPException, RequestValidationError], _as_problem),
    )
    for routes in (datasets, jobs, models, predict, labels, aliases, health, pages):
        app.include_router(routes.router)
    app.openapi = partial(openapi.complete, app)  # type: ignore[method-assign]
    return app


def create_app(services: Services) -> FastAPI:
    app = describe_api()
    app.state.services = services
    app.add_middleware(predict.Shortcut, services)
    app.add_middleware(Gate, Access(services.settings.api_keys))
    return app


async def _as_problem(request: Request, error: Exception) -> Response:
    return problem_for(error)


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    services: Services = app.state.services
    listening = asyncio.create_task(services.waiters.listen())
    yield
    listening.cancel()
    services.offload.close()
