"""A fitted model."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal, Self

from centroidal_client.answers import Alias, Cluster, Document, Labels
from centroidal_client.connection import Connection, route
from centroidal_client.options import ReadOptions
from centroidal_client.resource import FilePath, Resource
from centroidal_client.wire import Data, encode


class Model(Resource):
    """One model, by id. If it was fetched by an alias, it stays the same when the alias moves."""

    _collection = "models"

    def __init__(self, connection: Connection, document: Document) -> None:
        super().__init__(connection, document)
        self.k: int = document["k"]
        self.rows: int = document["rows"]
        self.features: list[str] = document["features"]
        self.excluded: dict[str, str] = {entry["column"]: entry["reason"] for entry in document["excluded"]}
        self.wcss: float = document["wcss"]
        self.silhouette: float | None = document["silhouette"]

    @property
    def clusters(self) -> list[Cluster]:
        """In order of id. After a refit the ids may have gaps."""
        return list(map(Cluster.of, self.document["clusters"]))

    def predict(self, data: Data, *, read: ReadOptions | None = None) -> Labels:
        return predict(self._connection, self.id, data, read)

    def report(self) -> Document:
        """Scores, each cluster's description and profile, the choice of k and, after a refit, the migration."""
        return self._connection.call("GET", self._route("report"))

    def save_report(self, path: FilePath) -> Path:
        """Writes a self-contained .html page, or .json."""
        return self._save("report", path, ("html", "json"))

    def sql(self, table: str, dialect: Literal["postgres", "duckdb"] = "postgres") -> str:
        """One SELECT that adds a `cluster` column to `table`."""
        return self._connection.send("GET", self._route("sql"), params={"table": table, "dialect": dialect}).text

    def rename(self, names: Mapping[int, str]) -> Self:
        """Names clusters, by id. The names follow their clusters through refits."""
        by_id = {str(cluster_id): name for cluster_id, name in names.items()}
        self.document = self._connection.call("PATCH", self._route(), {"names": by_id})
        return self

    def alias(self, name: str, *, force: bool = False) -> Alias:
        """Makes or moves an alias. Moving it from a model with other features takes `force`."""
        return Alias.of(self._connection.call("PUT", route("aliases", name), {"model_id": self.id, "force": force}))

    def __repr__(self) -> str:
        return f"<Model {self.id}: {self.k} clusters of {self.rows:,} rows>"


def predict(connection: Connection, model: str, data: Data, read: ReadOptions | None) -> Labels:
    table = encode(data)
    body = {"data": table} if isinstance(table, list) else table
    return Labels.of(connection.call("POST", route("models", model, "predict"), body, params=read))
