"""Parquet, and Arrow files and streams."""

from collections.abc import Generator, Iterable, Iterator
from itertools import chain

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from engine.tables.formats.content import Content
from engine.tables.formats.source import Batch, Source, batch_rows
from engine.tables.formats.typed import from_series
from engine.tables.formats.unpacked import compressed_buffers, unpacked_bytes
from engine.tables.info import ReadAs
from engine.tables.options import ReadLimits

PARQUET_MAGIC = b"PAR1"
ARROW_FILE_MAGIC = b"ARROW1"
ARROW_STREAM_MAGIC = b"\xff\xff\xff\xff"


class Parquet(Source):
    def __init__(self, content: Content) -> None:
        self._content = content
        with content.arrow_file() as file:
            parquet = pq.ParquetFile(file)
            metadata = parquet.metadata
            self.headings = parquet.schema_arrow.names
        content.limits.check_cells(metadata.num_rows, len(self.headings))
        self._width = 1  # the room that a row takes, in numbers
        # Text is read in its dictionary, where a long value that is repeated can be measured before it is copied.
        self._text = {
            at for at in range(metadata.num_columns) if metadata.schema.column(at).physical_type == "BYTE_ARRAY"
        }
        size = 0
        for group in map(metadata.row_group, range(metadata.num_row_groups)):
            chunks = [group.column(at) for at in range(group.num_columns)]
            values, rows = sum(chunk.num_values for chunk in chunks), max(group.num_rows, 1)
            size += max(8 * values, group.total_byte_size)
            content.limits.check_bytes(size)
            content.limits.check_shape(0, values // rows)
            content.limits.check_held_whole(group.total_byte_size // rows, "One row")
            self._width = max(self._width, max(values, group.total_byte_size // 32) // rows)
            self._text -= {at for at in self._text if any("DELTA" in name for name in chunks[at].encodings)}
        self.read_as = ReadAs(format="parquet")

    def batches(self) -> Generator[Batch]:
        with self._content.arrow_file() as file:
            parquet = pq.ParquetFile(file, read_dictionary=sorted(self._text), buffer_size=1 << 16, pre_buffer=False)
            yield from _to_batches(parquet.iter_batches(batch_rows(self._width)), self._content.limits)


class Arrow(Source):
    def __init__(self, content: Content) -> None:
        self._content = content
        with content.arrow_file() as file:
            self.headings = self._open(file).schema.names
        content.limits.check_shape(0, len(self.headings))
        sizes = compressed_buffers(content)
        content.limits.check_bytes(sum(sizes))
        content.limits.check_held_whole(sum(sizes[: len(self.headings)]), "A compressed batch of rows")
        self.read_as = ReadAs(format="arrow")

    def _open(self, file: pa.NativeFile) -> pa.ipc.RecordBatchFileReader | pa.ipc.RecordBatchStreamReader:
        opener = pa.ipc.open_file if self._content.head.startswith(ARROW_FILE_MAGIC) else pa.ipc.open_stream
        return opener(file)

    def records(self) -> Iterator[pa.RecordBatch]:
        with self._content.arrow_file() as file:
            reader = self._open(file)
            if isinstance(reader, pa.ipc.RecordBatchFileReader):
                yield from map(reader.get_batch, range(reader.num_record_batches))
            else:
                yield from reader

    def batches(self) -> Generator[Batch]:
        yield from _to_batches(self.records(), self._content.limits)


def _to_batches(records: Iterable[pa.RecordBatch], limits: ReadLimits) -> Iterator[Batch]:
    """Batches of a handy size, however the writer cut them."""
    held: list[pa.RecordBatch] = []
    rows = size = held_rows = held_size = 0
    for record in records:
        rows += record.num_rows
        limits.check_cells(rows, record.num_columns)
        record.validate(full=True)
        unpacked = sum(map(unpacked_bytes, record.columns))
        size += unpacked
        limits.check_bytes(size)
        held.append(record)
        held_rows, held_size = held_rows + record.num_rows, held_size + unpacked
        if 2 * held_rows >= (step := batch_rows(held_size // 8 // max(held_rows, 1))):
            yield from _cut(held, step, limits)
            held, held_rows, held_size = [], 0, 0
    if held_rows:
        yield from _cut(held, held_rows, limits)


def _cut(records: list[pa.RecordBatch], step: int, limits: ReadLimits) -> Iterator[Batch]:
    table = pa.Table.from_batches(records)
    for top in range(0, table.num_rows, step):
        columns = [cells.chunks for cells in table.slice(top, step).columns]
        if table.num_rows > step:  # the longest cells may all be in one part
            limits.check_held_whole(sum(map(unpacked_bytes, chain.from_iterable(columns))) // 2, "A batch of rows")
        yield Batch([pl.concat(map(_to_series, chunks), rechunk=True) for chunks in columns])


def _to_series(cells: pa.Array) -> pl.Series:
    if pa.types.is_dictionary(cells.type):
        return _to_series(cells.dictionary).gather(pl.Series(cells.indices))
    return from_series(pl.Series(cells))
