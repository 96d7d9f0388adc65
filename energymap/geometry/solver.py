"""What every geodesic solver takes and returns."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import torch
from torch import Tensor

from energymap.errors import require_count
from energymap.metrics.length import Metric, path_lengths
from energymap.neighbours.polylines import resample
from energymap.records import Record


class Geodesics(NamedTuple):
    paths: Tensor  # (pairs, T, D)
    lengths: Tensor  # (pairs,) Riemannian
    converged: Tensor  # (pairs,) bool


class Solver(Protocol):
    """An option of the `refine` group."""

    waypoints: int

    def solve(self, metric: Metric, routes: Tensor, lengths: Tensor | None) -> Geodesics:
        """Shorten the polylines `routes` (P, H, D), whose Riemannian `lengths` may be known."""


@dataclass(eq=False)
class Unrefined(Record):
    """Keeps each start as it is."""

    waypoints: int = 128

    def __post_init__(self) -> None:
        require_count("refine.waypoints", self.waypoints, 2)

    def solve(self, metric: Metric, routes: Tensor, lengths: Tensor | None) -> Geodesics:
        paths = resample(routes, self.waypoints)
        found = path_lengths(metric, paths)
        return Geodesics(paths, found, torch.zeros_like(found, dtype=torch.bool))
