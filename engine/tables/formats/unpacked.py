"""How much room Arrow data takes once it is unpacked, told before it is."""

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from engine.tables.formats.content import Content

_ZSTD_FRAME, _LZ4_FRAME = 0xFD2FB528, 0x184D2204
_CHUNK_BYTES = 4 << 20


def compressed_buffers(content: Content) -> list[int]:
    """The stated sizes of an Arrow file's compressed buffers, largest first.

    Each starts on an 8-byte boundary with its size, and the magic number of its codec follows.
    """
    sizes: list[int] = []
    before = 0
    for chunk in content.chunks(_CHUNK_BYTES):
        words = np.frombuffer(chunk, "<i8", len(chunk) // 8)
        halves = words.view("<u4")
        for magic in _ZSTD_FRAME, _LZ4_FRAME:
            found = np.flatnonzero(halves == magic).tolist()
            sizes += [int(words[half // 2 - 1]) if half else before for half in found if half % 2 == 0]
        before = int(words[-1]) if len(words) else 0
    return sorted((size for size in sizes if 0 < size < 1 << 48), reverse=True)


def unpacked_bytes(cells: pa.Array) -> int:
    """With every repeat of a dictionary's value, or of shared text, written out."""
    kind = cells.type
    if pa.types.is_primitive(kind):
        return 8 * len(cells)
    if isinstance(kind, pa.BaseExtensionType):
        return unpacked_bytes(cells.storage)
    if pa.types.is_dictionary(kind):
        if pa.types.is_nested(kind.value_type):
            return len(cells) * unpacked_bytes(cells.dictionary)
        return _text_bytes(pl.Series(cells.dictionary).gather(pl.Series(cells.indices)))
    if pa.types.is_struct(kind):
        return len(cells) + sum(map(unpacked_bytes, cells.flatten()))
    if pa.types.is_map(kind):
        return unpacked_bytes(cells.cast(pa.list_(pa.struct([kind.key_field, kind.item_field]))))
    if pa.types.is_nested(kind):
        items = pc.sum(pc.list_value_length(cells)).as_py() or 0
        return len(cells) + (items if items > len(cells.values) else unpacked_bytes(cells.flatten()))
    if pa.types.is_string_view(kind) or pa.types.is_binary_view(kind):
        return _text_bytes(pl.Series(cells))
    return int(max(cells.nbytes, 8 * len(cells)))


def _text_bytes(cells: pl.Series) -> int:
    if cells.dtype not in (pl.String, pl.Binary):
        return 8 * len(cells)
    return 8 * len(cells) + int(cells.cast(pl.Binary).bin.size().cast(pl.Int64).sum())
