"""Blobs in a directory. A durable write is a temporary file, fsync, a rename or link, and fsync of the folder."""

import errno
import heapq
import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from store.blobs import R, T
from store.errors import StoreUnavailable
from store.scratch import Scratch, locked

MOST_TRIES = 20


@contextmanager
def disk_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        detail = f"The store's disk can't be used: {error.strerror or type(error).__name__}. Try again later."
        raise StoreUnavailable("store_unavailable", detail) from error


class Directory:
    @disk_errors()
    def __init__(self, root: Path) -> None:
        self._root = root.absolute()
        _make_folder(self._root)
        self.scratch = Scratch(self._root / ".scratch")

    @disk_errors()
    def get(self, key: str) -> bytes | None:
        with suppress(FileNotFoundError):
            return (self._root / key).read_bytes()
        return None

    @disk_errors()
    def exists(self, key: str) -> bool:
        return (self._root / key).exists()

    @disk_errors()
    def put(self, key: str, content: bytes | Path) -> None:
        self._write(key, content, os.replace)

    @disk_errors()
    def create(self, key: str, content: bytes) -> bool:
        try:
            self._write(key, content, os.link)
        except FileExistsError:
            return False
        return True

    @disk_errors()
    def update(self, key: str, change: Callable[[bytes | None], bytes]) -> None:
        folder = (self._root / key).parent
        _make_folder(folder)
        with locked(folder):
            self.put(key, change(self.get(key)))

    @disk_errors()
    def delete(self, key: str) -> None:
        path = self._root / key
        with suppress(FileNotFoundError):
            with locked(path.parent):
                path.unlink()
            _flush(path.parent)

    def delete_under(self, prefix: str) -> None:
        shutil.rmtree(self._root / prefix, ignore_errors=True)

    def names(self, prefix: str, after: str = "", limit: int | None = None) -> list[str]:
        names = [name for name in self._listed(prefix, os.DirEntry.is_file) if name > after]
        return sorted(names) if limit is None else heapq.nsmallest(limit, names)

    def folders(self, prefix: str) -> list[str]:
        return sorted(self._listed(prefix, os.DirEntry.is_dir))

    @contextmanager
    def local(self, key: str) -> Iterator[Path | None]:
        with self.scratch.file() as link:
            with disk_errors(), suppress(FileNotFoundError):
                os.link(self._root / key, link)
            yield link if link.exists() else None

    def each(self, read: Callable[[T], R], items: Iterable[T]) -> list[R]:
        return list(map(read, items))

    @disk_errors()
    def _listed(self, prefix: str, wanted: Callable[[os.DirEntry[str]], bool]) -> list[str]:
        with suppress(FileNotFoundError), os.scandir(self._root / prefix) as entries:
            return [entry.name for entry in entries if wanted(entry)]
        return []

    def _write(self, key: str, content: bytes | Path, place: Callable[[Path, Path], None]) -> None:
        target = self._root / key
        with self.scratch.file() as source:
            if isinstance(content, Path):
                content.rename(source)
            else:
                source.write_bytes(content)
            source.chmod(0o600)
            _flush(source)
            if not any(_placed(source, target, place) for _ in range(MOST_TRIES)):
                raise FileNotFoundError(errno.ENOENT, "a folder is missing", target)
        with suppress(FileNotFoundError):
            _flush(target.parent)


def _placed(source: Path, target: Path, place: Callable[[Path, Path], None]) -> bool:
    """False if a racing `delete_under` took the folder away."""
    with suppress(FileNotFoundError):
        _make_folder(target.parent)
        place(source, target)
        return True
    return False


def _make_folder(folder: Path) -> None:
    if not folder.is_dir():
        _make_folder(folder.parent)
        with suppress(FileExistsError):
            folder.mkdir(mode=0o700)
        _flush(folder.parent)


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
