"""Blobs in an S3 bucket, which must honour conditional writes. Credentials come from the usual AWS_* variables."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import timedelta
from itertools import chain, islice
from pathlib import Path

from obstore.exceptions import AlreadyExistsError, BaseError, PreconditionError
from obstore.store import S3Store

from store.blobs import R, T
from store.directory import disk_errors
from store.errors import StoreUnavailable, UnusableStore
from store.scratch import Scratch

READS_AT_ONCE = 16
PART_BYTES = 8 << 20  # A request gets 30 s in all, so a large file travels in parts, of which S3 allows 10,000.


@contextmanager
def _bucket_errors() -> Iterator[None]:
    with disk_errors():
        try:
            yield
        except (BaseError, FileNotFoundError) as error:  # The latter is a bucket that doesn't exist.
            raise StoreUnavailable("store_unavailable", "The store's bucket can't be used. Try again later.") from error


class Bucket:
    @_bucket_errors()
    def __init__(self, url: str) -> None:
        self._s3 = S3Store.from_url(url, retry_config={"max_retries": 3, "retry_timeout": timedelta(seconds=10)})
        self.scratch = Scratch.in_temporary_folder()
        self.create("probe", b"ok")
        if self.create("probe", b"ok"):
            raise UnusableStore("The bucket ignores conditional writes (If-None-Match), so a job could end twice.")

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
        self._s3.put(key, content, chunk_size=PART_BYTES, max_concurrency=4)

    @_bucket_errors()
    def create(self, key: str, content: bytes) -> bool:
        while True:
            with suppress(AlreadyExistsError, PreconditionError):
                self._s3.put(key, content, mode="create")
                return True
            if self.exists(key):  # S3 also refuses while a rival's write is under way, and that one may yet fail.
                return False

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
            yield copy if self._download(key, copy) else None

    def each(self, read: Callable[[T], R], items: Iterable[T]) -> list[R]:
        with ThreadPoolExecutor(READS_AT_ONCE) as pool:
            return list(pool.map(read, items))

    @_bucket_errors()
    def _download(self, key: str, target: Path) -> bool:
        with target.open("wb") as file, suppress(FileNotFoundError):
            size = self._s3.head(key)["size"]
            for start in range(0, size, PART_BYTES):
                file.write(self._s3.get_range(key, start=start, end=min(size, start + PART_BYTES)))
            return True
        return False
