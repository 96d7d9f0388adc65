"""Shortens a batch of splines of one resolution, each by its own quasi-Newton steps.

With cost f = sqrt(g), speed s and Gauss points q, the length is L = sum_q f_q s_q. Across the
curve its Hessian is close to

    A = dB' diag(f / s) dB + B' diag(s kappa) B,

a string under tension that lies in a valley of curvature kappa. A is small and the same for
every coordinate. kappa comes from successive gradients at each Gauss point, and L-BFGS on top
of A learns how the curvature differs between directions.
"""

from typing import NamedTuple, TypeVar

import torch
from torch import Tensor

from energymap.geometry.spline import Spline
from energymap.metrics.length import Metric, cost_and_slope
from energymap.neighbours.polylines import norm

_MEMORY = 6
# Weight of a penalty on the variance of the speed, without which the Gauss points slide along the
# curve to avoid its costly parts. At 1/2 the curvature along the curve equals A's across it.
_SPEED_PENALTY = 0.5
_FIRST_STIFFNESS = 8.0  # kappa / f in units of |grad f / f|^2, before any step has measured it

Rows = TypeVar("Rows", bound=tuple)


class Curves(NamedTuple):
    origin: Tensor  # (P, 1, D)
    control: Tensor  # (P, K, D), relative to the origin, so that float32 keeps its precision
    stiffness: Tensor  # (P, Q): kappa / f, or negative before the first estimate


class Evaluation(NamedTuple):
    control: Tensor
    objective: Tensor  # (P,)
    length: Tensor  # (P,)
    gradient: Tensor  # (P, K - 2, D), of the objective
    cost: Tensor  # (P, Q)
    slope: Tensor  # (P, Q, D)
    speed: Tensor  # (P, Q)
    tangent: Tensor  # (P, Q, D)


def take(batch: Rows, rows: Tensor) -> Rows:
    return type(batch)(*(field.index_select(0, rows) for field in batch))


def descend(
    metric: Metric, curves: Curves, basis: Spline, tolerance: float, steps: int
) -> tuple[Curves, Tensor, Tensor]:
    """The shortened curves, their lengths, and which of them converged within `steps`."""
    origin, control, stiffness = curves
    now = _evaluate(metric, origin, control, basis)
    guess = _FIRST_STIFFNESS * norm(now.slope / now.cost[..., None]).square().mean(1, keepdim=True)
    stiffness = torch.where(stiffness < 0, guess, stiffness)
    result = Curves(origin, torch.empty_like(control), torch.empty_like(stiffness))
    lengths = torch.empty_like(now.length)
    converged = torch.zeros_like(lengths, dtype=torch.bool)
    live = torch.arange(len(control), device=control.device)
    radius = now.speed.mean(1)
    history: list[tuple[Tensor, Tensor]] = []
    for step in range(steps + 1):
        move = _direction(now, stiffness, history, basis)
        shift = basis.B[:, 1:-1] @ move
        share = (radius / norm(shift).amax(1)).clamp(max=1)
        # The predicted gain, scaled up with the steps taken: slow progress means more remains.
        gain = -_dot(now.gradient, move) / now.objective * max(step / 3, 1)
        # A trust radius that has collapsed means a kink or noise, where no step gains.
        active = (gain > 2 * tolerance) & (gain * share > tolerance / 10)
        if step == steps or not active.all():
            result.control[live], result.stiffness[live] = now.control, stiffness
            lengths[live], converged[live] = now.length, ~active & gain.isfinite()
            keep = active.nonzero()[:, 0]
            if step == steps or len(keep) == 0:
                break
            now, history = take(now, keep), [(s[keep], y[keep]) for s, y in history]
            live, origin, stiffness, radius, move, shift, share = (
                x[keep] for x in (live, origin, stiffness, radius, move, shift, share)
            )
        move, shift = move * share[:, None, None], shift * share[:, None, None]
        control = now.control + torch.nn.functional.pad(move, (0, 0, 1, 1))
        trial = _evaluate(metric, origin, control, basis)
        better = trial.objective < now.objective
        # A step that overshot far says nothing of the curvature where the path lies.
        moderate = trial.objective < 1.5 * now.objective
        stiffness = torch.where(
            moderate[:, None], _stiffness(now, trial, shift, stiffness), stiffness
        )
        history = [
            *history[1 - _MEMORY :],
            _curvature_pair(move, trial.gradient - now.gradient, moderate),
        ]
        moved = norm(shift).amax(1)
        radius = torch.where(better, torch.maximum(radius, 2 * moved), moved / 2)
        now = trial if better.all() else Evaluation(*map(_choose, [better] * len(now), trial, now))
    return result, lengths, converged


def _evaluate(metric: Metric, origin: Tensor, control: Tensor, basis: Spline) -> Evaluation:
    cost, slope = cost_and_slope(metric, origin + basis.B @ control)
    velocity = basis.dB @ control
    speed = norm(velocity).clamp(min=torch.finfo(cost.dtype).tiny)
    tangent = velocity / speed[..., None]
    length = (cost * speed).sum(1, keepdim=True)
    mean_speed = speed.mean(1, keepdim=True)
    relative = speed / mean_speed
    mean_square = relative.square().mean(1, keepdim=True)
    factor = 1 + _SPEED_PENALTY * (mean_square - 1)
    along = 2 * _SPEED_PENALTY / speed.shape[1] * length / mean_speed * (relative - mean_square)
    gradient = basis.B.T[1:-1] @ ((factor * speed)[..., None] * slope)
    gradient += basis.dB.T[1:-1] @ ((factor * cost + along)[..., None] * tangent)
    objective = (length * factor)[:, 0]
    return Evaluation(control, objective, length[:, 0], gradient, cost, slope, speed, tangent)


def _direction(
    now: Evaluation, stiffness: Tensor, history: list[tuple[Tensor, Tensor]], basis: Spline
) -> Tensor:
    """L-BFGS's two loops around A. A pair is scaled so that s . y is 1, or is zero."""
    dB, B = basis.dB[:, 1:-1], basis.B[:, 1:-1]
    speed = torch.maximum(now.speed, now.speed.mean(1, keepdim=True) / 4)
    matrix = (dB.T * (now.cost / speed)[:, None]) @ dB
    matrix += (B.T * (now.cost * speed * stiffness)[:, None]) @ B
    move, amounts = -now.gradient, []
    for s, y in reversed(history):
        amounts.append(_dot(s, move)[:, None, None])
        move = torch.addcmul(move, amounts[-1], y, value=-1)
    move = torch.linalg.solve_ex(matrix, move).result
    for (s, y), amount in zip(history, reversed(amounts), strict=True):
        move = torch.addcmul(move, amount - _dot(y, move)[:, None, None], s)
    return move


def _stiffness(now: Evaluation, trial: Evaluation, shift: Tensor, before: Tensor) -> Tensor:
    """The secant estimate of kappa / f across the curve, where the step showed one."""
    change = (trial.slope - now.slope) / now.cost[..., None]
    across = shift - torch.linalg.vecdot(shift, now.tangent)[..., None] * now.tangent
    reach = norm(across).square()
    # Points that barely moved across the curve keep their earlier estimate.
    prior = 0.05 * norm(shift).square().mean(1, keepdim=True)
    bend = torch.linalg.vecdot(change, across).clamp(min=0)
    return ((bend + prior * before) / (reach + prior)).nan_to_num(0, 0)


def _curvature_pair(move: Tensor, change: Tensor, moderate: Tensor) -> tuple[Tensor, Tensor]:
    curvature = _dot(move, change)
    scale = torch.where(moderate & (curvature > 0), curvature.rsqrt(), 0)[:, None, None]
    return move * scale, (change * scale).nan_to_num(0, 0, 0)


def _dot(a: Tensor, b: Tensor) -> Tensor:
    return (a * b).sum(dim=(1, 2))


def _choose(mask: Tensor, a: Tensor, b: Tensor) -> Tensor:
    return torch.where(mask.view(-1, *[1] * (a.ndim - 1)), a, b)
