"""How good a clustering is, and how many clusters to ask for."""

from engine.quality.indices import Scores, scores
from engine.quality.silhouettes import Silhouette, silhouette
from engine.quality.sweeping import Candidate, Sweep, sweep

__all__ = ["Candidate", "Scores", "Silhouette", "Sweep", "scores", "silhouette", "sweep"]
