"""The Compose file's own commands, settings and health checks, run as plain processes on loopback."""

import json
import os
import re
import shutil
import stat
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
import yaml

from centroidal_client import CentroidalError, Client
from tests.client.samples import CUSTOMERS
from tests.processes import FIRST_START_SECONDS, Process, environment, eventually, free_port

ROOT = Path(__file__).parents[2]
COMPOSE, DOCKERFILE = (ROOT / "docker-compose.yml").read_text(), (ROOT / "Dockerfile").read_text()


def write_env(file):
    subprocess.run([sys.executable, ROOT / "scripts/write-env", file], check=True)
    return dict(line.split("=") for line in file.read_text().splitlines())


def on_this_machine(secrets, port):
    """The services, with their variables filled in and their addresses moved to free ports on loopback."""
    text = re.sub(r"\$\{(\w+):\?[^}]*\}", lambda required: secrets[required[1]], COMPOSE)
    moves = {"0.0.0.0": "127.0.0.1", "@redis:": "@127.0.0.1:", "8000": str(port), "6379": str(free_port())}
    text = re.sub(r"0\.0\.0\.0|@redis:|\b8000\b|\b6379\b", lambda address: moves[address[0]], text)
    services = yaml.safe_load(text)["services"]
    entry_point = json.loads(re.search(r"^ENTRYPOINT (.+)", DOCKERFILE, re.MULTILINE)[1])
    for service in services.values():
        service["command"] = (entry_point if "build" in service else []) + service["command"]
    services["redis"]["command"] += ["--bind", "127.0.0.1"]
    return services


def test_the_secrets_are_private_random_and_never_overwritten(tmp_path):
    secrets = write_env(tmp_path / ".env")
    assert stat.S_IMODE((tmp_path / ".env").stat().st_mode) == 0o600
    assert write_env(tmp_path / ".env") == secrets
    assert set(write_env(tmp_path / "other").values()).isdisjoint(secrets.values())
    assert set(re.findall(r"\$\{(\w+):\?", COMPOSE)) == set(secrets)


def test_only_the_api_is_published_and_the_store_is_shared():
    services = yaml.safe_load(COMPOSE)["services"]
    assert [name for name, service in services.items() if "ports" in service] == ["api"]
    store = re.search(r"CENTROIDAL_STORE=(\S+)", DOCKERFILE)[1]
    assert services["api"]["volumes"] == services["worker"]["volumes"] == [f"store:{store}"]


@pytest.mark.skipif(not shutil.which("redis-server"), reason="Valkey's programs have other names")
def test_the_stack_becomes_healthy_and_finishes_a_job(tmp_path):
    secrets, port = write_env(tmp_path / ".env"), free_port()
    services = on_this_machine(secrets, port)
    image = environment(store=tmp_path / "store") | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}

    def healthy(name):
        form, *words = services[name]["healthcheck"]["test"]
        command = ["sh", "-c", *words] if form == "CMD-SHELL" else words
        return subprocess.run(command, env=image | services[name]["environment"], capture_output=True).returncode == 0

    def start(name):
        command, variables = services[name]["command"], image | services[name]["environment"]
        process = stack.enter_context(Process(command, tmp_path / f"{name}.log", variables, tmp_path))
        eventually(lambda: process.popen.poll() is not None or healthy(name), FIRST_START_SECONDS)
        assert process.popen.poll() is None, process.log.read_text()

    assert not any(map(healthy, services))
    with ExitStack() as stack:
        for name in "redis", "worker", "api":
            start(name)

        url, key = f"http://127.0.0.1:{port}", secrets["CENTROIDAL_API_KEYS"].partition(":")[2]
        assert stack.enter_context(Client(url, key)).fit(CUSTOMERS).k == 4
        with pytest.raises(CentroidalError) as raised:
            stack.enter_context(Client(url, "wrong")).fit(CUSTOMERS)
        assert raised.value.code == "unauthorized"

        services["redis"]["environment"] = {}
        assert not healthy("redis"), "Redis answers without its password"
