import os
import secrets

import pytest

from store.bucket import Bucket
from store.directory import Directory
from store.store import Store


@pytest.fixture
def bucket_url(s3_server, monkeypatch):
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    for name, value in s3_server.variables.items():
        monkeypatch.setenv(name, value)
    return f"{s3_server.url}/{secrets.token_hex(4)}"


@pytest.fixture(params=["directory", "bucket"])
def blobs(request, tmp_path):
    if request.param == "directory":
        return Directory(tmp_path / "store")
    return Bucket(request.getfixturevalue("bucket_url"))


@pytest.fixture
def tenant(blobs):
    return Store(blobs).tenant("acme")
