"""The preparation plan: plain data, enough to turn a row into a point anywhere."""

import math
from contextlib import suppress
from itertools import accumulate
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from engine.options import Metric, Missing

# The height of a category's one-hot column, which puts two different categories 1 apart.
LEVEL_HEIGHT = math.sqrt(0.5)
# Databases and spreadsheets turn one of these spellings into the other.
LEVEL_SYNONYMS = {"yes": "true", "no": "false"}


def level_key(level: str) -> str:
    """What two spellings of one category have in common."""
    lower = level.lower()
    return LEVEL_SYNONYMS.get(lower, lower)


class NumberFeature(BaseModel):
    """One coordinate: `weight * cap((log(clip(x or fill)) - offset) / spread)`."""

    type: Literal["numeric"] = "numeric"
    name: str
    date: bool = Field(False, description="Whether the column holds dates, which count as days since 1970.")
    fill: float = Field(description="Stands in for a missing value: the training median.")
    clip: tuple[float, float] | None = Field(None, description="Bounds in the column's own units.")
    log: bool = Field(False, description="Whether x becomes sign(x) log(1 + abs(x)).")
    offset: float = 0.0
    spread: float = 1.0
    cap: float | None = Field(None, description="The scaled value is held between -cap and cap.")
    weight: float = 1.0
    imputed_cells: int = Field(0, description="How many training cells were filled.")
    capped_cells: int = Field(0, description="How many training cells were capped.")

    @property
    def width(self) -> int:
        return 1

    @property
    def coordinates(self) -> list["NumberFeature"]:
        return [self]

    @property
    def reversible(self) -> bool:
        return not (self.clip or self.log or self.capped_cells) and self.weight > 0


class VectorFeature(BaseModel):
    """A column of equal-length number lists. Each position is prepared like a column of its own."""

    type: Literal["vector"] = "vector"
    name: str
    coordinates: list[NumberFeature]

    @property
    def width(self) -> int:
        return len(self.coordinates)


class CategoryFeature(BaseModel):
    """A coordinate for each level: `weight / sqrt(2)` for the row's own level, and 0 for the others."""

    type: Literal["categorical"] = "categorical"
    name: str
    levels: list[str | None] = Field(description="Matched whatever their letter case. Null is the missing level.")
    numeric: bool = Field(False, description="Whether the levels are numbers, which match by value.")
    weight: float = 1.0

    @property
    def width(self) -> int:
        return len(self.levels)

    @property
    def slots(self) -> dict[str | None, int]:
        """Each level's position, by its key."""
        return {level and level_key(level): slot for slot, level in enumerate(self.levels)}


Feature = Annotated[NumberFeature | VectorFeature | CategoryFeature, Field(discriminator="type")]


class Projection(BaseModel):
    """Principal components: a scaled row becomes `(row - mean) @ axes`."""

    mean: list[float]
    axes: list[list[float]] = Field(description="Scaled coordinates by components.")
    explained: list[float] = Field(description="Each component's share of the variance.")


class Plan(BaseModel):
    """Features are scaled side by side, then projected if there is a projection, then made unit length for cosine."""

    features: list[Feature]
    projection: Projection | None = None
    metric: Metric = "euclidean"
    precision: Literal["float32", "float64"] = "float64"
    missing: Missing = "impute"
    nulls: list[str] = Field([], description="Values that the training file was told to read as missing.")
    id_column: str | None = None
    table_columns: list[str] = Field(description="The training table's columns, for rows that come without names.")

    @property
    def null_numbers(self) -> list[float]:
        numbers = []
        for null in self.nulls:
            with suppress(ValueError):
                numbers.append(float(null.replace(",", ".")))
        return list(filter(math.isfinite, numbers))

    @property
    def spans(self) -> list[slice]:
        """Where each feature's coordinates lie in a scaled row."""
        ends = accumulate(feature.width for feature in self.features)
        return [slice(end - feature.width, end) for feature, end in zip(self.features, ends, strict=True)]

    @property
    def scaled_width(self) -> int:
        return sum(feature.width for feature in self.features)

    @property
    def width(self) -> int:
        return len(self.projection.explained) if self.projection else self.scaled_width
