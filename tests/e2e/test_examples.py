import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from PIL import Image

from tests.client.samples import CUSTOMERS
from tests.processes import environment


@pytest.fixture
def example(server, tmp_path):
    def run(name, *arguments):
        command = [sys.executable, CUSTOMERS.with_name(name), *arguments]
        done = subprocess.run(command, cwd=tmp_path, env=environment(url=server.url), capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def test_the_customer_file_is_its_generators(example):
    assert example("make_customers.py") == CUSTOMERS.read_text()


def test_customers_are_segmented(example, server, tmp_path):
    assert example("segment_customers.py").endswith("The newcomer belongs to Champions\n")
    assert pl.read_csv(tmp_path / "segments.csv").filter(name="Champions").height == 45
    assert "Champions" in (tmp_path / "segments.html").read_text()
    server.call("DELETE", "/v1/aliases/customers")


def test_a_picture_keeps_its_look_in_a_few_colours(example, tmp_path):
    down, across = np.mgrid[0:256:4, 0:256:2]
    picture = np.dstack([down, across, (down + across) // 2]).astype(np.uint8)
    Image.fromarray(picture).save(tmp_path / "gradient.png")
    example("shrink_palette.py", "gradient.png", "small.png", "--colours", "16")
    small = Image.open(tmp_path / "small.png").convert("RGB")
    assert len(small.getcolors()) == 16
    # Sixteen equal squares of this gradient would be off by 16.8.
    assert np.sqrt(np.mean((np.asarray(small, float) - picture) ** 2)) < 17


def test_only_the_odd_readings_are_flagged(example):
    flagged = [line.split()[0] for line in example("flag_anomalies.py").splitlines() if "ANOMALY" in line]
    assert flagged == ["10:00", "12:00"]
