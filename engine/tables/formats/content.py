"""The bytes of an upload, unpacked and decoded."""

import gzip
import io
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import IO, cast

import charset_normalizer
import numpy as np
import pyarrow as pa

from engine.errors import InvalidInput
from engine.tables.options import ReadLimits

_HEAD_BYTES = 1 << 16
_LONGEST_LINE = 64 << 20
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "latin_1"]


class Content:
    """A file or a request body that can be read any number of times."""

    def __init__(self, data: Path | bytes, limits: ReadLimits) -> None:
        self._data = data
        self.limits = limits
        self.size = len(data) if isinstance(data, bytes) else data.stat().st_size
        limits.check_bytes(self.size)
        self.gzipped = False
        self.head = self._head()
        if self.head.startswith(b"\x1f\x8b"):
            self.gzipped = True
            self.head = self._head()

    def _head(self) -> bytes:
        with self.open() as stream:
            return stream.read(_HEAD_BYTES)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with io.BytesIO(self._data) if isinstance(self._data, bytes) else self._data.open("rb") as raw:
            yield cast(IO[bytes], gzip.GzipFile(fileobj=raw)) if self.gzipped else raw

    def chunks(self, size: int) -> Generator[bytes]:
        total = 0
        with self.open() as stream:
            while chunk := stream.read(size if self.gzipped else min(size, self.size)):
                total += len(chunk)
                self.limits.check_bytes(total)
                yield chunk

    def whole(self, what: str) -> bytes:
        if not self.gzipped:
            self.limits.check_held_whole(self.size, what)
            return self._data if isinstance(self._data, bytes) else self._data.read_bytes()
        size = 0
        for chunk in self.chunks(1 << 20):  # measured first, so that a bomb is never held
            size += len(chunk)
            self.limits.check_held_whole(size, what)
        with self.open() as stream:
            return stream.read()

    def arrow_file(self) -> pa.NativeFile:
        if self.gzipped:
            return pa.BufferReader(self.whole("A gzipped Parquet or Arrow file"))
        return pa.BufferReader(self._data) if isinstance(self._data, bytes) else pa.OSFile(str(self._data))


class Text:
    """Content as UTF-8 with plain line ends."""

    def __init__(self, content: Content, encoding: str | None) -> None:
        self.content = content
        self._given = encoding

    @cached_property
    def encoding(self) -> str:
        if self._given:
            return self._given
        match = charset_normalizer.from_bytes(self._sample(), cp_isolation=_ENCODINGS, threshold=1.1).best()
        if match is None:
            raise not_a_table()
        return match.encoding.replace("_", "-")

    def _sample(self) -> bytes:
        """Whole lines from the first part of the file that isn't plain ASCII."""
        head = self.content.head
        if b"\0" in head or len(head) < _HEAD_BYTES:
            return head
        for chunk in self.content.chunks(1 << 20):
            if not chunk.isascii():
                lines = [line for line in chunk.splitlines(keepends=True) if not line.isascii()]
                return b"".join(lines[:200]).rstrip(bytes(range(128, 256))) or head
        return head[:1024]

    def start(self) -> str:
        return self.content.head.decode(self.encoding, "replace").lstrip("\ufeff \t\r\n")

    def blocks(self, size: int) -> Generator[bytes]:
        """Runs of whole lines, of about `size` bytes, each ending in a line feed."""
        line, total = 1, 0
        with self.content.open() as stream:
            text = io.TextIOWrapper(stream, self.encoding, errors="surrogateescape")
            while block := text.read(size if self.content.gzipped else min(size, self.content.size)):
                block += (rest := text.readline(_LONGEST_LINE))
                block = block.removeprefix("\ufeff") if not total else block
                total += len(block)
                self.content.limits.check_bytes(total)
                if len(rest) == _LONGEST_LINE:
                    raise InvalidInput("unreadable_file", f"A line is longer than {_LONGEST_LINE:,} characters.")
                try:
                    encoded = (block if block.endswith("\n") else block + "\n").encode()
                except UnicodeEncodeError as error:
                    line += block.count("\n", 0, error.start)
                    detail = f"Line {line} is not {self.encoding} text. Upload with encoding set to the file's own."
                    raise InvalidInput("unreadable_file", detail) from None
                line += count_byte(encoded, "\n")
                yield encoded


def count_byte(block: bytes, character: str) -> int:
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord(character)))


def not_a_table(what: str = "not a table") -> InvalidInput:
    formats = "CSV or other delimited text, Excel, Parquet, Arrow, JSON, JSON Lines or .npy, plain or gzipped"
    return InvalidInput("unreadable_file", f"The file is {what}. Send {formats}.")
