"""Riemannian length under a conformal metric g: the integral of the cost sqrt(g) along a path."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from energymap.errors import InputError

Metric = Callable[[Tensor], Tensor]  # points (n, D) -> g (n,)

_PIECE_TOLERANCE = 0.01  # between the trapezoid and Simpson rules; Simpson's own error is far less
_STRAIGHT = 0.1  # radians at a waypoint; the chords of a gentler bend cost what its waypoints do


def chunks(points: Tensor) -> Sequence[Tensor]:
    """Rows few enough that a network's activations on them stay small."""
    rows = min(max(2**18 // points.shape[-1], 32), 4096)
    return points.reshape(-1, points.shape[-1]).split(rows * (8 if points.is_cuda else 1))


@torch.no_grad()
def values(function: Callable[[Tensor], Tensor], points: Tensor) -> Tensor:
    """An energy or a metric at points (..., D)."""
    parts = [call(function, chunk) for chunk in chunks(points)]
    return torch.cat(parts).reshape(points.shape[:-1])


def cost_and_slope(metric: Metric, points: Tensor) -> tuple[Tensor, Tensor]:
    """sqrt(g) (...) and its gradient (..., D) at points (..., D)."""
    costs: list[Tensor] = []
    slopes: list[Tensor] = []
    for chunk in chunks(points.detach()):
        with torch.inference_mode(False), torch.enable_grad():
            chunk = chunk.clone().requires_grad_()
            cost = call(metric, chunk).sqrt()
            if cost.requires_grad:
                slopes += torch.autograd.grad(cost.sum(), chunk, materialize_grads=True)
            elif _constant(metric, chunk):  # such a metric need not use its argument
                slopes.append(torch.zeros_like(chunk))
            else:
                raise InputError(
                    "the energy or metric is not differentiable: write it in torch operations, "
                    "without NumPy, detach or no_grad"
                )
        costs.append(cost.detach())
    return torch.cat(costs).reshape(points.shape[:-1]), torch.cat(slopes).reshape(points.shape)


def _constant(metric: Metric, points: Tensor) -> bool:
    found = values(metric, torch.cat([points, points + 0.01 * points.std()]))
    return bool((found == found[0]).all())


def working_dtype(function: Callable[[Tensor], Tensor], points: Tensor) -> torch.dtype:
    """float64, unless the function holds float32 tensors that cannot meet it."""
    try:
        values(function, points[:2].double())
    except RuntimeError:
        return torch.float32
    return torch.float64


def call(function: Callable[[Tensor], Tensor], points: Tensor) -> Tensor:
    result = function(points)
    if not isinstance(result, Tensor) or result.shape not in {(len(points),), (len(points), 1)}:
        found = f"shape {tuple(result.shape)}" if isinstance(result, Tensor) else type(result)
        raise InputError(
            f"an energy or metric must return a torch tensor with one value a point: "
            f"for shape {tuple(points.shape)} it returned {found}"
        )
    return result.reshape(-1).to(points.dtype)


def norm(vectors: Tensor) -> Tensor:
    return torch.linalg.vector_norm(vectors, dim=-1)


def plain_lengths(paths: Tensor) -> Tensor:
    """Euclidean lengths (P,) of polylines (P, T, D)."""
    return norm(paths.diff(dim=1)).sum(1)


def path_lengths(metric: Metric, paths: Tensor, thrifty: bool = False) -> Tensor:
    """Riemannian lengths (P,) of polylines (P, T, D).

    `thrifty` looks between two waypoints only where the cost or the path bends beside them.
    """
    cost, moves = values(metric, paths).sqrt(), paths.diff(dim=1)
    spans, rough = norm(moves), torch.ones_like(cost, dtype=torch.bool)
    if thrifty:
        turns = norm(moves.diff(dim=1)) > _STRAIGHT * spans[:, 1:]
        rough[:, 1:-1] = turns | (cost.diff(2, dim=1).abs() > _PIECE_TOLERANCE * cost[:, 1:-1])
    pieces = spans * (cost[:, :-1] + cost[:, 1:]) / 2
    path, left = (rough[:, :-1] | rough[:, 1:]).nonzero().T
    ends = paths[path, left], paths[path, left + 1], cost[path, left], cost[path, left + 1]
    pieces[path, left] = segment_lengths(metric, *ends)
    return pieces.sum(1)


def segment_lengths(
    metric: Metric,
    starts: Tensor,
    ends: Tensor,
    start_cost: Tensor,
    end_cost: Tensor,
    tolerance: float = _PIECE_TOLERANCE,
    halvings: int = 12,
) -> Tensor:
    """Riemannian lengths (S,) of straight segments, by adaptive Simpson quadrature.

    A piece is halved while the cost at its middle is not what its ends suggest, so samples
    gather at a barrier once one of them touches it.
    """
    mean_cost = torch.zeros_like(start_cost)
    spans = norm(ends - starts)
    owner = torch.arange(len(starts), device=starts.device)
    for depth in range(halvings + 1):
        middles = (starts + ends) / 2
        middle_cost = values(metric, middles).sqrt()
        trapezoid = (start_cost + end_cost) / 2
        simpson = (trapezoid + 2 * middle_cost) / 3
        rough = ((simpson - trapezoid).abs() > tolerance * simpson) & (depth < halvings)
        mean_cost.index_add_(0, owner, simpson.masked_fill(rough, 0), alpha=0.5**depth)
        again = rough.nonzero()[:, 0]
        if len(again) == 0:
            break
        middles, middle_cost, owner = middles[again], middle_cost[again], owner[again].repeat(2)
        starts, ends = torch.cat([starts[again], middles]), torch.cat([middles, ends[again]])
        start_cost = torch.cat([start_cost[again], middle_cost])
        end_cost = torch.cat([middle_cost, end_cost[again]])
    return mean_cost * spans


def resample(paths: Tensor, count: int) -> Tensor:
    """`count` waypoints evenly spread along each polyline (P, T, D), with the same ends."""
    steps = norm(paths.diff(dim=1))
    reached = steps.cumsum(1)
    wanted = torch.linspace(0, 1, count, dtype=paths.dtype, device=paths.device) * reached[:, -1:]
    segment = torch.searchsorted(reached, wanted).clamp(max=steps.shape[1] - 1)
    left = reached.gather(1, segment) - wanted
    share = 1 - left / steps.gather(1, segment).clamp(min=torch.finfo(paths.dtype).tiny)
    rows = torch.arange(len(paths), device=paths.device)[:, None]
    spread = torch.lerp(paths[rows, segment], paths[rows, segment + 1], share[..., None])
    spread[:, 0], spread[:, -1] = paths[:, 0], paths[:, -1]
    return spread
