"""The way in."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Self, Unpack

import httpx

from centroidal_client.answers import Alias, Dataset, Document, Labels
from centroidal_client.connection import Connection, route
from centroidal_client.errors import CentroidalError
from centroidal_client.jobs import Job, OnProgress
from centroidal_client.models import Model, predict
from centroidal_client.options import FitOptions, ReadOptions
from centroidal_client.wire import Data, as_json, encode

DEFAULT_URL = "http://127.0.0.1:8000"
TIMEOUT = httpx.Timeout(600, connect=10)  # An upload is answered once it has been parsed.


class Client:
    """A Centroidal server. Threads may share one client.

    `url` and `api_key` default to CENTROIDAL_URL and CENTROIDAL_API_KEY. Other keywords go to `httpx.Client`.
    Wherever it takes `data`, that is a path, a pandas, Polars or Arrow table, a NumPy array, or a list of rows.
    """

    def __init__(self, url: str | None = None, api_key: str | None = None, *, retries: int = 5, **http: Any) -> None:
        url = url or os.environ.get("CENTROIDAL_URL") or DEFAULT_URL
        if not url.lower().startswith(("http://", "https://")):
            raise ValueError("The server's address must start with http:// or https://.")
        session = httpx.Client(base_url=url, timeout=http.pop("timeout", TIMEOUT), **http)
        if api_key := api_key or os.environ.get("CENTROIDAL_API_KEY"):
            session.headers["Authorization"] = f"Bearer {api_key.strip()}"
        self._connection = Connection(session, retries)

    def fit(
        self,
        data: Data | Dataset,
        *,
        read: ReadOptions | None = None,
        on_progress: OnProgress | None = None,
        timeout: float | None = None,
        **options: Unpack[FitOptions],
    ) -> Model:
        """Uploads, fits and waits. The upload is deleted afterwards, and a wait that is cut short cancels the job."""
        with self._uploaded(data, read) as dataset:
            return self._see_through(self.submit(dataset, **options), on_progress, timeout).model

    def score(
        self,
        model: Model | str,
        data: Data | Dataset,
        *,
        read: ReadOptions | None = None,
        on_progress: OnProgress | None = None,
        timeout: float | None = None,
    ) -> Job:
        """Labels a table of any size as a job, in the manner of `fit`. The job has the labels and the drift."""
        with self._uploaded(data, read) as dataset:
            return self._see_through(self.submit_scoring(model, dataset), on_progress, timeout)

    def predict(self, model: Model | str, data: Data, *, read: ReadOptions | None = None) -> Labels:
        """Labels rows at once, in one request. An alias is followed anew on each call."""
        return predict(self._connection, _reference(model), data, read)

    def upload(self, data: Data, *, name: str | None = None, read: ReadOptions | None = None) -> Dataset:
        """Stores a table, to fit or score more than once."""
        table = encode(data)
        if name is None and isinstance(table, Path):
            name = "".join(filter(str.isprintable, table.name))[:200].strip() or None
        body = as_json(table) if isinstance(table, list) else table
        return Dataset.of(self._connection.call("POST", route("datasets"), body, params={"name": name, **(read or {})}))

    def submit(self, dataset: Dataset, *, idempotency_key: str | None = None, **options: Unpack[FitOptions]) -> Job:
        """Starts a fit and returns at once. The same key and request give the same job, from any process."""
        if previous := options.get("previous_model"):
            options["previous_model"] = _reference(previous)
        if isinstance(k := options.get("k"), range):
            if not k or k.step != 1:
                raise ValueError("A range of k goes up by 1, such as range(2, 11).")
            options["k"] = {"min": k[0], "max": k[-1]}
        return self._start(route("jobs"), dataset, options, idempotency_key)

    def submit_scoring(self, model: Model | str, dataset: Dataset, *, idempotency_key: str | None = None) -> Job:
        """Starts a batch scoring and returns at once."""
        return self._start(route("models", _reference(model), "predictions"), dataset, {}, idempotency_key)

    def model(self, id_or_alias: str) -> Model:
        return Model(self._connection, self._connection.call("GET", route("models", id_or_alias)))

    def job(self, job_id: str) -> Job:
        return Job(self._connection, self._connection.call("GET", route("jobs", job_id)))

    def dataset(self, dataset_id: str) -> Dataset:
        return Dataset.of(self._connection.call("GET", route("datasets", dataset_id)))

    def models(self) -> Iterator[Model]:
        return (Model(self._connection, item) for item in self._items("models"))

    def jobs(self) -> Iterator[Job]:
        return (Job(self._connection, item) for item in self._items("jobs"))

    def datasets(self) -> Iterator[Dataset]:
        return map(Dataset.of, self._items("datasets"))

    def aliases(self) -> Iterator[Alias]:
        return map(Alias.of, self._items("aliases"))

    def delete_dataset(self, dataset_id: str) -> None:
        self._connection.send("DELETE", route("datasets", dataset_id))

    def delete_alias(self, name: str) -> None:
        self._connection.send("DELETE", route("aliases", name))

    def close(self) -> None:
        self._connection.http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _items(self, collection: str) -> Iterator[Document]:
        return (item for page in self._connection.pages(route(collection)) for item in page["items"])

    def _start(self, path: str, dataset: Dataset, options: FitOptions, key: str | None) -> Job:
        """Named after its file by default, which then titles the report and the entry in the web page's history."""
        request = {"dataset_id": dataset.id, "name": dataset.name, **options}
        return Job(self._connection, self._connection.submit(path, request, key))

    @contextmanager
    def _uploaded(self, data: Data | Dataset, read: ReadOptions | None) -> Iterator[Dataset]:
        dataset = data if isinstance(data, Dataset) else self.upload(data, read=read)
        try:
            yield dataset
        finally:
            if dataset is not data:
                self._tidy("DELETE", route("datasets", dataset.id))

    def _see_through(self, job: Job, on_progress: OnProgress | None, timeout: float | None) -> Job:
        try:
            return job.wait(on_progress, timeout)
        finally:
            if not job.ended:
                self._tidy("POST", route("jobs", job.id, "cancel"))

    def _tidy(self, method: str, path: str) -> None:
        """Tries twice at most, and never hides the result or the error that is on its way to the caller."""
        with suppress(CentroidalError):
            replace(self._connection, retries=min(1, self._connection.retries)).send(method, path)


def _reference(model: Model | str) -> str:
    return model.id if isinstance(model, Model) else model
