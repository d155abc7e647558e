"""What a caller may ask of a fit."""

from collections.abc import Collection
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Discriminator, Field, Tag, model_validator

from engine import DEFAULT_TOL

Scale = Literal["auto", "standard", "minmax", "none"]
Missing = Literal["impute", "drop", "error"]
Metric = Literal["euclidean", "cosine"]


def _whole(value: object) -> object:
    return int(value) if isinstance(value, float) and value.is_integer() else value


# JSON has one kind of number, so 3.0 is a count. `true` and "3" are not.
Count = Annotated[int, Field(strict=True, ge=1, le=2**31), BeforeValidator(_whole)]
Seed = Annotated[int, Field(strict=True, ge=0, le=2**53), BeforeValidator(_whole)]
Share = Annotated[float, Field(strict=True, ge=0, le=1)]


class Strict(BaseModel):
    """Something that a caller writes. A misspelt field is refused, not ignored."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class KRange(Strict):
    """Try every k from `min` to `max`, and choose one."""

    min: Count = 2
    max: Count = 10

    @model_validator(mode="after")
    def _is_ordered(self) -> Self:
        if self.min > self.max:
            raise ValueError(f"min ({self.min}) is above max ({self.max})")
        return self


class ColumnOptions(Strict):
    """How one column is prepared. The steps run in this order: fill gaps, clip, transform, scale, weight."""

    type: Literal["numeric", "categorical"] | None = Field(None, description="Overrides the type that was found.")
    clip: tuple[Share, Share] | None = Field(None, description="Two quantiles; values beyond them are pulled in.")
    transform: Literal["log"] | None = Field(None, description="`log` is sign(x) log(1 + abs(x)).")
    weight: float = Field(1.0, strict=True, ge=0, le=1e6, description="Multiplies the scaled column.")

    @model_validator(mode="after")
    def _clip_is_ordered(self) -> Self:
        if self.clip and self.clip[0] >= self.clip[1]:
            raise ValueError("clip takes a lower quantile and then a higher one, such as [0.01, 0.99]")
        return self


def _form(value: object) -> str:
    """Picks a union's member by the JSON type, so that a mistake gets one message and not one for each member."""
    if isinstance(value, str):
        return "(word)"
    return "(group)" if isinstance(value, dict | list | KRange) else "(number)"


def _form_of_k(value: object) -> str | None:
    return None if isinstance(value, list) or (isinstance(value, str) and value != "auto") else _form(value)


K = Annotated[
    Annotated[Count, Tag("(number)")] | Annotated[KRange, Tag("(group)")] | Annotated[Literal["auto"], Tag("(word)")],
    Discriminator(_form_of_k, custom_error_type="k", custom_error_message='Give a number, a min and max, or "auto"'),
]
Init = Annotated[
    Annotated[Literal["k-means++", "random"], Tag("(word)")]
    | Annotated[list[Any], Field(min_length=1), Tag("(group)")],
    Discriminator(_form, custom_error_type="init", custom_error_message="Give 'k-means++', 'random' or a list of rows"),
]


class FitOptions(Strict):
    """Everything that decides a model, apart from the data."""

    k: K = Field("auto", description='A number of clusters, a range to choose from, or "auto" (2 to 10).')
    features: list[str] | None = Field(
        None, min_length=1, description="Columns to cluster on. By default, numbers and categories with few levels."
    )
    exclude: list[str] = Field([], description="Columns to keep out of the automatic choice.")
    id_column: str | None = Field(None, description="Returned with the labels. By default, found by name or content.")
    weight_column: str | None = Field(None, description="Row weights: a weight of 3 counts as three copies.")
    columns: dict[str, ColumnOptions] = Field({}, description="Options for single columns, by name.")
    missing: Missing = Field("impute", description="Fill gaps, leave their rows unlabelled, or refuse them.")
    scale: Scale | None = Field(None, description='"auto" by default, or "none" with the cosine metric.')
    pca: Count | None = Field(None, description="Cluster on this many principal components, after scaling.")
    metric: Metric = Field("euclidean", description='"cosine" compares directions alone, as embeddings need.')
    init: Init = Field("k-means++", description="How to start, or the starting centroids as rows in original units.")
    restarts: Count = Field(10, description="The effort spent on finding the best clusters.")
    max_iter: Count = Field(300, description="The most iterations in one run.")
    tol: Share = Field(DEFAULT_TOL, description="A relative tolerance. 0 runs until no row moves.")
    seed: Seed = Field(0, description="The same data, options and seed give the same model.")
    trace: bool = Field(False, strict=True, description="Keep each iteration's table, for small data.")

    @model_validator(mode="after")
    def _agree(self) -> Self:
        if isinstance(self.init, list) and self.k not in ("auto", len(self.init)):
            raise ValueError(f"init has {len(self.init)} centroids, which sets k; leave k out")
        if self.id_column is not None and self.id_column == self.weight_column:
            raise ValueError("id_column and weight_column must differ")
        features = self.features or []
        if len(set(features)) < len(features):
            raise ValueError("features names a column twice")
        for field, names in ("id_column", [self.id_column]), ("weight_column", [self.weight_column]):
            if set(names) & set(features):
                raise ValueError(f"{field} is never clustered, so it can't be among the features")
        if set(self.exclude) & set(features):
            raise ValueError("a column can't be in both features and exclude")
        return self

    @property
    def k_range(self) -> KRange:
        if isinstance(self.init, list):
            return KRange(min=len(self.init), max=len(self.init))
        if isinstance(self.k, int):
            return KRange(min=self.k, max=self.k)
        return KRange() if self.k == "auto" else self.k

    @property
    def resolved_scale(self) -> Scale:
        return self.scale or ("none" if self.metric == "cosine" else "auto")

    def inheriting(self, previous: "FitOptions", columns: Collection[str]) -> "FitOptions":
        """A refit's options: those left out are the previous model's, as far as a table of `columns` needs them."""
        given = {name: getattr(self, name) for name in self.model_fields_set & FitOptions.model_fields.keys()}
        inherited = {name: value for name, value in previous if name not in ("init", "trace", "exclude")}
        spoken_for = {self.id_column, self.weight_column, *self.exclude}
        inherited["features"] = [name for name in previous.features or [] if name not in spoken_for] or None
        features = given.get("features", inherited["features"])
        inherited["columns"] = {
            name: value for name, value in previous.columns.items() if name in (features or columns)
        }
        present = {name.casefold() for name in columns}
        if (previous.id_column or "").casefold() not in present or previous.id_column in (features or []):
            inherited["id_column"] = None
        if isinstance(self.init, list):
            inherited["k"] = "auto"
        return FitOptions(**inherited | given)
