import asyncio

from service import scorers
from store.store import Store
from tests.store.samples import add_model


def test_models_past_the_byte_limit_push_out_the_oldest(tmp_path, monkeypatch):
    tenant = Store.at(str(tmp_path)).tenant("acme")
    ids = [add_model(tenant) for _ in range(3)]
    monkeypatch.setattr(scorers, "MOST_MANIFEST_BYTES", 2.5 * len(tenant.models.manifest(ids[0])))

    async def still_held():
        cache = scorers.Scorers()
        loaded = {model_id: await cache.get(tenant, model_id) for model_id in ids}
        return [await cache.get(tenant, model_id) is loaded[model_id] for model_id in reversed(ids)]

    assert asyncio.run(still_held()) == [True, True, False]
