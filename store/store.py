"""A store and its tenants.

format                              the format's version, and the store's own id
open/TENANT/JOB                     a marker for each job that has not ended
tenants/TENANT/
    datasets/ID  models/ID  jobs/ID     records, as JSON
    attempts/JOB  outcomes/JOB          a job's runs and its end
    keys/DIGEST  aliases                idempotency keys and aliases
    files/ID/...                        tables and labels as Arrow, findings as JSON
"""

import secrets
from functools import cache
from pathlib import Path

from pydantic import BaseModel

from store.aliases import Aliases
from store.blobs import Blobs
from store.datasets import Datasets
from store.directory import Directory
from store.errors import UnusableStore
from store.jobs import Jobs
from store.models import Models
from store.shelf import as_json

FORMAT = 1


class _Stamp(BaseModel):
    format: int
    id: str = ""


class Tenant:
    def __init__(self, blobs: Blobs, name: str) -> None:
        self.name, self.root = name, f"tenants/{name}"
        self.datasets = Datasets(blobs, self.root)
        self.models = Models(blobs, self.root)
        self.aliases = Aliases(blobs, self.root, self.models)
        self.jobs = Jobs(blobs, self.root, f"open/{name}")


class Store:
    def __init__(self, blobs: Blobs) -> None:
        self.blobs = blobs
        if not blobs.exists("format"):
            blobs.create("format", as_json(_Stamp(format=FORMAT, id=secrets.token_hex(6))))
        stamp = _Stamp.model_validate_json(blobs.get("format") or b"")
        if stamp.format > FORMAT:
            raise UnusableStore(
                f"The store has format {stamp.format}, but this release reads up to {FORMAT}. Upgrade Centroidal."
            )
        self.id = stamp.id
        self.tenant = cache(lambda name: Tenant(blobs, name))

    @classmethod
    def at(cls, location: str) -> "Store":
        """Opens a directory or `s3://bucket/prefix`, and makes a store there if there is none."""
        if location.startswith("s3://"):
            from store.bucket import Bucket  # Starts threads that a directory has no use for.

            return cls(Bucket(location))
        if "://" in location:
            raise UnusableStore("A store is a directory or s3://bucket/prefix.")
        return cls(Directory(Path(location).expanduser()))

    def tenants(self) -> list[Tenant]:
        return [self.tenant(name) for name in self.blobs.folders("tenants")]

    def open_jobs(self) -> list[tuple[Tenant, str]]:
        """Every job that has not ended, oldest first."""
        tenants = map(self.tenant, self.blobs.folders("open"))
        return sorted(
            ((t, job_id) for t in tenants for job_id in t.jobs.open_ids()), key=lambda job: job[1], reverse=True
        )

    def check_writable(self) -> None:
        self.blobs.put("probe", b"ok")
