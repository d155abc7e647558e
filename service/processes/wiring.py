"""From settings to collaborators, for the API and the workers alike."""

import gc
import sys

from service.logs import log_as_json
from service.processes import EXIT_BAD_SETUP
from service.settings import Settings
from store.errors import StoreUnavailable, UnusableStore
from store.store import Store
from worker.queue import JobQueue
from worker.warmup import warm_up


def connect(settings: Settings, announce_compiling: bool) -> tuple[Store, JobQueue]:
    """Opens the store and readies the engine. Exits, saying why, if the settings can't work."""
    log_as_json(settings.log_level)
    try:
        if settings.redis_url is None:
            raise ValueError("Set CENTROIDAL_REDIS_URL to the Redis server that the API uses.")
        store = Store.at(settings.store)
        queue = JobQueue(settings.redis_url, store.id, settings.lease_seconds)
    except (UnusableStore, StoreUnavailable, ValueError) as error:
        print(f"centroidal: {error}", *([f"({error.__cause__})"] if error.__cause__ else []), file=sys.stderr)
        raise SystemExit(EXIT_BAD_SETUP) from None
    warm_up(settings.threads, announce_compiling)
    gc.freeze()  # What the imports made lives for good, so collections needn't look at it.
    return store, queue
