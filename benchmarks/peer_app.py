"""The prediction service that a team would write for itself."""

from fastapi import FastAPI
from pydantic import BaseModel
from sklearn.cluster import KMeans
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.workloads import numbers

app = FastAPI()
pipeline = make_pipeline(StandardScaler(), KMeans(8)).fit(numbers(10_000, 12))


class Rows(BaseModel):
    data: list[list[float]]


@app.post("/predict")
async def predict(rows: Rows) -> dict[str, list[float]]:
    distances = pipeline.transform(rows.data)
    return {"labels": distances.argmin(axis=1).tolist(), "distances": distances.min(axis=1).tolist()}
