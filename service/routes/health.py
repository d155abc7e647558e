"""What a load balancer and Prometheus ask."""

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from redis import RedisError

from service.context import WithServices
from service.metrics import exposition
from service.problems import Unavailable
from service.schemas import Health

router = APIRouter(tags=["operations"])


@router.get("/healthz")
async def alive() -> Health:
    """The process answers. Predictions and reads need no more than this and the store."""
    return Health()


@router.get("/readyz")
def ready(services: WithServices) -> Health:
    """A job submitted now would run: the store takes writes, Redis answers, and a worker is alive."""
    services.store.check_writable()
    try:
        workers = services.queue.workers()
    except RedisError:
        raise Unavailable("redis_unavailable", "Redis does not answer. Accepted jobs wait for it.") from None
    if not workers:
        raise Unavailable("no_workers", "No worker is alive. Accepted jobs wait for one.")
    return Health()


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(services: WithServices) -> Response:
    return Response(exposition(services.store, services.queue), media_type=CONTENT_TYPE_PLAIN_0_0_4)
