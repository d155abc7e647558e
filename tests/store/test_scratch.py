import os
import subprocess
import sys
import tempfile

import pytest

from store.scratch import Scratch

DIES_AT_WORK = """
import os, pathlib, sys
from store.scratch import Scratch
with Scratch(pathlib.Path(sys.argv[1])).file() as path:
    path.write_text("half")
    os._exit(1)
"""


def test_a_dead_process_leaves_nothing_and_a_live_one_loses_nothing(tmp_path):
    scratch = Scratch(tmp_path)
    with scratch.file() as mine:
        mine.write_text("whole")
        subprocess.run([sys.executable, "-c", DIES_AT_WORK, tmp_path], check=False)
        assert sorted(path.read_text() for path in tmp_path.glob("*/*")) == ["half", "whole"]
        scratch.clear_leftovers()
        assert list(tmp_path.glob("*/*")) == [mine]


def test_a_link_in_the_temporary_folder_is_not_followed(tmp_path, monkeypatch):
    (precious := tmp_path / "elsewhere" / "precious").mkdir(parents=True)
    (tmp_path / f"centroidal-{os.getuid()}").symlink_to(precious.parent)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with pytest.raises(PermissionError, match="TMPDIR"):
        Scratch.in_temporary_folder()
    assert precious.exists()
