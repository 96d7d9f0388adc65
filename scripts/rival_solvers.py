"""Other geodesic solvers, for bench_geodesics.py.

Each takes the metric, starting polylines (P, T, D) and a step size. It returns a function that
takes one step, and one that gives the current paths.
"""

import torch
from scipy.linalg import solveh_banded
from stochman.curves import CubicSpline, DiscreteCurve
from stochman.manifold import Manifold

from energymap.energies.calls import values
from energymap.geometry.algorithm2 import descend
from energymap.metrics.length import cost_and_slope


def algorithm2(metric, starts, size):
    paths = starts.clone()
    return lambda: descend(metric, paths, size), lambda: paths


def adam(metric, starts, size):
    """On the action, with g at each segment's middle, which serves it better than the left end."""
    inner = starts[:, 1:-1].clone().requires_grad_()
    optimiser = torch.optim.Adam([inner], size, fused=True)

    def paths():
        return torch.cat([starts[:, :1], inner, starts[:, -1:]], dim=1)

    def step():
        now = paths()
        cost, slope = cost_and_slope(metric, (now[:, 1:] + now[:, :-1]) / 2)
        inner.grad = _action_gradient(now.detach(), cost, slope)
        optimiser.step()

    return step, lambda: paths().detach()


def georce(metric, starts, size):
    """GEORCE (Rygaard and Hauberg 2025), which for a conformal metric is a step preconditioned
    by the path's g-weighted Laplacian. Each path backtracks from its last accepted step."""
    paths, sizes = starts.clone(), torch.full((len(starts),), float(size), dtype=starts.dtype)

    def action(lines, g):
        return (g * lines.diff(dim=1).square().sum(2)).sum(1)

    def step():
        cost, slope = cost_and_slope(metric, (paths[:, 1:] + paths[:, :-1]) / 2)
        g, gradient = cost.square(), _action_gradient(paths, cost, slope)
        above = -g[:, :-1].clone()
        above[:, 0] = 0
        bands = 2 * torch.stack([above.flatten(), (g[:, 1:] + g[:, :-1]).flatten()]).double()
        solved = solveh_banded(bands.numpy(), gradient.flatten(0, 1).numpy(), check_finite=False)
        move = torch.nn.functional.pad(torch.tensor(solved).view(gradient.shape), (0, 0, 1, 1))
        before, rows = action(paths, g), torch.arange(len(paths))
        sizes.mul_(1.5).clamp_(max=size)
        for _ in range(12):
            trial = paths[rows] - sizes[rows, None, None] * move[rows].to(paths)
            after = action(trial, values(metric, (trial[:, 1:] + trial[:, :-1]) / 2))
            better = after <= before[rows]
            paths[rows[better]] = trial[better]
            rows = rows[~better]
            if len(rows) == 0:
                break
            sizes[rows] /= 2

    return step, lambda: paths


def stochman_spline(metric, starts, size):
    curve = CubicSpline(starts[:, 0], starts[:, -1], num_nodes=starts.shape[1] // 4)
    times = torch.linspace(0, 1, starts.shape[1], dtype=starts.dtype)
    # Its own `fit` is iterative; the exact least-squares start only helps it.
    zero = torch.zeros(1, dtype=starts.dtype)
    count = curve.params.shape[1]
    unit = CubicSpline(zero.expand(count), zero.expand(count), curve._num_nodes, basis=curve.basis)
    with torch.no_grad():
        unit.params.copy_(torch.eye(count))
        curve.params.copy_(torch.linalg.pinv(unit(times)) @ (starts - curve(times)))
    return _stochman(metric, curve, times, size)


def stochman_polyline(metric, starts, size):
    inner = starts[:, 1:-1].clone()
    curve = DiscreteCurve(starts[:, 0], starts[:, -1], starts.shape[1], params=inner)
    return _stochman(metric, curve, torch.linspace(0, 1, starts.shape[1], dtype=starts.dtype), size)


def _stochman(metric, curve, times, size):
    """The loop of its `geodesic_minimizing_energy`, with the step size that it fixes set free."""

    class Conformal(Manifold):
        def metric(self, points):
            return metric(points)[:, None].expand(points.shape)

    manifold, optimiser = Conformal(), torch.optim.Adam(curve.parameters(), size)

    def step():
        optimiser.zero_grad()
        manifold.curve_energy(curve(times)).mean().backward()
        optimiser.step()

    return step, lambda: curve(times).detach()


def _action_gradient(paths, cost, slope):
    moves, cost = paths.diff(dim=1), cost[..., None]
    push = cost * slope * moves.square().sum(2, keepdim=True)
    return push[:, 1:] + push[:, :-1] - 2 * (cost.square() * moves).diff(dim=1)
