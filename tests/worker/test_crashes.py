"""The store fails at each write of each operation in turn, and then at random through whole histories."""

import random
from contextlib import suppress
from itertools import count

import pytest

from engine.errors import Refusal
from store.errors import StoreUnavailable
from tests.store.samples import Intercepted, add_dataset, add_model
from worker import endings

WRITES = {"put", "create", "update", "delete", "delete_under"}
MANNERS = ["the process dies", "the write fails", "the write lands but reports failure"]


class Fault:
    """Strikes the write that is number `at`, from 0. A process that has died does nothing more to the store."""

    def __init__(self, manner, at):
        self._manner, self._writes_left, self.struck = manner, at, False

    def __call__(self, method, key, call):
        if self.struck and self._manner == "the process dies":
            raise StoreUnavailable("store_unavailable", "dead")
        if method in WRITES and not self.struck:
            self._writes_left -= 1
            if self._writes_left < 0:
                self.struck = True
                if self._manner == "the write lands but reports failure":
                    call()
                raise StoreUnavailable("store_unavailable", f"{method} {key}")
        return call()


@pytest.fixture(params=MANNERS)
def crashes(request, new_bench):
    """For each write of `operation`: a bench on which it failed there, and what `prepare` returned."""

    def each(prepare, operation):
        for at in count():
            bench, fault = new_bench(), Fault(request.param, at)
            prepared = prepare(bench)
            with suppress(StoreUnavailable):
                operation(bench.through(Intercepted(bench.store.blobs, fault)), prepared)
            bench.check_whole()
            yield bench, prepared
            bench.check_comes_to_rest()
            bench.store.blobs.delete_under(bench.tenant.root)
            if not fault.struck:
                assert at > 0
                return

    return each


def submit_scoring(bench, key=None):
    dataset_id = add_dataset(bench.tenant, bench.store.blobs.scratch)
    return bench.submit(key, kind="predict", dataset_id=dataset_id, model_id=add_model(bench.tenant))


def test_a_retry_finishes_a_submit_that_was_cut_short(crashes):
    for bench, _ in crashes(lambda bench: None, lambda bench, _: bench.submit("key")):
        job_id = bench.submit("key")
        bench.check_comes_to_rest()
        assert [(job.id, job.status) for job in bench.jobs()] == [(job_id, "succeeded")]


def test_a_submit_or_upload_that_was_cut_short_is_whole_or_gone(crashes):
    def upload_and_submit(bench, _):
        add_dataset(bench.tenant, bench.store.blobs.scratch)
        bench.submit()

    for bench, _ in crashes(lambda bench: None, upload_and_submit):
        bench.check_comes_to_rest()
        assert [job.status for job in bench.jobs()] in ([], ["succeeded"])


@pytest.mark.parametrize("submit", [lambda bench: bench.submit(), submit_scoring], ids=["fit", "predict"])
def test_a_run_that_was_cut_short_succeeds_once(crashes, submit):
    for bench, job_id in crashes(submit, lambda bench, _: bench.work()):
        seen = bench.job(job_id)
        bench.check_comes_to_rest()
        job = bench.job(job_id)
        assert job.status == "succeeded"
        assert bench.tenant.models.shelf.ids() == [job.model_id]
        assert not seen.ended or seen == job


def test_a_cancel_that_was_cut_short_took_effect_or_did_not(crashes):
    for bench, job_id in crashes(
        lambda bench: bench.submit(), lambda bench, job_id: endings.cancel(bench.tenant, bench.queue, job_id)
    ):
        canceled = bench.job(job_id).status == "canceled"
        bench.check_comes_to_rest()
        assert bench.job(job_id).status == ("canceled" if canceled else "succeeded")
        assert len(bench.tenant.models.shelf.ids()) == (0 if canceled else 1)


def test_deletes_that_were_cut_short_leave_each_thing_whole_or_gone(crashes):
    def prepare(bench):
        job_id = submit_scoring(bench, "key")
        bench.work()
        return bench.job(job_id)

    def delete_all(bench, job):
        endings.delete(bench.tenant, bench.queue, job.id)
        bench.tenant.datasets.delete(job.dataset_id)
        bench.tenant.aliases.delete_model(job.model_id)

    for bench, job in crashes(prepare, delete_all):
        assert bench.jobs() in ([], [job])


@pytest.mark.parametrize("seed", range(8))
def test_in_any_history_an_accepted_job_ends_once(bench, redis, seed):
    chance, accepted, ends = random.Random(seed), {}, {}

    def submit(process):
        key = f"key{chance.randrange(12)}"
        job_id = process.submit(key)
        assert accepted.setdefault(key, job_id) == job_id

    def with_any(ids, act):
        return ids and act(chance.choice(sorted(ids)))

    models = bench.tenant.models.shelf.ids
    steps = 3 * [submit, lambda process: process.work(), lambda _: bench.recover()] + [
        lambda _: redis.empty(),
        lambda _: bench.tidy(days_later=0),
        lambda process: with_any(accepted.values(), lambda job: endings.cancel(process.tenant, process.queue, job)),
        lambda process: with_any(models(), lambda model: process.tenant.aliases.point("live", model, False)),
        lambda process: with_any(models(), process.tenant.aliases.delete_model),
    ]
    for _ in range(60):
        fault = Fault(chance.choice(MANNERS), chance.randrange(12))
        with suppress(Refusal):
            chance.choice(steps)(bench.through(Intercepted(bench.store.blobs, fault)))
        bench.check_whole()
        for job in (job for job in bench.jobs() if job.ended):
            end = job.status, job.finished_at, job.model_id
            assert ends.setdefault(job.id, end) == end
    bench.check_comes_to_rest()
    assert set(accepted.values()) <= {job.id for job in bench.jobs()}
    assert set(models()) <= {job.model_id for job in bench.jobs()}
