"""Labels as a table: the form in which they are stored, and the forms in which users get them."""

import io
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import IO, Any, cast

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from engine.segments.scorer import DROPPED, Assignment, Scorer

FORMULA = r"^\s*[=+\-@]|^[\t\r]"
NEGATIVE_NUMBER = r"^-\d+([.,]\d+)?([eE][+-]?\d+)?$"


def label_frame(scorer: Scorer, assignment: Assignment, ids: pl.Series | None) -> pl.DataFrame:
    """Columns `cluster`, `distance`, `outlier` and, with an id column, `id`. Names change, so they are joined later."""
    clusters, outliers = scorer.ids(assignment), scorer.outliers(assignment)
    frame = pl.DataFrame({"cluster": clusters, "distance": assignment.distances, "outlier": outliers})
    if assignment.any_dropped:
        frame = frame.select(pl.when(pl.col("cluster") != DROPPED).then(pl.all()).name.keep())
    return frame if ids is None else frame.with_columns(id=ids)


def presented(
    labels: pl.DataFrame, names: dict[int, str], first_row: int = 0, cluster: int | None = None
) -> pl.DataFrame:
    """Stored labels with `row` and `name` added, and cut to one cluster's members if that is asked for."""
    numbered = labels.with_row_index("row", first_row)
    if cluster is not None:
        numbered = numbered.filter(pl.col("cluster") == cluster)
    by_id = pl.Series([names.get(cluster_id) for cluster_id in range(max(names) + 1)], dtype=pl.String)
    return numbered.with_columns(name=by_id.gather(numbered["cluster"]))


def as_file(labels: pl.DataFrame, id_column: str | None) -> pl.DataFrame:
    """Presented labels under a file's headings."""
    fields = ["cluster", "name", "distance", "outlier"]
    if id_column is None:
        return labels.select("row", *fields)
    heading = f"input_{id_column}" if id_column.lower() in fields else id_column
    return pl.DataFrame([labels["id"].alias(heading), *labels.select(fields)])


def as_csv(frames: Iterable[pl.DataFrame]) -> Iterator[bytes]:
    """One file, a frame at a time. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    for part, frame in enumerate(frames):
        columns = (_inert(column) if column.dtype == pl.String else column for column in frame)
        headings = _inert(pl.Series(frame.columns))
        safe, written = pl.DataFrame(dict(zip(headings, columns, strict=True))), _Outbox()
        safe.write_csv(cast(IO[bytes], written), include_header=part == 0, batch_size=1 << 14)
        yield written.drain()


def _inert(text: pl.Series) -> pl.Series:
    risky = text.str.contains(FORMULA)
    return ("'" + text).zip_with(risky & ~text.str.contains(NEGATIVE_NUMBER), text) if risky.any() else text


def as_parquet(frames: Iterator[pl.DataFrame]) -> Iterator[bytes]:
    """One file, sent a row group at a time."""
    tables = (frame.to_arrow(compat_level=pl.CompatLevel.oldest()) for frame in frames)
    first, written = next(tables), _Outbox()
    with pq.ParquetWriter(pa.PythonFile(written, "w"), first.schema, use_dictionary=["cluster", "name"]) as writer:
        for table in chain([first], tables):
            writer.write_table(table)
            yield written.drain()
    yield written.drain()


class _Outbox(io.RawIOBase):
    """Collects what is written. Unlike BytesIO, it doesn't copy that again each time it grows."""

    def __init__(self) -> None:
        self._chunks: list[bytes] = []

    def writable(self) -> bool:
        return True

    def write(self, chunk: Any) -> int:
        self._chunks.append(bytes(chunk))
        return len(chunk)

    def drain(self) -> bytes:
        content, self._chunks = b"".join(self._chunks), []
        return content
