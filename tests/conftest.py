import pytest

from tests.backends import S3Server
from tests.processes import Server


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One keyless server, shared by the tests that break nothing."""
    with Server(tmp_path_factory.mktemp("server"), workers=2) as running:
        yield running


@pytest.fixture(scope="session")
def guarded_server(tmp_path_factory):
    """One server with low limits, and with keys: a tenant's key is its name and `-key`."""
    keys = ",".join(f"{tenant}:{tenant}-key" for tenant in ("acme", "rival", "limits", "contract"))
    limits = {"upload_bytes": "4MiB", "unpacked_bytes": "8MiB", "json_bytes": "256KiB", "json_depth": 6, "rows": 30_000}
    limits |= {"columns": 50, "k": 200, "k_range": 150, "predict_rows": 100, "queued_jobs": 3, "job_seconds": 2}
    settings = {f"max_{name}": value for name, value in limits.items()} | {"worker_memory": "5MiB"}
    with Server(tmp_path_factory.mktemp("guarded"), api_keys=keys, **settings) as running:
        yield running


@pytest.fixture(scope="session")
def s3_server(tmp_path_factory):
    with S3Server(tmp_path_factory.mktemp("s3")) as running:
        yield running
