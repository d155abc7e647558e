"""What users install: the wheels, and the lock files."""

import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
import zipfile
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from centroidal_client import Client
from tests.client.samples import CUSTOMERS, SEGMENT_SIZES
from tests.processes import Server
from worker.warmup import warm_up

ROOT = Path(__file__).parents[2]
PACKAGES = ("engine", "service", "store", "worker")
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())


def built(project, folder):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=project, check=True)
    return next(folder.glob("*.whl"))


def files_in(folder, packages):
    paths = (path for package in packages for path in (folder / package).rglob("*") if path.is_file())
    return {str(path.relative_to(folder)) for path in paths if "__pycache__" not in path.parts}


def test_the_wheel_serves_outside_the_checkout(tmp_path):
    home = tmp_path / "venv"
    venv.create(home, symlinks=True)
    pip = [sys.executable, "-m", "pip", "--python", home / "bin/python"]
    subprocess.run([*pip, "install", "--no-deps", "--no-index", built(ROOT, tmp_path)], check=True)
    installed = next(home.glob("lib/*/site-packages"))
    assert files_in(installed, PACKAGES) == files_in(ROOT, PACKAGES)

    # It borrows this environment's libraries. A path that is added so brings no .pth files, and so not the checkout.
    (installed / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    # It borrows the compiled kernels too, which stay valid for the same source in any place.
    warm_up(None)
    for kernel in (ROOT / "engine").rglob("*.nb[ic]"):
        shutil.copy(kernel, installed / kernel.relative_to(ROOT))

    with Server(tmp_path / "run", program=home / "bin/centroidal") as server, Client(server.url) as client:
        model = client.fit(CUSTOMERS)
        assert [cluster.size for cluster in model.clusters] == SEGMENT_SIZES
        assert "<svg" in model.save_report(tmp_path / "report.html").read_text()
        links = re.findall(r'(?:src|href)="([^":#]+)"', server.http.get("/").raise_for_status().text)
        assert {server.http.get(link).status_code for link in links} == {200}


def test_the_clients_wheel_is_typed_and_needs_only_httpx(tmp_path):
    with zipfile.ZipFile(built(ROOT / "client", tmp_path)) as wheel:
        metadata = wheel.read(next(name for name in wheel.namelist() if name.endswith("METADATA"))).decode()
        assert "centroidal_client/py.typed" in wheel.namelist()
    assert re.findall(r"Requires-Dist: (\w+)", metadata) == ["httpx"]


def pins(lock):
    lines = [line for line in (ROOT / f"requirements/{lock}.txt").read_text().splitlines() if not line.startswith("#")]
    found = [re.fullmatch(r"([\w.-]+)==([\w.]+)( ; [^/@]+)?", line) for line in lines]
    assert all(found), "a lock file holds exact versions, and no addresses or paths"
    return {(pin[1], pin[2]) for pin in found}


@pytest.mark.parametrize(("lock", "group"), [("run", "build"), ("test", "test")])
def test_the_lock_files_follow_pyproject(lock, group):
    for text in PROJECT["project"]["dependencies"] + PROJECT["dependency-groups"][group]:
        if isinstance(text, str):
            wanted = Requirement(text)
            versions = [version for name, version in pins(lock) if name == canonicalize_name(wanted.name)]
            assert versions, f"{text} is not locked: run scripts/lock"
            assert all(version in wanted.specifier for version in versions), f"{text} has changed: run scripts/lock"


def test_what_runs_is_what_was_tested():
    assert pins("run") <= pins("test")
