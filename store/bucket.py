"""Blobs in an S3 bucket, which must honour conditional writes. Credentials come from the usual AWS_* variables."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from itertools import chain, islice
from pathlib import Path

from obstore.exceptions import AlreadyExistsError, BaseError, PreconditionError
from obstore.store import S3Store

from store.directory import disk_errors
from store.errors import StoreUnavailable
from store.scratch import Scratch


@contextmanager
def _bucket_errors() -> Iterator[None]:
    with disk_errors():
        try:
            yield
        except BaseError as error:
            raise StoreUnavailable("store_unavailable", "The store's bucket can't be used. Try again later.") from error


class Bucket:
    @_bucket_errors()
    def __init__(self, url: str) -> None:
        self._s3 = S3Store.from_url(url, retry_config={"max_retries": 3, "retry_timeout": timedelta(seconds=10)})
        self.scratch = Scratch(Path(tempfile.gettempdir(), f"centroidal-{os.getuid()}"))

    @_bucket_errors()
    def get(self, key: str) -> bytes | None:
        with suppress(FileNotFoundError):
            return bytes(self._s3.get(key).bytes())
        return None

    @_bucket_errors()
    def exists(self, key: str) -> bool:
        with suppress(FileNotFoundError):
            return bool(self._s3.head(key))
        return False

    @_bucket_errors()
    def put(self, key: str, content: bytes | Path) -> None:
        self._s3.put(key, content)

    @_bucket_errors()
    def create(self, key: str, content: bytes) -> bool:
        try:
            self._s3.put(key, content, mode="create")
        except (AlreadyExistsError, PreconditionError):
            return False
        return True

    @_bucket_errors()
    def update(self, key: str, change: Callable[[bytes | None], bytes]) -> None:
        while True:
            try:
                current = self._s3.get(key)
            except FileNotFoundError:
                if self.create(key, change(None)):
                    return
                continue
            version = current.meta["e_tag"]
            with suppress(PreconditionError, AlreadyExistsError, FileNotFoundError):
                self._s3.put(key, change(bytes(current.bytes())), mode={"e_tag": version})
                return

    @_bucket_errors()
    def delete(self, key: str) -> None:
        with suppress(FileNotFoundError):
            self._s3.delete(key)

    @_bucket_errors()
    def delete_under(self, prefix: str) -> None:
        for page in self._s3.list(prefix):
            self._s3.delete([blob["path"] for blob in page])

    @_bucket_errors()
    def names(self, prefix: str, after: str = "", limit: int | None = None) -> list[str]:
        blobs = chain.from_iterable(self._s3.list(prefix, offset=f"{prefix}/{after}" if after else None))
        names = (blob["path"].removeprefix(f"{prefix}/") for blob in blobs)
        return list(islice((name for name in names if "/" not in name), limit))

    @_bucket_errors()
    def folders(self, prefix: str) -> list[str]:
        return sorted(path.rpartition("/")[2] for path in self._s3.list_with_delimiter(prefix)["common_prefixes"])

    @contextmanager
    def local(self, key: str) -> Iterator[Path | None]:
        with self.scratch.file() as copy:
            with _bucket_errors(), suppress(FileNotFoundError):
                chunks = self._s3.get(key)
                with copy.open("wb") as file:
                    file.writelines(chunks)
            yield copy if copy.exists() else None
