"""Small things to put in a store."""

from functools import cache

from engine.options import FitOptions
from engine.pipeline import fit_table
from engine.tables import from_rows, save_table
from store.ids import new_id

ROWS = [1, 2, 3, 8, 9]
LABELS = [0, 0, 0, 1, 1]


@cache
def fitted():
    return fit_table(from_rows(ROWS), FitOptions(k=2))


def add_draft(tenant):
    model_id = new_id("model")
    tenant.models.draft(model_id, fitted(), None, None, None)
    return model_id


def add_model(tenant):
    model_id = add_draft(tenant)
    tenant.models.publish(model_id)
    return model_id


def add_dataset(tenant, scratch):
    with scratch.file() as path:
        return tenant.datasets.add(path, save_table(from_rows(ROWS), path), None).id


class Intercepted:
    """Blobs whose every call goes through `around(method, key, call)`."""

    def __init__(self, blobs, around):
        self._blobs, self._around, self.scratch = blobs, around, blobs.scratch

    def __getattr__(self, method):
        return lambda key, *rest: self._around(method, key, lambda: getattr(self._blobs, method)(key, *rest))


def interrupted(blobs, before, interruption):
    """Blobs on which `interruption` runs once, ahead of the call that is number `before`, from 0."""
    calls = []

    def around(method, key, call):
        calls.append(method)
        if len(calls) == before + 1:
            interruption()
        return call()

    return Intercepted(blobs, around)
