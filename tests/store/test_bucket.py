import pytest

from store.bucket import Bucket
from store.errors import StoreUnavailable, UnusableStore
from tests.processes import free_port


@pytest.mark.usefixtures("bucket_url")
def test_a_bucket_that_is_out_of_reach_is_unavailable(monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT", f"http://127.0.0.1:{free_port()}")
    with pytest.raises(StoreUnavailable, match="bucket"):
        Bucket("s3://centroidal")


def test_a_bucket_that_ignores_conditions_is_refused(bucket_url, monkeypatch):
    monkeypatch.setattr(Bucket, "create", lambda bucket, key, content: bucket.put(key, content) or True)
    with pytest.raises(UnusableStore, match="conditional writes"):
        Bucket(bucket_url)
