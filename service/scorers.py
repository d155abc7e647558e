"""Models held ready for prediction. Each is checked against the store twice a second, so Redis plays no part."""

import asyncio
import time
from collections import OrderedDict
from dataclasses import dataclass

from starlette.concurrency import run_in_threadpool

from engine.segments.scorer import Scorer
from store.models import StoredModel
from store.store import Tenant

FRESH_SECONDS = 0.5
MOST_MODELS = 256
MOST_MANIFEST_BYTES = 128 << 20  # Once parsed, a model takes a few times its manifest.


@dataclass(frozen=True)
class Ready:
    model_id: str
    manifest: bytes
    scorer: Scorer

    @classmethod
    def of(cls, manifest: bytes) -> "Ready":
        model = StoredModel.model_validate_json(manifest)
        return cls(model.id, manifest, Scorer(model))


class Scorers:
    """For use on the event loop alone. Requests that arrive during a load share it."""

    def __init__(self) -> None:
        self._loads: OrderedDict[tuple[str, str], tuple[float, asyncio.Task[Ready]]] = OrderedDict()

    async def get(self, tenant: Tenant, reference: str) -> Ready:
        key, now = (tenant.name, reference), time.monotonic()
        started, load = self._loads.get(key, (0.0, None))
        if load is None or (load.done() and (now - started > FRESH_SECONDS or load.exception())):
            held = load.result() if load and not load.exception() else None
            load = asyncio.create_task(self._refreshed(tenant, reference, held))
            self._loads[key] = now, load
            self._loads.move_to_end(key)
            if len(self._loads) > MOST_MODELS:
                self._loads.popitem(last=False)
        return load.result() if load.done() else await asyncio.shield(load)

    def forget(self, tenant: Tenant) -> None:
        """After a change made through this process, which its caller expects to see at once."""
        for key in [key for key in self._loads if key[0] == tenant.name]:
            del self._loads[key]

    async def _refreshed(self, tenant: Tenant, reference: str, held: Ready | None) -> Ready:
        ready = await run_in_threadpool(_load, tenant, reference, held)
        if ready is not held:
            self._make_room(len(ready.manifest))
        return ready

    def _make_room(self, size: int) -> None:
        """Keeps the most recently used models that fit beside a new one."""
        for key, (_, load) in reversed(list(self._loads.items())):
            if load.done() and not load.exception():
                size += len(load.result().manifest)
                if size > MOST_MANIFEST_BYTES:
                    del self._loads[key]


def _load(tenant: Tenant, reference: str, held: Ready | None) -> Ready:
    manifest = tenant.models.manifest(tenant.aliases.resolve(reference))
    return held if held and held.manifest == manifest else Ready.of(manifest)
