from datetime import timedelta

from store.store import Store
from tests.store.samples import Intercepted, add_dataset, add_draft
from worker import endings
from worker.recovery import Recovery

WEEK = timedelta(days=7)


def test_retention_removes_old_datasets_and_jobs_but_no_model(bench):
    dataset_id = add_dataset(bench.tenant, bench.store.blobs.scratch)
    job_id = bench.submit("key", dataset_id=dataset_id)
    bench.work()
    model_id = bench.job(job_id).model_id
    for days_later, retention in (6, WEEK), (1000, None):
        bench.tidy(days_later, retention)
        assert (bench.tenant.datasets.shelf.ids(), bench.tenant.jobs.requests.ids()) == ([dataset_id], [job_id])
    bench.tidy(8, WEEK)
    assert bench.tenant.datasets.shelf.ids() == bench.jobs() == []
    assert bench.files() == set(bench.tenant.models.shelf.ids()) == {model_id}
    assert bench.submit("key") != job_id
    bench.check_whole()


def test_retention_spares_what_an_unfinished_job_needs(bench):
    bench.submit(dataset_id=add_dataset(bench.tenant, bench.store.blobs.scratch))
    bench.submit()
    bench.tidy(8, WEEK)
    bench.work()
    assert [job.status for job in bench.jobs()] == ["succeeded"] * 2


def test_files_of_nobody_and_tombstones_go_after_a_day(bench):
    draft_id, job_id = add_draft(bench.tenant), bench.submit()
    endings.cancel(bench.tenant, bench.queue, job_id)
    endings.delete(bench.tenant, bench.queue, job_id)
    bench.tidy(days_later=0.9)
    assert (bench.files(), bench.tenant.jobs.outcomes.ids()) == ({draft_id}, [job_id])
    bench.tidy(days_later=1.1)
    assert (bench.files(), bench.tenant.jobs.outcomes.ids()) == (set(), [])


def test_start_up_and_recovery_never_look_at_finished_jobs(bench):
    bench.submit()
    bench.work()
    touched = []
    store = Store(Intercepted(bench.store.blobs, lambda method, key, call: (touched.append(key), call())[1]))
    Recovery(store, bench.queue).run_pass()
    assert {key.partition("/")[0] for key in touched} == {"format", "open"}
