"""One process's step runs whole at each point inside another's."""

from itertools import count
from threading import Event

import pytest
from polars.exceptions import PanicException

from store.errors import StoreUnavailable
from tests.store.samples import Intercepted, interrupted
from worker import endings, run
from worker.queue import Ticket


@pytest.fixture
def races(new_bench):
    """For each call that `outer` makes to the store: a bench on which `inner` ran just before it, come to rest."""

    def each(prepare, outer, inner):
        for point in count():
            bench, met = new_bench(), Event()
            prepared = prepare(bench)

            def interrupt(bench=bench, prepared=prepared, met=met):
                met.set()
                inner(bench, prepared)

            outer(bench.through(interrupted(bench.store.blobs, point, interrupt)), prepared)
            bench.check_comes_to_rest()
            yield bench
            bench.store.blobs.delete_under(bench.tenant.root)
            if not met.is_set():
                return

    return each


def submit(bench, _=None):
    return bench.submit("key")


def work(bench, _):
    bench.work()


def cancel(bench, job_id):
    endings.cancel(bench.tenant, bench.queue, job_id)


def take_over(bench, job_id):
    """As when a worker stalls for longer than its lease."""
    bench.queue.release_lease(Ticket(bench.tenant.name, job_id))
    bench.recover()
    bench.work()


@pytest.mark.parametrize("inner", [cancel, take_over])
def test_a_run_and_its_rival_end_the_job_once(races, inner):
    for bench in races(submit, work, inner):
        [job] = bench.jobs()
        assert job.status in (["succeeded", "canceled"] if inner is cancel else ["succeeded"])
        assert bench.tenant.models.shelf.ids() == ([job.model_id] if job.status == "succeeded" else [])


def test_a_job_that_has_ended_never_changes(races):
    seen = {}

    def cancel_and_look(bench, job_id):
        cancel(bench, job_id)
        seen[job_id] = bench.job(job_id)

    for bench in races(submit, work, cancel_and_look):
        [job] = bench.jobs()
        assert job == seen.get(job.id, job)


def test_a_job_that_is_deleted_under_its_worker_does_not_come_back(races):
    def cancel_and_delete(bench, job_id):
        cancel(bench, job_id)
        if model_id := bench.job(job_id).model_id:
            bench.tenant.aliases.delete_model(model_id)
        endings.delete(bench.tenant, bench.queue, job_id)

    left = [bench.jobs() + bench.tenant.models.shelf.ids() for bench in races(submit, work, cancel_and_delete)]
    assert not any(left[:-1])  # In the last, the run was over before it could be interrupted.


def test_retries_that_race_make_one_job(races):
    for bench in races(lambda bench: None, submit, lambda bench, _: (submit(bench), bench.work())):
        assert [(job.status, job.attempts) for job in bench.jobs()] == [("succeeded", 1)]


def test_a_late_retry_is_not_lost_to_the_clearing_of_its_first_try(races, redis):
    def fail_at_the_request(method, key, call):
        if method == "create" and "/jobs/" in key:
            raise StoreUnavailable("store_unavailable", key)
        return call()

    def first_try(bench):
        with pytest.raises(StoreUnavailable):
            submit(bench.through(Intercepted(bench.store.blobs, fail_at_the_request)))

    for bench in races(first_try, lambda bench, _: (submit(bench), redis.empty()), lambda bench, _: bench.recover()):
        assert [job.status for job in bench.jobs()] == ["succeeded"]


def test_a_stop_hands_the_job_back_however_often(bench):
    job_id, stopping = bench.submit(), Event()
    stopping.set()
    for _ in range(run.MOST_ATTEMPTS + 1):
        bench.work(stopping)
        assert bench.job(job_id).status == "queued"
    bench.work()
    assert (bench.job(job_id).status, bench.job(job_id).attempts) == ("succeeded", 1)


@pytest.mark.parametrize("fault", [KeyError, PanicException])
def test_a_fault_in_the_engine_fails_the_job_without_quoting_it(bench, monkeypatch, fault):
    def perform(*_):
        raise fault("a cell")

    monkeypatch.setattr(run, "perform", perform)
    job_id = bench.submit()
    bench.work()
    assert bench.job(job_id).error.code == "internal_error"
    assert "a cell" not in bench.job(job_id).error.detail


def test_a_stray_file_or_a_damaged_record_holds_up_no_other_job(bench, redis):
    sound, damaged = bench.submit(), bench.submit()
    bench.store.blobs.put(bench.tenant.jobs.outcomes.key(damaged), b"{")
    bench.store.blobs.put(f"open/{bench.tenant.name}/zz.swp", b"")
    redis.empty()
    bench.recover()
    bench.work()
    assert bench.job(sound).status == "succeeded"


def test_lost_jobs_go_ahead_of_newer_ones_in_their_order(bench, redis):
    lost = [bench.submit() for _ in range(3)]
    redis.empty()
    newer = bench.submit()
    bench.recover()
    assert [ticket.job_id for ticket in bench.queue.waiting()] == [*lost, newer]


def test_a_retry_that_races_its_jobs_delete_gets_a_job_that_runs(bench):
    first = bench.submit("key")
    bench.work()
    delete = interrupted(bench.store.blobs, 1, lambda: endings.delete(bench.tenant, bench.queue, first))
    second = bench.through(delete).submit("key")
    bench.work()
    assert second != first
    assert bench.job(second).model is not None
