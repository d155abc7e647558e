import pytest

from centroidal_client import Client
from tests.client.samples import CUSTOMERS


@pytest.fixture(scope="session")
def client(server):
    with Client(server.url, trust_env=False) as connected:
        yield connected


@pytest.fixture(scope="session")
def model(client):
    """Shared: tests that rename or delete fit their own."""
    return client.fit(CUSTOMERS, k=4)
