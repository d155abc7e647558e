"""Uploaded tables."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from engine.tables import Table, TableInfo, open_table
from store.blobs import Blobs
from store.errors import NotFound
from store.ids import made_at, new_id
from store.shelf import Shelf


class Dataset(TableInfo):
    id: str
    name: str | None
    created_at: datetime


class Datasets:
    def __init__(self, blobs: Blobs, root: str) -> None:
        self._blobs, self._files = blobs, f"{root}/files"
        self.shelf = Shelf(blobs, f"{root}/datasets", Dataset, "data", "dataset")

    def add(self, table: Path, info: TableInfo, name: str | None) -> Dataset:
        dataset_id = new_id("data")
        dataset = Dataset(**dict(info), id=dataset_id, name=name, created_at=made_at(dataset_id))
        try:
            self.keep_table(dataset_id, table)
            self.shelf.put(dataset_id, dataset)
        except BaseException:
            self.shelf.remove(dataset_id)
            self._blobs.delete_under(f"{self._files}/{dataset_id}")
            raise
        return dataset

    def keep_table(self, owner_id: str, table: Path) -> None:
        """The owner is a dataset, or a job whose rows came in its request."""
        self._blobs.put(f"{self._files}/{owner_id}/table/table.arrow", table)

    @contextmanager
    def table(self, owner_id: str, info: TableInfo) -> Iterator[Table]:
        with self._blobs.local(f"{self._files}/{owner_id}/table/table.arrow") as path:
            if path is None:
                raise NotFound("dataset", owner_id)
            yield open_table(path, info)

    def delete(self, dataset_id: str) -> None:
        self.shelf.get(dataset_id)
        self.shelf.remove(dataset_id)
        self._blobs.delete_under(f"{self._files}/{dataset_id}")
