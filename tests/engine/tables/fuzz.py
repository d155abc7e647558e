"""The target of scripts/fuzz: any bytes give a coherent table or a refusal."""

import sys
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["engine.tables"]):
    from engine.tables import ReadLimits, ReadOptions, read_table

import numpy as np

from engine.errors import InvalidInput, Refusal
from engine.tables.formats import json_rows
from tests.engine.tables import test_delimited, test_formats

LIMITS = ReadLimits(max_bytes=8 << 20, max_rows=50_000, max_columns=500)
OVERRIDES = [{}] * 6 + [{"header": True}, {"header": False}, {"decimal": ","}, {"separator": " "}, {"null": ["3", "x"]}]
# Damage to a binary format surfaces as whatever its library raises. From text, that is a fault of ours.
BINARY = (b"PK", b"PAR1", b"ARROW1", b"\xff\xff\xff\xff", b"\x93NUMPY", b"\x1f\x8b", b"\xd0\xcf")


def read_everything(content):
    try:
        table = read_table(content, ReadOptions(**OVERRIDES[len(content) % len(OVERRIDES)]), LIMITS)
        columns = table.columns
    except Refusal as refusal:
        cause = refusal.__cause__
        if cause and not isinstance(cause, UnicodeError) and not content.startswith(BINARY):
            raise cause from None
        return
    assert table.rows > 0
    assert len(set(table.names)) == len(table.names) == len(columns) > 0
    for column in columns[:20]:
        with suppress(InvalidInput):
            numbers = table.numbers([column.name])
            assert numbers.shape == (table.rows, column.width)
            assert not np.isinf(numbers).any()
            assert column.type != "numeric" or np.isnan(numbers).sum() == column.missing
        if column.type != "vector":
            codes, values = table.levels(column.name)
            assert len(codes) == len(table.written(column.name)) == table.rows
            assert len(set(values)) == len(values) == codes.max() + 1


def main():
    json_rows.BLOCK_BYTES = 256  # so that small inputs reach the quick way
    seeds = [*test_delimited.SAME_TABLE.values(), *test_formats.SAME_TABLE.values()]
    seeds.append('d;e;p\n2024-01-31;"[1, 2]";($1,5)\n31 Jan 2024;"[3, 4]";1e3%\nNA;;true\n')
    seeds.append('{"a": 1, "b": true, "c": "x", "e": [1, null], "f": 0.5}\n' * 12)
    for number, seed in enumerate(seeds):
        (Path(sys.argv[1]) / str(number)).write_bytes(seed.encode() if isinstance(seed, str) else seed)
    atheris.Setup(sys.argv, read_everything)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
