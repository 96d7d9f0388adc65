"""Riemannian length under a conformal metric g: the integral of the cost sqrt(g) along a path."""

from collections.abc import Callable

import torch
from torch import Tensor

from energymap.energies.calls import call, chunks, values
from energymap.errors import InputError
from energymap.neighbours.polylines import norm

Metric = Callable[[Tensor], Tensor]  # points (n, D) -> g (n,)

_PIECE_TOLERANCE = 0.01  # between the trapezoid and Simpson rules; Simpson's own error is far less
_STEEP = 50  # in tolerances: the change of cost along a piece that counts as steep
_STRAIGHT = 0.1  # radians at a waypoint; the chords of a gentler bend cost what its waypoints do


def cost_and_slope(metric: Metric, points: Tensor) -> tuple[Tensor, Tensor]:
    """sqrt(g) (...) and its gradient (..., D) at points (..., D)."""
    costs: list[Tensor] = []
    slopes: list[Tensor] = []
    waiting = list(chunks(points.detach()))
    while waiting:
        try:
            cost, slope = _differentiate(metric, waiting[0])
        except torch.cuda.OutOfMemoryError:  # the size of a network's activations is unknown
            if len(waiting[0]) == 1:
                raise
            waiting = [half for chunk in waiting for half in chunk.chunk(2)]
            continue
        costs.append(cost)
        slopes.append(slope)
        del waiting[0]
    return torch.cat(costs).reshape(points.shape[:-1]), torch.cat(slopes).reshape(points.shape)


def _differentiate(metric: Metric, points: Tensor) -> tuple[Tensor, Tensor]:
    with torch.inference_mode(False), torch.enable_grad():
        points = points.clone().requires_grad_()
        cost = call(metric, points).sqrt()
        if cost.requires_grad:
            return cost.detach(), torch.autograd.grad(cost.sum(), points, materialize_grads=True)[0]
    if _constant(metric, points.detach()):  # such a metric need not use its argument
        return cost, torch.zeros_like(points)
    raise InputError(
        "the energy or metric is not differentiable: write it in torch operations, "
        "without NumPy, detach or no_grad"
    )


def _constant(metric: Metric, points: Tensor) -> bool:
    found = values(metric, torch.cat([points, points + 0.01 * points.std()]))
    return bool((found == found[0]).all())


def path_lengths(metric: Metric, paths: Tensor, only_bends: bool = False) -> Tensor:
    """Riemannian lengths (P,) of polylines (P, T, D).

    `only_bends` looks between two waypoints only where the cost or the path bends beside them.
    """
    cost, moves = values(metric, paths).sqrt(), paths.diff(dim=1)
    spans, rough = norm(moves), torch.ones_like(cost, dtype=torch.bool)
    if only_bends:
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
        # On a steep slope the middle can match by chance, so that is halved too.
        error = torch.maximum((simpson - trapezoid).abs(), (end_cost - start_cost).abs() / _STEEP)
        rough = (error > tolerance * simpson) & (depth < halvings)
        mean_cost.index_add_(0, owner, simpson.masked_fill(rough, 0), alpha=0.5**depth)
        again = rough.nonzero()[:, 0]
        if len(again) == 0:
            break
        middles, middle_cost, owner = middles[again], middle_cost[again], owner[again].repeat(2)
        starts, ends = torch.cat([starts[again], middles]), torch.cat([middles, ends[again]])
        start_cost = torch.cat([start_cost[again], middle_cost])
        end_cost = torch.cat([middle_cost, end_cost[again]])
    return mean_cost * spans
