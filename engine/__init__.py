"""Computation alone: no HTTP, Redis, environment or store."""

from engine import quality
from engine.kmeans.assignment import nearest
from engine.kmeans.fitting import DEFAULT_TOL, fit
from engine.kmeans.results import Clustering, Step, TraceStep
from engine.quality import Silhouette, silhouette
from engine.threads import set_threads
from engine.warming import warm_up

__all__ = [
    "DEFAULT_TOL",
    "Clustering",
    "Silhouette",
    "Step",
    "TraceStep",
    "fit",
    "nearest",
    "quality",
    "set_threads",
    "silhouette",
    "warm_up",
]
