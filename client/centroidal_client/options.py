"""What may be asked of a fit or said about a file. These are for type checkers; the server checks the values."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypedDict

if TYPE_CHECKING:
    from centroidal_client.models import Model


class KRange(TypedDict, total=False):
    min: int
    max: int


class ColumnOptions(TypedDict, total=False):
    type: Literal["numeric", "categorical"]
    clip: tuple[float, float]
    transform: Literal["log"]
    weight: float


class FitOptions(TypedDict, total=False):
    name: str
    previous_model: "Model | str"
    k: int | KRange | range | Literal["auto"]
    features: Sequence[str] | None
    exclude: Sequence[str]
    id_column: str | None
    weight_column: str | None
    columns: Mapping[str, ColumnOptions]
    missing: Literal["impute", "drop", "error"]
    scale: Literal["auto", "standard", "minmax", "none"]
    pca: int | None
    metric: Literal["euclidean", "cosine"]
    init: Literal["k-means++", "random"] | Sequence[Any]
    restarts: int
    max_iter: int
    tol: float
    seed: int
    trace: bool


class ReadOptions(TypedDict, total=False):
    header: bool
    separator: str
    decimal: Literal[".", ","]
    encoding: str
    sheet: str
    null: Sequence[str]
