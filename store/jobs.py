"""The durable record of each job: what was asked, how often it was tried, and how it ended."""

from datetime import UTC, datetime
from typing import Any, Literal

from pydantic import BaseModel, Field

from engine.segments.batch import Scored
from engine.tables import TableInfo
from store.blobs import Blobs
from store.ids import is_id
from store.labels import StoredLabels
from store.shelf import Shelf, as_json


class JobRequest(BaseModel):
    id: str
    kind: Literal["fit", "predict"]
    name: str | None = None
    dataset_id: str | None = None
    inline_table: TableInfo | None = None
    options: dict[str, Any] = {}
    model_id: str | None = None  # The model that scores, or the one that a refit follows.
    key_digest: str | None = None


class Attempts(BaseModel):
    started_at: datetime
    run_ids: list[str]  # One for each attempt that counts; a run's files go under its id.
    running: bool = True


class JobError(BaseModel):
    code: str
    detail: str


class Predictions(BaseModel):
    rows: int
    scored: Scored
    names: dict[int, str]  # For when the model has been deleted.


class Outcome(BaseModel):
    """Creating this is a job's one commit point."""

    status: Literal["succeeded", "failed", "canceled"]
    finished_at: datetime = Field(default_factory=lambda: datetime.now(UTC))
    # As they stood at the end: a run that has lost may still change the job's `Attempts`.
    started_at: datetime | None = None
    attempts: int = 0
    error: JobError | None = None
    run_id: str | None = None
    predictions: Predictions | None = None

    @property
    def model_id(self) -> str | None:
        return None if self.predictions else self.run_id


class Claim(BaseModel):
    """What an idempotency key stands for."""

    job_id: str
    request_digest: str


class Jobs:
    def __init__(self, blobs: Blobs, root: str, open_prefix: str) -> None:
        self._blobs, self._root, self._open = blobs, root, open_prefix
        self.requests = Shelf(blobs, f"{root}/jobs", JobRequest, "job", "job")
        self.attempts = Shelf(blobs, f"{root}/attempts", Attempts, "job", "job")
        self.outcomes = Shelf(blobs, f"{root}/outcomes", Outcome, "job", "job")

    def find_claim(self, key_digest: str) -> Claim | None:
        content = self._blobs.get(self._claim_key(key_digest))
        return None if content is None else Claim.model_validate_json(content)

    def claim(self, key_digest: str, claim: Claim) -> Claim:
        """The claim that holds the key: this one, or an earlier one."""
        while not self._blobs.create(self._claim_key(key_digest), as_json(claim)):
            if earlier := self.find_claim(key_digest):
                return earlier
        return claim

    def open(self, request: JobRequest) -> bool:
        """False if a racing retry did it first. The marker comes first, so that recovery can't miss a job."""
        self.mark_open(request.id)
        return self.requests.create(request.id, request)

    def mark_open(self, job_id: str) -> None:
        # A full disk would take an empty marker, and each refused submit would then count against the tenant's limit.
        self._blobs.put(f"{self._open}/{job_id}", b"open")

    def abandon(self, job_id: str) -> None:
        """Clears a submit that died before its request was written, unless a retry finishes it just then."""
        self._blobs.delete(f"{self._open}/{job_id}")
        if self.requests.has(job_id):
            self.mark_open(job_id)

    def open_ids(self) -> list[str]:
        return [name for name in self._blobs.names(self._open) if is_id(name, "job")]

    def close(self, job_id: str, keep_run_id: str | None = None) -> None:
        """Clears the job's rows and its other runs' labels, and then its marker."""
        for folder in self._blobs.folders(self._files(job_id)):
            if folder != keep_run_id:
                self._blobs.delete_under(f"{self._files(job_id)}/{folder}")
        if keep_run_id is None:
            self._blobs.delete_under(self._files(job_id))
        self._blobs.delete(f"{self._open}/{job_id}")

    def labels(self, job_id: str, run_id: str, rows: int) -> StoredLabels:
        return StoredLabels(self._blobs, f"{self._files(job_id)}/{run_id}", rows)

    def delete(self, job_id: str) -> None:
        """Of a job that has ended, leaves only a tombstone, which stops a run that is still under way somewhere."""
        key_digest, outcome = self.requests.get(job_id).key_digest, self.outcomes.get(job_id)
        # After a delete that was cut short, the key may stand for a newer job.
        if key_digest and (claim := self.find_claim(key_digest)) and claim.job_id == job_id:
            self._blobs.delete(self._claim_key(key_digest))
        self.requests.remove(job_id)
        self.attempts.remove(job_id)
        self.close(job_id)
        self.outcomes.put(job_id, Outcome(status=outcome.status))  # Last, so that a full disk is relieved first.

    def _claim_key(self, key_digest: str) -> str:
        return f"{self._root}/keys/{key_digest}"

    def _files(self, job_id: str) -> str:
        return f"{self._root}/files/{job_id}"
