"""`centroidal fit` among pipes, terminals and signals."""

import json
import os
import pty
import signal
import subprocess
from subprocess import PIPE

import numpy as np

from tests.client.samples import CUSTOMERS
from tests.processes import CENTROIDAL, environment


def test_it_reads_a_pipe_and_loads_neither_plots_nor_the_server():
    variables = environment() | {"PYTHONPROFILEIMPORTTIME": "1"}
    command = [CENTROIDAL, "fit", "-", "--json"]
    done = subprocess.run(command, input=CUSTOMERS.read_bytes(), env=variables, capture_output=True, check=True)
    assert json.loads(done.stdout)["model"]["k"] == 4
    imported = {line.rpartition(b"|")[2].strip() for line in done.stderr.splitlines()}
    assert imported & {b"numba", b"matplotlib", b"fastapi", b"redis", b"obstore"} == {b"numba"}
    assert b"\r" not in done.stderr


def test_a_reader_that_leaves_early_causes_no_noise():
    with subprocess.Popen([CENTROIDAL, "fit", CUSTOMERS], stdout=PIPE, stderr=PIPE, env=environment()) as process:
        process.stdout.close()
        assert b"Error" not in process.stderr.read()
        assert process.wait() == -signal.SIGPIPE


def test_ctrl_c_clears_the_progress_bar_and_leaves_no_files(tmp_path):
    np.save(tmp_path / "noise.npy", np.random.default_rng(0).random((30_000, 20)))
    command = [CENTROIDAL, "fit", "noise.npy", "-k", "100-250", "--restarts", "1000", "--out", "out"]
    screen, terminal = pty.openpty()
    process = subprocess.Popen(
        command,
        cwd=tmp_path,
        stderr=terminal,
        env=environment() | {"TMPDIR": str(tmp_path)},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A background shell job ignores it.
    )
    os.close(terminal)
    try:
        shown = b""
        while b"cluster [#" not in shown:
            shown += os.read(screen, 4096)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == -signal.SIGINT
        ending = os.read(screen, 65536)
    finally:
        process.kill()
        os.close(screen)
    assert b"\n" not in ending
    assert ending.endswith(b"   \r")
    assert [path.name for path in tmp_path.iterdir()] == ["noise.npy"]
