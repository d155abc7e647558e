"""A fitted model: all that is needed to label a row."""

from pydantic import BaseModel, Field

from engine.errors import InvalidInput, quoted
from engine.options import FitOptions
from engine.preparation.plan import Plan
from engine.preparation.selection import Exclusion

Cell = float | str | list[float] | None


class Notice(BaseModel):
    """Something that may make a result poor, and the option that mends it."""

    code: str
    message: str
    column: str | None = None


class Cluster(BaseModel):
    id: int
    name: str
    renamed: bool = Field(False, description="Whether a user gave the name. A refit always keeps such a name.")
    size: int = Field(description="Training rows, whatever their weight.")
    centroid: dict[str, Cell] = Field(description="The cluster's middle, in the data's own units.")
    center: list[float] = Field(description="Its point in the space that was clustered.")
    outlier_distance: float = Field(description="A row farther than this, before any clip or cap, is an outlier.")


class Model(BaseModel):
    k: int
    rows: int = Field(description="Rows in the training table, dropped ones included.")
    features: list[str]
    excluded: list[Exclusion]
    options: FitOptions = Field(description="The options, as resolved.")
    preparation: Plan
    wcss: float = Field(description="The within-cluster sum of squares.")
    silhouette: float | None
    iterations: int
    converged: bool
    warnings: list[Notice]
    clusters: list[Cluster] = Field(description="In order of id.")
    next_cluster_id: int = Field(description="The first id that neither this model nor its forerunners have used.")

    @property
    def names(self) -> dict[int, str]:
        return {cluster.id: cluster.name for cluster in self.clusters}

    def rename(self, names: dict[int, str]) -> None:
        for cluster_id in names:
            check_cluster(cluster_id, self.names)
        result = list((self.names | names).values())
        if twice := next((name for name in names.values() if result.count(name) > 1), None):
            raise InvalidInput(
                "duplicate_name", f"Two clusters would be called {quoted(twice)}. Give each its own name."
            )
        for cluster in self.clusters:
            if cluster.id in names:
                cluster.name, cluster.renamed = names[cluster.id], True


def check_cluster(cluster_id: int, names: dict[int, str]) -> None:
    if cluster_id not in names:
        ids = quoted(", ".join(map(str, names)), 200)
        raise InvalidInput("unknown_cluster", f"There is no cluster {quoted(cluster_id)}. The ids are {ids}.")
