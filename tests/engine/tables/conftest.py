import pytest

from engine.tables import ReadLimits, ReadOptions, convert, open_table
from engine.tables.formats import delimited, json_rows


@pytest.fixture
def upload(tmp_path):
    """Convert a file and open the result."""

    def upload(content, limits=None, **options):
        source, target = tmp_path / "upload", tmp_path / "table"
        source.write_bytes(content.encode() if isinstance(content, str) else content)
        target.unlink(missing_ok=True)
        info = convert(source, target, ReadOptions(**options), limits or ReadLimits())
        return open_table(target, type(info).model_validate_json(info.model_dump_json()))

    return upload


@pytest.fixture
def small_blocks(monkeypatch):
    """Make a few kilobytes a large file of many batches."""
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 1024)
    monkeypatch.setattr(json_rows, "BLOCK_BYTES", 1024)
