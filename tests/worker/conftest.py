import secrets

import pytest

from tests.backends import RedisServer
from tests.worker.bench import Bench
from worker import recovery


@pytest.fixture(scope="session")
def redis(tmp_path_factory):
    with RedisServer(tmp_path_factory.mktemp("redis")) as server:
        yield server


@pytest.fixture
def new_bench(redis, tmp_path, monkeypatch):
    monkeypatch.setattr(recovery, "UNFINISHED_SUBMIT_SECONDS", 0)
    first = Bench.at(tmp_path / "store", redis.url)
    return lambda: Bench(first.store, secrets.token_hex(4), first.queue)


@pytest.fixture
def bench(new_bench):
    return new_bench()
