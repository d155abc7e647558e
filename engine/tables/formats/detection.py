"""Telling a file's format from its content."""

import re
from collections.abc import Sequence

from engine.errors import InvalidInput
from engine.tables.formats import columnar, npy, workbook
from engine.tables.formats.content import Content, Text, not_a_table
from engine.tables.formats.delimited import Delimited
from engine.tables.formats.json_rows import open_json
from engine.tables.formats.source import Source
from engine.tables.options import ReadOptions

_OTHER_FILES = {
    b"%PDF-": "a PDF",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
    b"GIF89a": "an image",
    b"\x1f\x8b": "gzipped twice",
    b"BZh91AY": "compressed with bzip2",
    b"\xfd7zXZ": "compressed with xz",
    b"\x28\xb5\x2f\xfd": "compressed with Zstandard",
    b"7z\xbc\xaf": "a 7z archive",
    b"\x89HDF": "HDF5",
    b"SQLite format 3": "an SQLite database",
    b"\x80\x04\x95": "a pickle",
    b"\x80\x05\x95": "a pickle",
}
# A heading such as [id] or {name} starts with a bracket too.
_JSON = re.compile(r'\{\s*["}\']|\[\s*(?:[\[\]{"]|(?:-?[\d.]+(?:[eE][-+]?\d+)?|null|true|false|NaN)\s*[,\]])')
_REMARKS = re.compile(r"(?:(?:```|//|/\*|#).*\s*)++")
_MARKUP = re.compile(r"<(?:\?xml|!doctype|html|table)", re.IGNORECASE)


def open_source(content: Content, options: ReadOptions, expected: Sequence[str] = ()) -> Source:
    source = _open(content, options, expected)
    if content.gzipped:
        source.read_as.compression = "gzip"
    return source


def _open(content: Content, options: ReadOptions, expected: Sequence[str]) -> Source:
    head = content.head
    if not head:
        raise InvalidInput("empty_table", "The file is empty.")
    if head.startswith(npy.MAGIC):
        return npy.Npy(content)
    if head.startswith(columnar.PARQUET_MAGIC) and b"\0" in head:
        return columnar.Parquet(content)
    if head.startswith((columnar.ARROW_FILE_MAGIC + b"\0", columnar.ARROW_STREAM_MAGIC)):
        return columnar.Arrow(content)
    if head.startswith((workbook.ZIP_MAGIC, workbook.XLS_MAGIC)):
        return workbook.Workbook(content, options, expected)
    for magic, what in _OTHER_FILES.items():
        if head.startswith(magic):
            raise not_a_table(what)
    content.check_if_repetitive()
    text = Text(content, options.encoding)
    start = text.start()
    if _MARKUP.match(start):
        raise not_a_table("HTML or XML")
    if not options.separator:
        if _JSON.match(start):
            return open_json(text, options.header)
        if (remark := _REMARKS.match(start)) and _JSON.match(start, remark.end()):
            raise InvalidInput("unreadable_file", "The JSON starts with a comment or a code fence. Remove it.")
    return Delimited(text, options, expected)
