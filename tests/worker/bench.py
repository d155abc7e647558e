"""The API's and the workers' steps on a real store and Redis, taken one at a time in the test's own process."""

from datetime import UTC, datetime, timedelta
from threading import Event

from engine.tables import from_rows, save_table
from store.jobs import JobRequest
from store.store import Store, Tenant
from store.tidying import tidy
from tests.store.samples import LABELS, ROWS
from worker.queue import JobQueue
from worker.recovery import Recovery
from worker.run import WorkerLimits, run_job
from worker.status import describe
from worker.submit import Idempotency, submit

LIMITS = WorkerLimits(memory=1 << 30, job_seconds=60, retention=None)


class Bench:
    def __init__(self, store, tenant_name, queue):
        self.store, self.tenant, self.queue = store, store.tenant(tenant_name), queue

    @classmethod
    def at(cls, folder, redis_url):
        store = Store.at(str(folder))
        return cls(store, "default", JobQueue(redis_url, store.id, lease_seconds=6))

    def through(self, blobs):
        """The same tenant, as another process sees it."""
        other = Bench(self.store, self.tenant.name, self.queue)
        other.tenant = Tenant(blobs, self.tenant.name)
        return other

    def submit(self, key=None, **request):
        """A fit of inline rows, unless `request` says otherwise."""
        with self.store.blobs.scratch.file() as rows:
            inline = None if "dataset_id" in request else save_table(from_rows(ROWS), rows)
            fields = {"kind": "fit", "options": {"k": 2}, "inline_table": inline} | request
            idempotency = key and Idempotency(key, "the same request")
            return submit(
                self.tenant,
                self.queue,
                lambda job_id: JobRequest(id=job_id, **fields),
                100,
                idempotency,
                inline and rows,
            ).id

    def work(self, stopping=None):
        for ticket in self.queue.waiting():
            self.queue.forget(ticket)
            run_job(self.tenant, self.queue, ticket.job_id, LIMITS, stopping or Event())

    def recover(self):
        recovery = Recovery(self.store, self.queue)
        recovery.run_pass()
        recovery.run_pass()

    def tidy(self, days_later, retention=None):
        tidy(self.store, retention, datetime.now(UTC) + timedelta(days=days_later))

    def job(self, job_id):
        return describe(self.tenant, self.queue, self.tenant.jobs.requests.get(job_id))

    def jobs(self):
        return list(map(self.job, self.tenant.jobs.requests.ids()))

    def files(self):
        """The ids that have files."""
        return set(self.store.blobs.folders(f"{self.tenant.root}/files"))

    def check_whole(self):
        """All that a caller can see is complete."""
        tenant = self.tenant
        for dataset in tenant.datasets.shelf.page(100, None).items:
            with tenant.datasets.table(dataset.id, dataset) as table:
                assert table.rows == len(ROWS)
        for model in tenant.models.shelf.page(100, None).items:
            assert tenant.models.labels(model).whole()["cluster"].to_list() == LABELS
            assert tenant.models.findings(model).report.wcss == model.wcss
        for alias in tenant.aliases.page(100, None).items:
            assert tenant.models.shelf.has(alias.model_id)
        for job in self.jobs():
            if (job.kind, job.status) == ("predict", "succeeded"):
                labels = tenant.jobs.labels(job.id, tenant.jobs.outcomes.get(job.id).run_id, len(ROWS))
                assert labels.whole()["cluster"].to_list() == LABELS

    def check_comes_to_rest(self):
        """Left alone, every job ends, and what belongs to nothing goes."""
        self.recover()
        self.work()
        self.recover()
        self.tidy(days_later=2)
        self.check_whole()
        tenant, jobs = self.tenant, self.jobs()
        assert all(job.ended for job in jobs)
        assert tenant.jobs.open_ids() == self.queue.waiting() == []
        scored = [job.id for job in jobs if (job.kind, job.status) == ("predict", "succeeded")]
        assert self.files() == {*tenant.datasets.shelf.ids(), *tenant.models.shelf.ids(), *scored}
        assert set(tenant.jobs.attempts.ids()) <= set(tenant.jobs.outcomes.ids()) == {job.id for job in jobs}
