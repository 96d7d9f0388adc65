"""The paper's Algorithm 2: gradient descent on a polyline's action, with a fixed step."""

from dataclasses import dataclass

import torch
from torch import Tensor

from energymap.errors import InputError, require_count, require_positive
from energymap.geometry.length import Metric, cost_and_slope, norm, resample, values
from energymap.geometry.solver import Geodesics
from energymap.records import Record

_SETTLED = 1e-4  # a path has converged if the last tenth of the steps changed its length less


@dataclass(eq=False)
class Algorithm2(Record):
    """As written: g is read at each segment's left end, for the lengths too."""

    waypoints: int = 64
    step_size: float = 1e-5
    iterations: int = 500

    def __post_init__(self) -> None:
        require_count("refine.waypoints", self.waypoints, 3)
        require_positive("refine.step_size", self.step_size)
        require_count("refine.iterations", self.iterations)

    def solve(self, metric: Metric, routes: Tensor, lengths: Tensor | None) -> Geodesics:
        paths = resample(routes, self.waypoints)
        start = _left_lengths(metric, paths)
        for left in range(self.iterations, 0, -1):
            if left == max(self.iterations // 10, 1):
                earlier = _left_lengths(metric, paths)
            self.step(metric, paths)
        found = _left_lengths(metric, paths)
        if not (found <= 2 * start).all():
            raise InputError(
                f"Algorithm 2 diverged at step_size={self.step_size:g}. "
                "Take a smaller step, or the default solver, which needs none."
            )
        return Geodesics(paths, found, (found - earlier).abs() <= _SETTLED * found)

    def step(self, metric: Metric, paths: Tensor) -> None:
        """Descend L = sum_t g(x_t) |x_t+1 - x_t|^2 / dt once, in place."""
        cost, slope = cost_and_slope(metric, paths[:, :-1])
        moves, cost = paths.diff(dim=1), cost[..., None]
        pull = cost.square() * moves
        push = cost * slope * moves.square().sum(dim=2, keepdim=True)
        gradient = 2 * (paths.shape[1] - 1) * (push[:, 1:] - pull.diff(dim=1))
        paths[:, 1:-1] -= self.step_size * gradient


def _left_lengths(metric: Metric, paths: Tensor) -> Tensor:
    return torch.sum(values(metric, paths[:, :-1]).sqrt() * norm(paths.diff(dim=1)), dim=1)
