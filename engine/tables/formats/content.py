"""The bytes of an upload, unpacked and decoded."""

import codecs
import gzip
import io
import math
import zlib
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import IO, cast

import charset_normalizer
import numpy as np
import pyarrow as pa

from engine.errors import InvalidInput, TooLarge
from engine.tables.options import ReadLimits

_HEAD_BYTES = 1 << 16
_LONGEST_LINE = 16 << 20
_BOMB_RATIO = 30
_SPARE_LINES = 1000  # for a header, titles and notes
_ENCODINGS = ["utf_8", "cp1252", "latin_1"]
_WIDE_ENCODINGS = ["utf_16", "utf_16_le", "utf_16_be", "utf_32"]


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

    def check_if_repetitive(self) -> None:
        """Measure text that packs like a bomb before parsing it, which is many times slower."""
        if self.gzipped and len(self.head) > _BOMB_RATIO * len(zlib.compress(self.head, 1)):
            lines = unbroken = 0
            for chunk in self.chunks(1 << 20):
                lines += count_byte(chunk, "\n")
                unbroken = 0 if b"\n" in chunk or b"\r" in chunk else unbroken + len(chunk)
                self.limits.check_held_whole(unbroken, "A line")
                self.limits.check_shape(lines - _SPARE_LINES, 0)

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
        # Legacy encodings fit almost any bytes, so the first candidate that fits is taken, not the best scoring one.
        candidates = _WIDE_ENCODINGS if self._is_wide else _ENCODINGS
        matches = charset_normalizer.from_bytes(self._sample(), cp_isolation=candidates, threshold=math.inf)
        fitting = [match.encoding for match in matches]
        if not fitting:
            raise not_a_table()
        return (fitting[0] if self._is_wide else min(fitting, key=candidates.index)).replace("_", "-")

    @property
    def _is_wide(self) -> bool:
        head = self.content.head
        return head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or 3 * head.count(0, 0, 60) > len(head[:60])

    def _sample(self) -> bytes:
        """Whole lines from the first part of the file that isn't plain ASCII."""
        head = self.content.head
        if self._is_wide or len(head) < _HEAD_BYTES:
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
        parts: list[bytes] = []  # of a line that has not ended yet
        for chunk in _with_line_feeds(self._utf8(size)):
            if end := chunk.rfind(b"\n") + 1:
                yield b"".join([*parts, chunk if end == len(chunk) else memoryview(chunk)[:end]])
                parts = []
            if end < len(chunk):
                parts.append(chunk[end:])
            if sum(map(len, parts)) > _LONGEST_LINE:
                raise TooLarge("too_large", f"A line is longer than {_LONGEST_LINE:,} bytes. Send one line a row.")
        if parts:
            yield b"".join([*parts, b"\n"])

    def _utf8(self, size: int) -> Iterator[bytes]:
        decoder = codecs.getincrementaldecoder(self.encoding)()
        is_utf8 = codecs.lookup(self.encoding).name == "utf-8"
        mark = codecs.BOM_UTF8
        try:
            for chunk in self.content.chunks(size):
                unchanged = is_utf8 and chunk.isascii() and not decoder.getstate()[0]
                yield chunk if unchanged else decoder.decode(chunk).encode().removeprefix(mark)
                mark = b""
            decoder.decode(b"", final=True)
        except UnicodeDecodeError:
            raise self._misencoded() from None

    def _misencoded(self) -> InvalidInput:
        with self.content.open() as stream:
            lines = io.TextIOWrapper(stream, self.encoding, errors="replace")
            line = next((number for number, text in enumerate(lines, 1) if "\ufffd" in text), 1)
        detail = f"Line {line} is not {self.encoding} text. Upload with encoding set to the file's own."
        return InvalidInput("unreadable_file", detail)


def _with_line_feeds(chunks: Iterator[bytes]) -> Iterator[bytes]:
    after_return = False
    for chunk in filter(None, chunks):
        chunk, after_return = chunk.removeprefix(b"\n") if after_return else chunk, chunk.endswith(b"\r")
        yield chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in chunk else chunk


def count_byte(block: bytes, character: str) -> int:
    """Several times quicker than bytes.count, in strips that stay in the cache."""
    data, strip = np.frombuffer(block, np.uint8), 1 << 18
    return sum(int(np.count_nonzero(data[at : at + strip] == ord(character))) for at in range(0, len(data), strip))


def not_a_table(what: str = "not a table") -> InvalidInput:
    formats = "CSV or other delimited text, Excel, Parquet, Arrow, JSON, JSON Lines or .npy, plain or gzipped"
    return InvalidInput("unreadable_file", f"The file is {what}. Send {formats}.")
