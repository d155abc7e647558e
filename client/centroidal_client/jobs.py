"""A fit or a batch scoring, from submission to its end."""

import math
import time
from collections.abc import Callable
from typing import Literal, Self, cast

from centroidal_client.answers import Document
from centroidal_client.errors import CentroidalError, JobFailed, WaitTimeout
from centroidal_client.models import Model
from centroidal_client.resource import Resource

Status = Literal["queued", "running", "succeeded", "failed", "canceled"]
OnProgress = Callable[[float], object]

# The server holds each request for this long, and answers the moment that the job ends.
QUIET_WAIT_SECONDS = 20.0
WATCHED_WAIT_SECONDS = 0.5


class Job(Resource):
    _collection = "jobs"

    @property
    def status(self) -> Status:
        return cast(Status, self.document["status"])

    @property
    def progress(self) -> float:
        """From 0 to 1."""
        return float(self.document["progress"])

    @property
    def ended(self) -> bool:
        return self.document["finished_at"] is not None

    @property
    def model(self) -> Model:
        """The model that a fit made."""
        if self.document["model"] is None:
            detail = f"Only a fit that has succeeded has a model, until that is deleted. This job is {self.status}."
            raise CentroidalError("no_model", detail)
        return Model(self._connection, self.document["model"])

    @property
    def drift(self) -> Document | None:
        """Whether scored rows still look like the training rows: `detected`, `clusters` and `columns`."""
        return cast(Document | None, self.document["drift"])

    def wait(self, on_progress: OnProgress | None = None, timeout: float | None = None) -> Self:
        """Returns once the job has succeeded, or raises JobFailed. After WaitTimeout, the job goes on."""
        deadline = time.monotonic() + (math.inf if timeout is None else timeout)
        step = WATCHED_WAIT_SECONDS if on_progress else QUIET_WAIT_SECONDS
        step = min(step, (self._connection.http.timeout.read or math.inf) / 2)  # Or a held request would time out.
        while True:
            self.refresh(max(0, min(step, deadline - time.monotonic())))
            if on_progress:
                on_progress(self.progress)
            if self.status == "succeeded":
                return self
            if self.ended:
                error = self.document["error"] or {"code": "canceled", "detail": f"Job {self.id} was canceled."}
                raise JobFailed(error["code"], error["detail"])
            if time.monotonic() >= deadline:
                raise WaitTimeout("timeout", f"Job {self.id} is still {self.status} after {timeout} s.")

    def refresh(self, wait: float = 0) -> Self:
        self.document = self._connection.call("GET", self._route(), headers={"Prefer": f"wait={wait:.3f}"})
        return self

    def cancel(self) -> Self:
        """A job that has ended stays as it is."""
        self.document = self._connection.call("POST", self._route("cancel"))
        return self

    def __repr__(self) -> str:
        return f"<Job {self.id}: {self.status}>"
