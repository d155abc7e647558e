"""Clearing what crashes leave behind, and what has outlived the retention period."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta

from store.errors import NotFound
from store.ids import is_id, made_at
from store.store import Store, Tenant

GRACE = timedelta(days=1)  # Far longer than any write that may still be under way.


def tidy(store: Store, retention: timedelta | None, now: datetime | None = None) -> None:
    now = now or datetime.now(UTC)
    store.blobs.scratch.clear_leftovers()
    for tenant in store.tenants():
        tenant.aliases.finish_deletes()
        if retention is not None:
            _expire(tenant, now - retention)
        _clear_tombstones(tenant, now - GRACE)
        _clear_unowned_files(store, tenant, now - GRACE)


def _expire(tenant: Tenant, cutoff: datetime) -> None:
    """Models stay, and so does a dataset that an unfinished job needs."""
    unfinished = set(tenant.jobs.open_ids())
    needed = {request.dataset_id for request in map(tenant.jobs.requests.find, unfinished) if request}
    for dataset_id in tenant.datasets.shelf.ids():
        if made_at(dataset_id) < cutoff and dataset_id not in needed:
            with suppress(NotFound):
                tenant.datasets.delete(dataset_id)
    for job_id in tenant.jobs.requests.ids():
        outcome = tenant.jobs.outcomes.find(job_id) if made_at(job_id) < cutoff and job_id not in unfinished else None
        if outcome and outcome.finished_at < cutoff:
            with suppress(NotFound):
                tenant.jobs.delete(job_id)


def _clear_tombstones(tenant: Tenant, cutoff: datetime) -> None:
    for job_id in set(tenant.jobs.outcomes.ids()) - set(tenant.jobs.requests.ids()):
        if (outcome := tenant.jobs.outcomes.find(job_id)) and outcome.finished_at < cutoff:
            tenant.jobs.attempts.remove(job_id)
            tenant.jobs.outcomes.remove(job_id)


def _clear_unowned_files(store: Store, tenant: Tenant, cutoff: datetime) -> None:
    old = [name for name in store.blobs.folders(f"{tenant.root}/files") if is_id(name) and made_at(name) < cutoff]
    # Unfinished jobs are read before the models, so a model that is published meanwhile shows in one or the other.
    attempts = map(tenant.jobs.attempts.find, tenant.jobs.open_ids())
    owners = {run_id for tried in attempts if tried for run_id in tried.run_ids}
    owners.update(tenant.models.shelf.ids(), tenant.datasets.shelf.ids(), tenant.jobs.requests.ids())
    for name in set(old) - owners:
        store.blobs.delete_under(f"{tenant.root}/files/{name}")
