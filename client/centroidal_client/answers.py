"""The server's plain answers, as values."""

from dataclasses import dataclass, fields
from typing import Any, Self

Document = dict[str, Any]


@dataclass(frozen=True)
class Answer:
    @classmethod
    def of(cls, document: Document) -> Self:
        """Fields that a newer server adds are ignored."""
        known: Document = {field.name: document.get(field.name) for field in fields(cls)}
        return cls(**known)


@dataclass(frozen=True)
class Dataset(Answer):
    id: str
    name: str | None
    rows: int
    columns: list[Document]
    read_as: Document


@dataclass(frozen=True)
class Cluster(Answer):
    id: int
    name: str
    size: int
    centroid: dict[str, Any]  # In the data's own units.


@dataclass(frozen=True)
class Notice(Answer):
    code: str
    message: str
    column: str | None


@dataclass(frozen=True)
class Alias(Answer):
    name: str
    model_id: str
    previous_model_id: str | None


@dataclass(frozen=True, repr=False)
class Labels(Answer):
    """An entry for each row, in order. A row that `missing="drop"` leaves out has None."""

    model_id: str
    labels: list[int | None]
    names: list[str | None]
    distances: list[float | None]
    outliers: list[bool | None]
    ids: list[str | int | None] | None  # Where the rows have the id column.
    rows: list[int] | None  # For one cluster's members: their positions in the input.
    warnings: list[Notice]

    @classmethod
    def of(cls, document: Document) -> Self:
        return super().of(document | {"warnings": list(map(Notice.of, document["warnings"]))})

    def to_dict(self) -> dict[str, list[Any]]:
        """Columns for `pandas.DataFrame` or `polars.DataFrame`."""
        columns: dict[str, list[Any] | None] = {"row": self.rows, "id": self.ids, "cluster": self.labels}
        columns |= {"name": self.names, "distance": self.distances, "outlier": self.outliers}
        return {name: cells for name, cells in columns.items() if cells is not None}

    def __len__(self) -> int:
        return len(self.labels)

    def __repr__(self) -> str:
        return f"<Labels of {len(self):,} rows by {self.model_id}>"
