"""The requests and answers that exist only over HTTP."""

from datetime import datetime
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator

from engine.options import FitOptions, Strict
from engine.preparation.selection import Exclusion
from engine.segments.model import Notice
from engine.tables import Column, ReadAs, ReadOptions

Name = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200, pattern=r"^[^\x00-\x1f\x7f]*$")
]
Rows = Annotated[
    list[Any],
    Field(description="A list of objects, a list of lists, or a flat list of numbers (one column)."),
]


def _examples(*examples: dict[str, Any]) -> ConfigDict:
    return ConfigDict(json_schema_extra={"examples": list(examples)})


class UploadOptions(ReadOptions):
    name: Name | None = Field(None, description="Your own label for the dataset.")


class DatasetView(BaseModel):
    model_config = ConfigDict(title="Dataset", from_attributes=True)

    id: str
    name: str | None
    created_at: datetime
    rows: int
    columns: list[Column]
    read_as: ReadAs


class AutomaticFeatures(BaseModel):
    features: list[str]
    excluded: list[Exclusion]


class FitRequest(FitOptions):
    model_config = _examples(
        {"data": [{"age": 23, "spend": 90}, {"age": 25, "spend": 110}, {"age": 61, "spend": 840}], "k": 2},
        {"dataset_id": "data_f99b0c1d2e3f40a1b2c3d4e5f6", "columns": {"spend": {"transform": "log"}}},
    )

    dataset_id: str | None = Field(None, description="An uploaded dataset. Give this or `data`.")
    data: Rows | None = None
    name: Name | None = Field(None, description="Your own label for the job and its model.")
    previous_model: str | None = Field(
        None, description="Refits this model or alias: its options are the defaults, and its ids and names carry over."
    )

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.dataset_id is None) == (self.data is None):
            raise ValueError("Give exactly one of dataset_id and data")
        return self


class PredictionsRequest(Strict):
    model_config = _examples({"dataset_id": "data_f99b0c1d2e3f40a1b2c3d4e5f6"})

    dataset_id: str
    name: Name | None = Field(None, description="Your own label for the job.")


class PredictRequest(Strict):
    model_config = _examples({"data": [{"age": 31, "spend": 120}]})

    data: Rows


class RenameRequest(Strict):
    model_config = _examples({"names": {"0": "Champions"}})

    names: dict[int, Name] = Field(description="New names, by cluster id.")


class AliasRequest(Strict):
    model_config = _examples({"model_id": "model_f99b0c1d2e3f40a1b2c3d4e5f6"})

    model_id: str
    force: bool = Field(False, strict=True, description="Move it even to a model with other features.")


class Prediction(BaseModel):
    """An entry for each row, in order. A row that `"missing": "drop"` leaves out has nulls."""

    model_config = _examples(
        {
            "model_id": "model_f99b0c1d2e3f40a1b2c3d4e5f6",
            "labels": [0],
            "distances": [0.41],
            "names": ["Champions"],
            "outliers": [False],
            "warnings": [],
        }
    )

    model_id: str
    labels: list[int | None]
    distances: list[float | None]
    names: list[str | None]
    outliers: list[bool | None]
    ids: list[str | int | None] | None = Field(None, description="Only where the rows have the id column.")
    warnings: list[Notice]


class LabelsPage(Prediction):
    model_config = ConfigDict(json_schema_extra=None)

    rows: list[int] | None = Field(None, description="Only with `cluster`: each member's position, from 0.")
    total: int
    next: int | None = Field(description="The `offset` of the next page, or null on the last.")


class Health(BaseModel):
    status: str = "ok"
