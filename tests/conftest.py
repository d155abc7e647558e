import pytest

from tests.processes import Server


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One keyless server, shared by the tests that break nothing."""
    with Server(tmp_path_factory.mktemp("server"), workers=2) as running:
        yield running
