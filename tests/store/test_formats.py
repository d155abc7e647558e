"""A store that an earlier release wrote still works, and one from a later release is refused."""

import json
import shutil

import pytest

from store.store import FORMAT
from tests.jobs import SMALL, SMALL_LABELS
from tests.processes import CENTROIDAL, FIRST_START_SECONDS, Process, Server, environment
from tests.store.frozen import FROZEN, answers


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_a_frozen_store_answers_as_it_did_and_goes_on_working(tmp_path, version):
    shutil.copytree(FROZEN / str(version), tmp_path, dirs_exist_ok=True)
    expected = json.loads((tmp_path / "expected.json").read_text())
    with Server(tmp_path) as server:
        for route, answer in answers(server, expected["scored_id"]).items():
            then = expected["answers"][route]
            assert {field: answer[field] for field in then} == then | {"distances": pytest.approx(then["distances"])}
        assert [len(server.get(f"/v1/{kind}")["items"]) for kind in ("datasets", "jobs", "aliases")] == [1, 3, 1]
        assert server.get("/v1/models/live/report")["clusters"][0]["name"] == "Champions"
        refit = server.fit(dataset_id=expected["dataset_id"], previous_model="live")
        assert server.labels(refit)["names"] == expected["answers"]["labels"]["names"]
        waiting = server.call("POST", "/v1/jobs", json=SMALL, headers={"Idempotency-Key": "frozen"})
        assert waiting["id"] == expected["waiting_id"]
        assert server.labels(server.wait(waiting)["model"])["labels"] == SMALL_LABELS


def test_a_newer_format_is_refused_in_words_and_left_as_it_is(tmp_path):
    (stamp := tmp_path / "format").write_text(newer := json.dumps({"format": FORMAT + 1}))
    command = [CENTROIDAL, "serve", "--port", 0, "--workers", 0]
    with Process(command, tmp_path / "log", environment(store=tmp_path)) as server:
        assert server.popen.wait(FIRST_START_SECONDS) != 0
    assert f"has format {FORMAT + 1}, but this release reads up to {FORMAT}. Upgrade" in server.log.read_text()
    assert stamp.read_text() == newer
