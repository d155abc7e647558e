"""The real server, behind a link that fails in chosen ways."""

from types import SimpleNamespace

import httpx
import pytest

from centroidal_client import CentroidalError, Client, Unreachable, connection
from tests.client.samples import BIG_SPENDER, CUSTOMERS
from tests.processes import free_port


class Link(httpx.HTTPTransport):
    """Each fault takes over one request, in turn. After those, requests pass."""

    def __init__(self, *faults):
        super().__init__()
        self.faults, self.requests = list(faults), []

    def handle_request(self, request):
        self.requests.append(request)
        deliver = super().handle_request
        fault = self.faults.pop(0) if self.faults else passes
        return fault(lambda: deliver(request))


def passes(deliver):
    return deliver()


def answer_lost(deliver):
    deliver().read()
    raise httpx.ReadError("connection reset")


def answer_cut_short(deliver):
    def half():
        yield deliver().read()[:100]
        raise httpx.RemoteProtocolError("peer closed the connection")

    return httpx.Response(200, content=half())


def refused(status, **headers):
    return lambda _: httpx.Response(status, headers=headers, json={"code": "busy", "detail": "Try later."})


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    asked = []
    monkeypatch.setattr(connection, "time", SimpleNamespace(sleep=asked.append))
    return asked


@pytest.fixture
def behind(server):
    clients = []

    def connect(link, **options):
        clients.append(Client(server.url, transport=link, **options))
        return clients[-1]

    yield connect
    for client in clients:
        client.close()


def test_a_fit_that_loses_every_first_answer_makes_one_job(behind, client):
    link = Link(*[answer_lost, passes] * 4)
    assert behind(link).fit(CUSTOMERS, k=3, name="lossy").rows == 300
    assert not link.faults
    assert [job.status for job in client.jobs() if job.name == "lossy"] == ["succeeded"]


def test_a_delete_whose_answer_was_lost_succeeds(behind, client):
    dataset = client.upload(CUSTOMERS)
    behind(Link(answer_lost)).delete_dataset(dataset.id)
    with pytest.raises(CentroidalError) as raised:
        client.delete_dataset(dataset.id)
    assert raised.value.status == 404


def test_retry_after_is_heeded(behind, model, pauses):
    link = Link(refused(429, **{"Retry-After": "7"}), refused(503, **{"Retry-After": "soon"}), refused(502))
    assert behind(link).predict(model, [BIG_SPENDER]).labels == [3]
    assert pauses[0] >= 7 > pauses[2] >= pauses[1] > 0


@pytest.mark.parametrize(("status", "tries"), [(429, 3), (503, 3), (422, 1), (500, 1)])
def test_only_passing_refusals_are_retried_and_not_for_ever(behind, model, status, tries):
    link = Link(*[refused(status)] * 9)
    with pytest.raises(CentroidalError) as raised:
        behind(link, retries=2).model(model.id)
    assert (raised.value.code, raised.value.status, len(link.requests)) == ("busy", status, tries)


def test_a_download_is_whole_or_absent(behind, model, tmp_path):
    target = tmp_path / "labels.csv"
    target.write_text("earlier")
    with pytest.raises(Unreachable):
        behind(Link(passes, answer_cut_short), retries=0).model(model.id).save_labels(target)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]
    behind(Link(passes, answer_cut_short)).model(model.id).save_labels(target)
    assert len(target.read_text().splitlines()) == 301


@pytest.mark.parametrize("status", [200, 403])
def test_another_servers_page_is_an_error_with_a_code(behind, status):
    with pytest.raises(CentroidalError) as raised:
        behind(Link(lambda _: httpx.Response(status, html="<h1>Sign in</h1>"))).model("live")
    assert raised.value.code == "unexpected_answer"


def test_a_server_that_is_down_is_unreachable():
    with Client(f"http://127.0.0.1:{free_port()}", "s3cret", trust_env=False) as client:
        with pytest.raises(Unreachable) as raised:
            client.model("live")
        assert raised.value.code == "unreachable"
        assert "s3cret" not in str(raised.value)


def test_a_wait_is_held_for_less_than_the_clients_timeout(behind):
    link = Link()
    behind(link, timeout=10).fit([1, 2, 9, 10], k=2)
    assert {request.headers["Prefer"] for request in link.requests if request.method == "GET"} == {"wait=5.000"}
