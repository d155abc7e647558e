"""From whatever holds a table to the quickest exact form that the server reads.

Frames go as Arrow and arrays as .npy. Their libraries are never imported here: whoever holds one has loaded it.
"""

import datetime
import decimal
import io
import json
import os
import sys
import uuid
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias

# A path, a file's bytes, an open binary file, a pandas, Polars or Arrow table, a NumPy array, or rows.
Data: TypeAlias = Any
Rows: TypeAlias = list[Any]


def encode(data: Data) -> Path | bytes | Rows:
    if isinstance(data, str | os.PathLike):
        path = Path(data).expanduser()
        return path if path.is_file() else path.read_bytes()  # A pipe can't be read again for a retry.
    if isinstance(data, bytes | bytearray | memoryview):
        return bytes(data)
    if isinstance(data, io.IOBase):
        content = data.read()
        return content.encode() if isinstance(content, str) else bytes(content)
    if _is(data, "polars", "DataFrame", "LazyFrame", "Series"):
        return _from_polars(data)
    if _is(data, "pandas", "DataFrame", "Series"):
        return _from_pandas(data)
    if _is(data, "pyarrow", "Table", "RecordBatch"):
        return _from_arrow(data)
    if _is(data, "numpy", "ndarray"):
        return _from_numpy(data)
    if isinstance(data, Iterable) and not isinstance(data, Mapping):
        return list(data)
    raise TypeError(f"Give a path, a frame, an array or a list of rows (even of one row), not {type(data).__name__}.")


def as_json(document: object) -> bytes:
    """NaN becomes null, which is how JSON says missing."""
    try:
        return json.dumps(document, allow_nan=False, default=_plain, separators=(",", ":")).encode()
    except ValueError:
        return as_json(json.loads(json.dumps(document, default=_plain), parse_constant=_gap))


def _gap(constant: str) -> None:
    if constant != "NaN":
        raise ValueError(f"{constant} can't be clustered. Replace it with a number, or with None.")


def _plain(value: Any) -> object:
    if _is(value, "pandas.api.typing", "NAType", "NaTType"):
        return None
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, decimal.Decimal):
        return float(value)
    if isinstance(value, uuid.UUID):
        return str(value)
    if isinstance(value, Mapping):
        return dict(value)
    if _is(value, "numpy", "datetime64"):
        return value.astype("datetime64[us]").tolist()  # Nanoseconds would come out as an integer.
    if hasattr(value, "tolist") and not isinstance(plain := value.tolist(), type(value)):
        return plain
    raise TypeError(f"A value of type {type(value).__name__} can't be sent. Give numbers, text, dates or None.")


def _is(value: object, module: str, *classes: str) -> bool:
    loaded = sys.modules.get(module)
    return loaded is not None and isinstance(value, tuple(getattr(loaded, name) for name in classes))


def _from_polars(data: Any) -> bytes:
    frame = data.to_frame() if _is(data, "polars", "Series") else data.lazy().collect()
    return bytes(frame.write_ipc(None).getvalue())


def _from_pandas(data: Any) -> bytes | Rows:
    frame = data.to_frame() if data.ndim == 1 else data
    # A named index, as groupby leaves, is a column in all but name. An unnamed one only counts rows.
    if levels := [name for name in frame.index.names if name is not None and name not in frame.columns]:
        frame = frame.reset_index(levels)
    if list(frame.columns) == list(range(frame.shape[1])):  # Made from an array: the columns have no names.
        if frame.dtypes.nunique() == 1:
            return _from_numpy(frame.to_numpy())
        return list(frame.itertuples(index=False, name=None))
    if not (frame := frame.rename(columns=str)).columns.is_unique:
        raise ValueError("Two columns of the frame have the same name. Give each its own.")
    with suppress(ImportError, TypeError, ValueError):  # Arrow may be absent, and refuses a column of mixed types.
        import pyarrow

        return _from_arrow(pyarrow.Table.from_pandas(frame, preserve_index=False))
    return list(frame.to_dict("records"))


def _from_arrow(table: Any) -> bytes:
    import pyarrow

    file = io.BytesIO()
    with pyarrow.ipc.new_stream(file, table.schema) as writer:
        writer.write(table)
    return file.getvalue()


def _from_numpy(array: Any) -> bytes | Rows:
    if array.dtype.names:
        return [dict(zip(array.dtype.names, row, strict=True)) for row in array.tolist()]
    if array.dtype.kind not in "biuf" or _is(array, "numpy.ma", "MaskedArray"):
        return list(array.tolist())
    file = io.BytesIO()
    sys.modules["numpy"].save(file, array)
    return file.getvalue()
