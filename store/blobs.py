"""The small interface that a place must offer to hold a store."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Protocol, TypeVar

from store.scratch import Scratch

T = TypeVar("T")
R = TypeVar("R")


class Blobs(Protocol):
    """Bytes by key. Every write is atomic, and durable once it returns. Failures raise StoreUnavailable."""

    scratch: Scratch

    def get(self, key: str) -> bytes | None: ...

    def exists(self, key: str) -> bool: ...

    def put(self, key: str, content: bytes | Path) -> None:
        """A path must lie in `scratch`, and its file may be taken away."""

    def create(self, key: str, content: bytes) -> bool:
        """Writes only if the key is free. Of any number of racing callers, exactly one gets True."""

    def update(self, key: str, change: Callable[[bytes | None], bytes]) -> None:
        """Writes `change(current)`, with no other update or delete in between. `change` may run again, or raise."""

    def delete(self, key: str) -> None: ...

    def delete_under(self, prefix: str) -> None: ...

    def names(self, prefix: str, after: str = "", limit: int | None = None) -> list[str]:
        """The last parts of the keys directly under `prefix`, ascending."""

    def folders(self, prefix: str) -> list[str]:
        """The names under `prefix` that have keys under them in turn."""

    def local(self, key: str) -> AbstractContextManager[Path | None]:
        """The blob as a file to read, which stays whole even if the key is deleted meanwhile."""

    def each(self, read: Callable[[T], R], items: Iterable[T]) -> list[R]:
        """Maps `read` over `items`, side by side where that is quicker. `read` must not call this in turn."""
