"""Real Redis and S3 servers for tests, on loopback."""

import json
import os
import shutil
import socket
import sys
import threading

import boto3
import botocore.config
import botocore.exceptions
from redis import Redis

from tests.processes import FIRST_START_SECONDS, Process, environment, eventually, free_port

REDIS = shutil.which("redis-server") or shutil.which("valkey-server")
KEY, SECRET, REGION = "testing", "testing-secret", "us-east-1"


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class RedisServer:
    """It keeps nothing, and can be stopped and started again at the same address."""

    def __init__(self, folder):
        self._folder, self._port = folder, free_port()
        self.url = f"redis://127.0.0.1:{self._port}/0"
        self.start()

    def start(self):
        command = [REDIS, "--bind", "127.0.0.1", "--port", self._port, "--save", "", "--dir", self._folder]
        self.process = Process(command, self._folder / "redis.log")
        eventually(lambda: _listens(self._port))

    def empty(self):
        with Redis.from_url(self.url) as redis:
            redis.flushall()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()


class S3Server(Process):
    """Moto, or SeaweedFS if TEST_SEAWEEDFS names its `weed` program. It has one bucket, at `url`."""

    url = "s3://centroidal"

    def __init__(self, folder):
        port = free_port()
        # With all of these given, no client goes looking for credentials or an address anywhere else.
        self.variables = {
            "AWS_ENDPOINT": f"http://127.0.0.1:{port}",
            "AWS_ALLOW_HTTP": "true",
            "AWS_ACCESS_KEY_ID": KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET,
            "AWS_REGION": REGION,
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        weed = os.environ.get("TEST_SEAWEEDFS")
        command = _seaweedfs(weed, folder, port) if weed else [sys.executable, "-m", __name__, port]
        root = os.path.dirname(os.path.dirname(__file__))
        super().__init__(command, folder / "s3.log", environment() | self.variables, cwd=folder if weed else root)
        try:
            eventually(lambda: _listens(port) and self._make_bucket(), FIRST_START_SECONDS)
        except BaseException:
            self.kill()
            raise

    def _make_bucket(self):
        client = boto3.Session(KEY, SECRET, region_name=REGION).client(
            "s3", endpoint_url=self.variables["AWS_ENDPOINT"], config=botocore.config.Config(proxies={})
        )
        try:
            return client.create_bucket(Bucket=self.url.removeprefix("s3://"))
        except botocore.exceptions.ClientError:
            return None


def _seaweedfs(program, folder, port):
    identity = {"name": "tests", "credentials": [{"accessKey": KEY, "secretKey": SECRET}], "actions": ["Admin"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    options = {"dir": folder, "ip": "127.0.0.1", "ip.bind": "127.0.0.1", "master.telemetry": "false"}
    options |= {
        f"{part}.port{kind}": free_port() for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
    }
    options |= {"s3": "true", "s3.port": port, "s3.port.iceberg": 0, "s3.config": folder / "s3.json"}
    options |= {"master.volumeSizeLimitMB": 256, "volume.max": 32}
    return [program, "server", *(f"-{name}={value}" for name, value in options.items())]


def _serve_moto(port):
    """One request at a time: moto checks a write's condition and then writes, where S3 does both as one."""
    from moto.server import create_backend_app
    from werkzeug.serving import run_simple

    app, turn = create_backend_app("s3"), threading.Lock()

    def in_turn(*request):
        with turn:
            return list(app(*request))

    run_simple("127.0.0.1", port, in_turn, threaded=True)


if __name__ == "__main__":
    _serve_moto(int(sys.argv[1]))
