"""Temporary files that don't outlive their process for long, however it ends."""

import errno
import fcntl
import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def locked(folder: Path, mode: int = fcntl.LOCK_EX) -> Iterator[None]:
    """Holds a lock that other threads and processes respect, and that the system releases if this one dies."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, mode)
        yield
    finally:
        os.close(descriptor)


class Scratch:
    """Each process works in a folder of its own, and keeps it locked. A folder that nobody has locked is a leftover."""

    def __init__(self, root: Path) -> None:
        self._root = root
        root.mkdir(mode=0o700, exist_ok=True)
        self.clear_leftovers()
        with locked(root):
            self.folder = Path(tempfile.mkdtemp(prefix="", dir=root))
            fcntl.flock(os.open(self.folder, os.O_RDONLY), fcntl.LOCK_EX)

    @classmethod
    def in_temporary_folder(cls) -> "Scratch":
        """Anyone can write to the system's temporary folder, so a root that was there already must be our own."""
        root = Path(tempfile.gettempdir(), f"centroidal-{os.getuid()}")
        root.mkdir(mode=0o700, exist_ok=True)
        if root.is_symlink() or root.stat().st_uid != os.getuid():
            raise PermissionError(errno.EACCES, f"{root} belongs to someone else; remove it, or set TMPDIR")
        return cls(root)

    @contextmanager
    def file(self) -> Iterator[Path]:
        """A path that is free, and is free again afterwards."""
        path = self.folder / secrets.token_hex(8)
        try:
            yield path
        finally:
            path.unlink(missing_ok=True)

    def clear_leftovers(self) -> None:
        with locked(self._root):
            for folder in self._root.iterdir():
                with suppress(BlockingIOError, FileNotFoundError), locked(folder, fcntl.LOCK_EX | fcntl.LOCK_NB):
                    shutil.rmtree(folder, ignore_errors=True)
