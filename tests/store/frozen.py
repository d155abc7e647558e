"""Writes a tiny store with one of everything, and what it answered, for later releases to be held to.

    python -m tests.store.frozen

The folder is named after the current format. Once a format is released, its folder must never be written again.
"""

import json
import shutil
import tempfile
from pathlib import Path

from store.store import FORMAT
from tests.jobs import SMALL
from tests.processes import Server

FROZEN = Path(__file__).parent / "formats"
TABLE = "customer_id,days,spend,plan\n" + "".join(
    f"c{row},{'' if row == 4 else 10 + 50 * (row % 3) + row},{100.5 * (1 + row % 3) ** 3 + row},{'ab'[row % 3 > 1]}\n"
    for row in range(24)
)
ROWS = [
    {"days": 12, "spend": 95, "plan": "a"},
    {"days": None, "spend": 800, "plan": "unseen"},
    {"days": 900, "spend": 2700, "plan": "b"},
]


def answers(server, scored_id):
    return {
        "predict": server.predict({"id": "live"}, ROWS),
        "labels": server.labels({"id": "live"}),
        "scored": server.get(f"/v1/jobs/{scored_id}/labels"),
    }


def write(target):
    with tempfile.TemporaryDirectory() as folder:
        with Server(folder) as server:
            dataset = {"dataset_id": server.upload(TABLE.encode())["id"]}
            model = server.fit(**dataset, k=3, columns={"spend": {"transform": "log"}})
            server.call("PUT", "/v1/aliases/live", json={"model_id": model["id"]})
            server.call("PATCH", "/v1/models/live", json={"names": {"0": "Champions"}})
            scored = server.wait(server.call("POST", "/v1/models/live/predictions", json=dataset))
            expected = answers(server, scored["id"])
        with Server(folder, workers=0) as server:
            waiting = server.call("POST", "/v1/jobs", json=SMALL, headers={"Idempotency-Key": "frozen"})
        shutil.copytree(Path(folder, "store"), target / "store", ignore=shutil.ignore_patterns(".scratch", "probe"))
    expected = dataset | {"scored_id": scored["id"], "waiting_id": waiting["id"], "answers": expected}
    (target / "expected.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    write(FROZEN / str(FORMAT))
