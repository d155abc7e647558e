"""The Python client of Centroidal.

with Client("http://127.0.0.1:8000") as client:
    model = client.fit("customers.csv", k=4)
    print(model.clusters, model.predict([{"age": 31, "spend": 120}]).names)
"""

from centroidal_client.answers import Alias, Cluster, Dataset, Labels, Notice
from centroidal_client.client import Client
from centroidal_client.errors import CentroidalError, JobFailed, Unreachable, WaitTimeout
from centroidal_client.jobs import Job
from centroidal_client.models import Model
from centroidal_client.options import ColumnOptions, FitOptions, KRange, ReadOptions

__all__ = [
    "Alias",
    "CentroidalError",
    "Client",
    "Cluster",
    "ColumnOptions",
    "Dataset",
    "FitOptions",
    "Job",
    "JobFailed",
    "KRange",
    "Labels",
    "Model",
    "Notice",
    "ReadOptions",
    "Unreachable",
    "WaitTimeout",
]
