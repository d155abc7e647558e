"""A label for each row, in Arrow files of ROWS_IN_A_PART rows, so that a page or a download reads little at a time."""

import io
from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from engine.threads import map_blocks
from store.blobs import Blobs
from store.errors import NotFound

ROWS_IN_A_PART = 1 << 18  # Part of the store's format.


@dataclass(frozen=True)
class StoredLabels:
    blobs: Blobs
    prefix: str
    rows: int

    def write(self, labels: pl.DataFrame, first_row: int = 0) -> None:
        """`first_row` is a multiple of ROWS_IN_A_PART."""

        def write_part(start: int, _: int) -> None:
            buffer = io.BytesIO()
            # The oldest layout holds only a slice's own strings, and any Arrow reader opens it.
            labels.slice(start, ROWS_IN_A_PART).write_ipc(buffer, compat_level=pl.CompatLevel.oldest())
            self.blobs.put(self._key(first_row + start), buffer.getvalue())

        map_blocks(write_part, labels.height, ROWS_IN_A_PART)

    def parts(self, start: int = 0, stop: int | None = None) -> Iterator[tuple[int, pl.DataFrame]]:
        """The rows from `start` to `stop`, in pieces, each with the position of its first row."""
        stop = self.rows if stop is None else min(stop, self.rows)
        while start < stop:
            if (content := self.blobs.get(self._key(start))) is None:
                raise NotFound("labels", self.prefix.rpartition("/")[2])
            piece = pl.read_ipc(content).slice(start % ROWS_IN_A_PART, stop - start)
            yield start, piece
            start += piece.height

    def whole(self) -> pl.DataFrame:
        return pl.concat(piece for _, piece in self.parts())

    def _key(self, row: int) -> str:
        return f"{self.prefix}/labels-{row // ROWS_IN_A_PART}.arrow"
