"""What users install: the wheels, built directly or from a git URL, and the lock files."""

import os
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


@pytest.fixture(scope="module")
def git_url(tmp_path_factory):
    """A repository of the working tree as it is now, less what git ignores."""
    repository = tmp_path_factory.mktemp("repository")
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    variables = inherited | {"GIT_CONFIG_GLOBAL": os.devnull}
    git = ["git", "--git-dir", repository, "--work-tree", ROOT, "-c", "user.name=test", "-c", "user.email=test@invalid"]
    for step in ["init"], ["add", "--all"], ["commit", "--message", "Snapshot"]:
        subprocess.run([*git, *step], cwd=ROOT, env=variables, check=True)
    return f"git+{repository.as_uri()}"


def built_by_pip(url, folder):
    """What `pip install` would put in place, with nothing downloaded."""
    offline = ["--no-deps", "--no-index", "--no-build-isolation", "--no-cache-dir"]
    subprocess.run([sys.executable, "-m", "pip", "wheel", *offline, "--wheel-dir", folder, url], check=True)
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


def test_the_git_url_gives_that_same_wheel(tmp_path, git_url):
    assert built_by_pip(git_url, tmp_path / "git").read_bytes() == built(ROOT, tmp_path / "direct").read_bytes()


def test_the_client_comes_alone_from_the_git_url_typed_and_needing_only_httpx(tmp_path, git_url):
    with zipfile.ZipFile(built_by_pip(f"{git_url}#subdirectory=client", tmp_path)) as wheel:
        assert all(name.startswith("centroidal_client") for name in wheel.namelist())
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
