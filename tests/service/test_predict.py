import asyncio
import gzip
from types import SimpleNamespace
from unittest.mock import AsyncMock

import pytest
from starlette.requests import Request

from engine.tables import ReadLimits, ReadOptions
from service.routes.predict import predict
from service.scorers import Scorers
from service.settings import Settings
from store.store import Store
from tests.store.samples import add_model

CSV = b"x0\n1\n9\n"


@pytest.mark.parametrize(("body", "elsewhere"), [(CSV, False), (gzip.compress(CSV), True)], ids=["plain", "gzipped"])
def test_a_compressed_body_is_unpacked_outside_the_api(tmp_path, body, elsewhere):
    tenant, offload = Store.at(str(tmp_path)).tenant("acme"), SimpleNamespace(run=AsyncMock(return_value=b"{}"))
    services = SimpleNamespace(settings=Settings(), scorers=Scorers(), offload=offload, predict_limits=ReadLimits())
    request = Request({"type": "http", "headers": []}, AsyncMock(return_value={"type": "http.request", "body": body}))
    asyncio.run(predict(request, add_model(tenant), services, tenant, ReadOptions()))
    assert offload.run.called == elsewhere
