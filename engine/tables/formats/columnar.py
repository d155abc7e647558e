"""Parquet, and Arrow files and streams."""

from collections.abc import Generator, Iterable, Iterator

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from engine.tables.formats.content import Content
from engine.tables.formats.source import Batch, Source, batch_rows
from engine.tables.formats.typed import from_series
from engine.tables.info import ReadAs

PARQUET_MAGIC = b"PAR1"
ARROW_FILE_MAGIC = b"ARROW1"
ARROW_STREAM_MAGIC = b"\xff\xff\xff\xff"


class Parquet(Source):
    def __init__(self, content: Content) -> None:
        self._content = content
        with content.arrow_file() as file:
            parquet = pq.ParquetFile(file)
            self._metadata = metadata = parquet.metadata
            self.headings = parquet.schema_arrow.names
        content.limits.check_shape(metadata.num_rows, len(self.headings))
        groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
        content.limits.check_bytes(sum(group.total_byte_size for group in groups))
        self._width = 1  # values in a row, with the items of lists
        for group in groups:
            values = sum(group.column(index).num_values for index in range(group.num_columns))
            self._width = max(self._width, max(values, group.total_byte_size // 64) // max(group.num_rows, 1))
            content.limits.check_shape(0, values // max(group.num_rows, 1))
        self.read_as = ReadAs(format="parquet")

    def batches(self) -> Generator[Batch]:
        with self._content.arrow_file() as file:
            # Text stays in its dictionary, where a long value that is repeated takes its room once.
            schema = self._metadata.schema.to_arrow_schema()
            text = [
                field.name
                for field in schema
                if pa.types.is_string(field.type)
                or pa.types.is_large_string(field.type)
                or pa.types.is_binary(field.type)
            ]
            parquet = pq.ParquetFile(file, read_dictionary=text, buffer_size=1 << 16, pre_buffer=False)
            yield from _to_batches(parquet.iter_batches(batch_rows(self._width)), self._content)


class Arrow(Source):
    def __init__(self, content: Content) -> None:
        self._content = content
        with content.arrow_file() as file:
            self.headings = self._open(file).schema.names
        content.limits.check_shape(0, len(self.headings))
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
        yield from _to_batches(self.records(), self._content)


def _to_batches(records: Iterable[pa.RecordBatch], content: Content) -> Iterator[Batch]:
    """Batches of an even size, however the writer cut them."""
    held: list[pa.RecordBatch] = []
    rows = waiting = size = step = 0
    for record in records:
        rows += record.num_rows
        content.limits.check_shape(rows, record.num_columns)
        record.validate(full=True)
        size += record.nbytes
        content.limits.check_bytes(size)
        step = batch_rows(max(record.num_columns, record.nbytes // 8 // max(record.num_rows, 1)))
        held.append(record)
        waiting += record.num_rows
        if 2 * waiting >= step:
            yield from _cut(held, step)
            held, waiting = [], 0
    if waiting:
        yield from _cut(held, step)


def _cut(records: list[pa.RecordBatch], step: int) -> Iterator[Batch]:
    table = pa.Table.from_batches(records)
    for top in range(0, table.num_rows, step):
        yield Batch([from_series(pl.Series(cells).rechunk()) for cells in table.slice(top, step).columns])
