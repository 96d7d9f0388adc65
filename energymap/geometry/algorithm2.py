"""The paper's Algorithm 2: gradient descent on a polyline's action, with a fixed step."""

from dataclasses import dataclass

import torch
from torch import Tensor

from energymap.energies.calls import values
from energymap.errors import InputError, require_count, require_positive
from energymap.geometry.solver import Geodesics
from energymap.metrics.length import Metric, cost_and_slope
from energymap.neighbours.polylines import norm, resample
from energymap.records import Record

_ATTEMPTS = 6
_SETTLED = 1e-4  # a path has converged if the last tenth of the steps changed its length less


@dataclass(eq=False)
class Algorithm2(Record):
    """As written: g is read at each segment's left end, for the lengths too."""

    waypoints: int = 64
    step_size: float | None = None  # None finds each path a step at which it is stable
    iterations: int = 500

    def __post_init__(self) -> None:
        require_count("refine.waypoints", self.waypoints, 3)
        if self.step_size is not None:
            require_positive("refine.step_size", self.step_size)
        require_count("refine.iterations", self.iterations)

    def solve(self, metric: Metric, routes: Tensor, lengths: Tensor | None) -> Geodesics:
        starts = resample(routes, self.waypoints)
        limits = _left_lengths(metric, starts)
        # The tension alone is stable below 1 / (4 (T - 1) g). A valley's walls may need less.
        sizes = 1 / (8 * self.waypoints * values(metric, starts).amax(dim=1))
        if self.step_size is not None:
            sizes.fill_(self.step_size)
        paths, found, earlier = starts.clone(), limits.clone(), limits.clone()
        rows = torch.arange(len(starts), device=starts.device)
        for _ in range(_ATTEMPTS if self.step_size is None else 1):
            moving = starts[rows]
            for left in range(self.iterations, 0, -1):
                if left == max(self.iterations // 10, 1):
                    earlier[rows] = _left_lengths(metric, moving)
                descend(metric, moving, sizes[rows, None, None])
            paths[rows], found[rows] = moving, _left_lengths(metric, moving)
            rows, sizes = (~(found <= 1.5 * limits)).nonzero()[:, 0], sizes / 8
            if len(rows) == 0:
                return Geodesics(paths, found, (found - earlier).abs() <= _SETTLED * found)
        raise InputError(
            f"Algorithm 2 diverged on {len(rows)} paths. Take a smaller refine.step_size, or "
            "the default solver, which needs none."
        )


def descend(metric: Metric, paths: Tensor, step_size: Tensor | float) -> None:
    """One step on L = sum_t g(x_t) |x_t+1 - x_t|^2 / dt, in place."""
    cost, slope = cost_and_slope(metric, paths[:, :-1])
    moves, cost = paths.diff(dim=1), cost[..., None]
    pull = cost.square() * moves
    push = cost * slope * moves.square().sum(dim=2, keepdim=True)
    paths[:, 1:-1] -= step_size * 2 * (paths.shape[1] - 1) * (push[:, 1:] - pull.diff(dim=1))


def _left_lengths(metric: Metric, paths: Tensor) -> Tensor:
    return torch.sum(values(metric, paths[:, :-1]).sqrt() * norm(paths.diff(dim=1)), dim=1)
