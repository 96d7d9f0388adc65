"""The default energy: the mean squared distance to the nearest rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from energymap.context import Context
from energymap.energies.base import Cloud
from energymap.errors import require_count, require_positive
from energymap.neighbours.sampling import sample
from energymap.neighbours.search import Index, spans
from energymap.records import Record


@dataclass(eq=False)
class NeighbourEnergy(Record):
    centres: np.ndarray
    count: int
    bandwidth: float

    def __call__(self, points: Tensor) -> Tensor:
        near = self._index.search(points.detach().cpu().numpy(), self.count)
        squares = (points[:, None] - torch.as_tensor(self.centres[near]).to(points)).square().sum(2)
        weights = torch.arange(near.shape[1], 0, -1).to(points)
        return (squares @ weights / weights.sum() / self.bandwidth**2 + 1).log()

    @cached_property
    def _index(self) -> Index:
        return Index(self.centres, "torch")


@dataclass(eq=False)
class NearestNeighbours(Record):
    bandwidth: float | None = None  # in the points' units; None is chosen from the data
    centres: int = 10_000  # at most, which bounds the cost of an evaluation

    def __post_init__(self) -> None:
        if self.bandwidth is not None:
            require_positive("model.bandwidth", self.bandwidth)
        require_count("model.centres", self.centres, 2)

    def fit(self, cloud: Cloud, seed: int, context: Context) -> NeighbourEnergy:
        centres = sample(cloud.points, self.centres, seed)
        probes = sample(centres, 256, seed)
        squares = spans(centres, probes, Index(centres, "torch").search(probes, 65)[:, 1:]) ** 2
        count = max(int(np.median((squares <= 1.25 * squares[:, :1]).sum(axis=1))), 2)
        bandwidth = self.bandwidth or float(np.sqrt(0.05 * np.median(squares[:, 0])))
        return NeighbourEnergy(centres, count, bandwidth)
