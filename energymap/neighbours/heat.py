"""Each point's nearest others, weighted by the heat kernel."""

from dataclasses import dataclass

import numpy as np
import torch

from energymap.neighbours.search import Index, spans
from energymap.records import Record


@dataclass(eq=False)
class Neighbours(Record):
    rows: np.ndarray  # (n, k)
    weights: np.ndarray  # (n, k): exp(-d^2 / heat)
    heat: float  # the mean of d^2

    @classmethod
    def find(cls, points: np.ndarray, k: int, device: torch.device | None = None) -> "Neighbours":
        found = Index(points, device=device).search(points, k + 1)
        # Where a copy comes before the row itself, the copy takes the row's place.
        itself = found[:, 1:] == np.arange(len(points))[:, None]
        rows = np.where(itself, found[:, :1], found[:, 1:])
        squares = spans(points, points, rows).astype(np.float64) ** 2
        heat = float(squares.mean()) or 1.0
        return cls(rows, np.exp(-squares / heat), heat)
