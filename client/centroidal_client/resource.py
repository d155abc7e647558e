"""What a model and a job share: a place on the server, and labels."""

import os
from pathlib import Path
from typing import ClassVar

from centroidal_client.answers import Document, Labels, Notice
from centroidal_client.connection import Connection, route

ROWS_IN_A_PAGE = 200_000

FilePath = str | os.PathLike[str]


class Resource:
    """`document` is the server's whole answer, as of the last call that changed or refreshed it."""

    _collection: ClassVar[str]

    def __init__(self, connection: Connection, document: Document) -> None:
        self._connection, self.document = connection, document
        self.id: str = document["id"]
        self.name: str | None = document["name"]

    @property
    def warnings(self) -> list[Notice]:
        return list(map(Notice.of, self.document["warnings"]))

    def labels(self, cluster: int | None = None) -> Labels:
        """A label for each row, in the order of the input, or only one cluster's members."""
        pages = self._connection.pages(self._route("labels"), "offset", cluster=cluster, limit=ROWS_IN_A_PAGE)
        whole = next(pages)
        by_row = [field for field, cells in whole.items() if isinstance(cells, list) and field != "warnings"]
        for page in pages:
            for field in by_row:
                whole[field] += page[field]
        return Labels.of(whole)

    def save_labels(self, path: FilePath, cluster: int | None = None) -> Path:
        """Streams the labels to a .csv or .parquet file."""
        return self._save("labels", path, ("csv", "parquet"), cluster=cluster)

    def delete(self) -> None:
        self._connection.send("DELETE", self._route())

    def _save(self, part: str, path: FilePath, formats: tuple[str, str], **query: object) -> Path:
        target = Path(path).expanduser()
        if (chosen := target.suffix[1:].lower()) not in formats:
            raise ValueError(f"The file's name must end in .{formats[0]} or .{formats[1]}.")
        return self._connection.download(self._route(part), target, format=chosen, **query)

    def _route(self, *parts: str) -> str:
        return route(self._collection, self.id, *parts)
