"""One operation runs whole at each point inside another, as a second process might."""

from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from itertools import count

import pytest

from engine.errors import Refusal
from store.store import Tenant
from tests.store.samples import LABELS, add_draft, add_model, interrupted

OPERATIONS = {
    "point": lambda tenant, model_id: tenant.aliases.point("live", model_id, False),
    "delete": lambda tenant, model_id: tenant.aliases.delete_model(model_id),
    "rename": lambda tenant, model_id: tenant.models.rename(model_id, {0: "Low"}),
    "publish": lambda tenant, model_id: tenant.models.publish(model_id),
    "publish and delete": lambda tenant, model_id: (
        tenant.models.publish(model_id),
        tenant.aliases.delete_model(model_id),
    ),
}


def race(blobs, tenant, model_id, outer, inner, point):
    """The operations that were not refused, and whether `outer` got as far as `point`."""
    done, rivals = [], []

    def attempt(name, tenant):
        with suppress(Refusal):
            OPERATIONS[name](tenant, model_id)
            done.append(name)

    def interrupt():
        rivals.append(pool.submit(attempt, inner, tenant))
        wait(rivals, 0.15)  # Not for good, because it may be waiting for a lock that `outer` holds.

    with ThreadPoolExecutor(1) as pool:
        attempt(outer, Tenant(interrupted(blobs, point, interrupt), tenant.name))
    return done, bool([rival.result() for rival in rivals])


@pytest.mark.parametrize(
    ("outer", "inner"),
    [
        ("delete", "point"),
        ("point", "delete"),
        ("delete", "rename"),
        ("rename", "delete"),
        ("delete", "delete"),
        ("publish", "publish"),
        ("publish", "publish and delete"),
    ],
)
def test_no_alias_points_at_nothing_and_no_deleted_model_returns(blobs, outer, inner):
    for point in count():
        tenant = Tenant(blobs, f"t{point}")
        model_id = add_draft(tenant) if outer == "publish" else add_model(tenant)
        done, met = race(blobs, tenant, model_id, outer, inner, point)
        model = tenant.models.shelf.find(model_id)
        assert done
        assert (model is None) == any("delete" in name for name in done)
        assert model or not tenant.aliases.page(10, None).items
        assert model is None or tenant.models.labels(model).whole()["cluster"].to_list() == LABELS
        if not met:
            break
