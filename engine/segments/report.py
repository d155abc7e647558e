"""What a fit found out, beyond the model itself."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from engine.segments.model import Cell, Model


class ColumnProfile(BaseModel):
    """One column over some rows, in its own units. Numbers have the mean and quartiles; categories have shares."""

    column: str
    type: Literal["numeric", "categorical"]
    used: bool = Field(description="Whether the column was clustered on.")
    mean: float | None = None
    q1: float | None = None
    median: float | None = None
    q3: float | None = None
    shares: dict[str, float] | None = None
    missing: float = Field(description="The share of rows with no value.")


class ClusterColumn(ColumnProfile):
    contrast: float = Field(description="How far the cluster lies above (or below) the population, in deviations.")
    level: str | None = Field(None, description="For a category, the level that `contrast` is about.")


class PopulationColumn(ColumnProfile):
    importance: float = Field(description="The share of the column's variation that the clusters explain, 0 to 1.")


class TypicalRow(BaseModel):
    """The member nearest to its centroid."""

    row: int = Field(description="Its position in the training table, from 0.")
    id: str | int | None
    values: dict[str, Cell]


class ClusterReport(BaseModel):
    id: int
    name: str
    size: int
    weight: float = Field(description="The members' total weight; equal to `size` without a weight column.")
    share: float = Field(description="Of the total weight.")
    wcss: float
    silhouette: float | None
    outliers: int
    description: str
    profile: list[ClusterColumn] = Field(description="The columns that set this cluster apart most come first.")
    typical_row: TypicalRow | None


class SilhouetteSummary(BaseModel):
    score: float | None
    exact: bool
    standard_error: float | None


class FromEngine(BaseModel):
    model_config = ConfigDict(from_attributes=True)


class HistoryStep(FromEngine):
    iteration: int
    wcss: float
    moved: int
    stage: str


class TraceStep(BaseModel):
    iteration: int
    centroids: list[list[float]] = Field(description="Those that the rows were assigned to, in order of cluster id.")
    distances: list[list[float]] = Field(description="Rows by clusters.")
    labels: list[int]
    wcss: float = Field(description="After the centroids moved.")


class Candidate(FromEngine):
    k: int
    wcss: float
    silhouette: float | None
    calinski_harabasz: float | None


class SweepSummary(FromEngine):
    candidates: list[Candidate]
    elbow: int | None
    chosen: int
    reason: str


class Move(BaseModel):
    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    from_: int | None = Field(alias="from", description="Null for an id that is new, or a row that had no label.")
    to: int | None = Field(description="Null for an id that left, or a row that has no label.")
    rows: int


class Change(BaseModel):
    id: int
    name: str
    status: Literal["continued", "appeared", "vanished"]
    moved: float | None = Field(description="From the old centroid to the new, in the new model's scaled space.")
    previous_size: int | None


class Report(BaseModel):
    wcss: float
    total_ss: float
    mean_distance: float
    calinski_harabasz: float | None
    davies_bouldin: float | None
    restarts: list[float] = Field(description="The WCSS that each start reached.")
    silhouette: SilhouetteSummary
    clusters: list[ClusterReport]
    population: list[PopulationColumn] = Field(description="All rows together; the most important columns come first.")
    history: list[HistoryStep]
    sweep: SweepSummary | None = None
    trace: list[TraceStep] | None = None
    changes: list[Change] | None = Field(None, description="What became of the previous model's clusters.")
    migration: list[Move] | None = None
    migration_basis: Literal["ids", "scored"] | None = Field(
        None, description="Whether rows were joined on the id column, or the new rows scored with the previous model."
    )

    def take_names(self, model: Model) -> None:
        """Clusters can be renamed after the report is written."""
        names = model.names
        for cluster in self.clusters:
            cluster.name = names[cluster.id]
        for change in self.changes or []:
            change.name = names.get(change.id, change.name)


class Picture(BaseModel):
    """A sample of the rows in two dimensions, which keeps small clusters."""

    axes: tuple[str, str]
    points: list[tuple[float, float]]
    labels: list[int]
    centers: list[tuple[float, float]] = Field(description="In order of cluster id.")
    silhouettes: list[list[float]] = Field(description="For each cluster, evenly spaced quantiles, highest first.")


class Histogram(BaseModel):
    """A feature's training distribution. The bins lie between `edges`, or are the levels; the last counts gaps."""

    column: str
    edges: list[float] | None = None
    counts: list[int]


class Findings(BaseModel):
    """Everything that later reads need of the training data, so that a model outlives its dataset."""

    report: Report
    picture: Picture
    baseline: list[Histogram]
