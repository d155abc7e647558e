"""Nobody gets in uninvited. The routes come from the OpenAPI document, so that a new one is tested too."""

import os
import re
import stat
import subprocess
from urllib.parse import quote

import pytest

from service.app import describe_api
from tests.jobs import SMALL, refusal
from tests.processes import CENTROIDAL, environment, eventually, free_port

OPEN_TO_ALL = {"/healthz", "/readyz"}
ROUTES = [
    (method.upper(), path)
    for path, operations in describe_api().openapi()["paths"].items()
    for method in operations
    if path not in OPEN_TO_ALL
]
OF_ONE_THING = [(method, path) for method, path in ROUTES if "{" in path]
KINDS = ("datasets", "jobs", "models", "aliases")


@pytest.fixture(scope="module")
def acme(guarded_server):
    with guarded_server.with_key("acme-key") as view:
        yield view


@pytest.fixture(scope="module")
def rival(guarded_server):
    with guarded_server.with_key("rival-key") as view:
        yield view


@pytest.fixture(scope="module")
def things(acme):
    """What belongs to acme, by the name of the path parameter that takes it."""
    dataset = acme.upload(b"x0\n1\n2\n9\n")
    job = acme.wait(acme.submit(dataset_id=dataset["id"], k=2))
    acme.call("PUT", "/v1/aliases/live", json={"model_id": job["model_id"]})
    return {"dataset_id": dataset["id"], "job_id": job["id"], "model": job["model_id"], "name": "live"}


def send(caller, method, path, things, **arguments):
    """A request that the owner of `things` could make."""
    bodies = {
        "predict": {"data": [1]},
        "predictions": {"dataset_id": things["dataset_id"]},
        "{model}": {"names": {"0": "Mine"}},
        "{name}": {"model_id": things["model"]},
    }
    body = None if method in ("GET", "DELETE") else bodies.get(path.rpartition("/")[2], SMALL)
    return caller.http.request(method, path.format(**things), json=body, **arguments)


def everything(tenant):
    return [tenant.get(f"/v1/{kind}")["items"] for kind in KINDS]


@pytest.mark.parametrize("authorization", ["", "Bearer", "Bearer acme-ke", "Bearer acme:acme-key", "Basic acme-key"])
def test_every_route_wants_a_valid_key(guarded_server, things, authorization):
    for method, path in ROUTES:
        answer = send(guarded_server, method, path, things, headers={"Authorization": authorization})
        assert (refusal(answer), answer.headers["WWW-Authenticate"]) == ((401, "unauthorized"), "Bearer"), path


def test_no_spelling_of_a_path_goes_round_the_key(guarded_server):
    for path in "//v1/models", "/%761/models", "/V1/models", "/static/%2e%2e/v1/models", "/healthz%2f..%2fv1/models":
        assert guarded_server.http.get(guarded_server.url + path).status_code in (401, 404), path


def test_what_holds_no_data_needs_no_key(guarded_server):
    assert all(guarded_server.http.get(path).is_success for path in [*OPEN_TO_ALL, "/", "/docs", "/openapi.json"])


def test_another_tenant_can_neither_see_nor_change_anything(acme, rival, things):
    before = everything(acme)
    assert acme.predict({"id": "live"}, [1])["model_id"] == things["model"]  # Now it is in the API's memory.
    for theirs in things, things | {"model": "live"}:
        for method, path in OF_ONE_THING:
            assert refusal(send(rival, method, path, theirs))[0] == 404, (method, path)
    for request in {"dataset_id": things["dataset_id"]}, SMALL | {"previous_model": things["model"]}:
        assert re.fullmatch(r"\w+_not_found", refusal(rival.http.post("/v1/jobs", json=request))[1])
    assert everything(rival) == [[]] * len(KINDS)
    assert everything(acme) == before


def test_each_tenant_has_its_own_idempotency_keys(acme):
    with acme.with_key("contract-key") as other:
        jobs = [t.wait(t.call("POST", "/v1/jobs", json=SMALL, headers={"Idempotency-Key": "k"})) for t in (acme, other)]
    assert jobs[0]["id"] != jobs[1]["id"]


def test_no_id_or_alias_leaves_its_place_in_the_store(acme, rival, things):
    before = everything(acme)
    escapes = ["..", "../../../format", f"../../acme/models/{things['model']}", "..\\format", "a\0b", "a" * 5000]
    for escape in [*escapes, f"{things['model']}\n"]:
        spelt = dict.fromkeys(things, quote(escape, safe="").replace(".", "%2E"))
        answers = [send(rival, method, path, spelt) for method, path in OF_ONE_THING]
        answers += [rival.http.get(f"/v1/{kind}", params={"cursor": escape}) for kind in KINDS[:3]]
        answers += [
            rival.http.post("/v1/jobs", json={"dataset_id": escape}),
            rival.http.post("/v1/jobs", json=SMALL | {"previous_model": escape}),
            rival.http.put("/v1/aliases/mine", json={"model_id": escape}),
            acme.http.put(f"/v1/aliases/{spelt['name']}", json={"model_id": things["model"]}),
            rival.http.get(f"/static/{spelt['name']}"),
        ]
        assert {refusal(answer)[0] for answer in answers} <= {404, 422}, escape
    assert everything(acme) == before


def test_a_file_name_or_an_idempotency_key_is_never_a_path(acme):
    name = "../../../escaped"
    dataset = acme.call("POST", "/v1/datasets", files={"file": (name, b"a\n1\n2\n")})
    job = acme.call("POST", "/v1/jobs", json=SMALL | {"name": name}, headers={"Idempotency-Key": name})
    assert (dataset["name"], acme.wait(job)["name"]) == (name, name)
    assert not any("escaped" in folders + files for _, folders, files in os.walk(acme.folder.parent))


def test_the_stores_files_are_private_to_their_owner(acme, things):
    store = acme.folder / "store"
    eventually(lambda: not list(store.glob("open/acme/*")))  # A job's own files go just after it ends.
    paths = [store, store / "format", store / "open", *store.glob(".scratch/*"), *store.glob("tenants/acme/**/*")]
    assert any(path.name == "table.arrow" for path in paths)
    assert {stat.S_IMODE(path.stat().st_mode) for path in paths} == {0o700, 0o600}


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.example"},
        {"Host": "localhost.other.example"},
        {"Host": "127.0.0.1.other.example", "Origin": "http://127.0.0.1.other.example"},
        {"Origin": "https://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
    ids=str,
)
def test_a_keyless_server_refuses_other_sites(server, things, headers):
    for method, path in ROUTES:
        assert refusal(send(server, method, path, things, headers=headers)) == (403, "foreign_origin"), path


def test_a_keyless_server_answers_its_own_page_and_a_keyed_one_any_host(server, acme):
    assert server.http.get("/v1/models", headers={"Origin": server.url}).is_success
    assert server.http.get("/v1/models", headers={"Host": "localhost:9", "Origin": "http://localhost:9"}).is_success
    assert acme.http.get("/v1/models", headers={"Host": "segments.example"}).is_success


@pytest.mark.parametrize("settings", [{}, {"api_keys": "hush-hush"}, {"api_keys": "../up:hush-hush"}], ids=str)
def test_without_sound_keys_it_will_not_listen_beyond_loopback(tmp_path, settings):
    command = [CENTROIDAL, "serve", "--host", "0.0.0.0", "--port", str(free_port())]
    run = subprocess.run(command, env=environment(store=tmp_path, **settings), capture_output=True, timeout=30)
    assert run.returncode != 0
    assert b"CENTROIDAL_API_KEYS" in run.stderr
    assert b"hush" not in run.stderr
