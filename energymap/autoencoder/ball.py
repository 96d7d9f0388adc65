"""The Poincare ball of curvature -c, for c > 0. Its radius is 1 / sqrt(c).

Points and tangent vectors are (..., D). Values and gradients are finite at the origin and at
distance zero.
"""

from math import atanh

import torch
from torch import Tensor

EDGE = 1 - 1e-5  # points are clipped to this share of the radius
REACH = atanh(EDGE)  # the length of a tangent vector that gets there, when c = 1
_TINY = 1e-12


def norm(x: Tensor) -> Tensor:
    return torch.linalg.vector_norm(x, dim=-1, keepdim=True)


def exp0(u: Tensor, c: float) -> Tensor:
    """The point tanh(sqrt(c) |u|) u / (sqrt(c) |u|), clipped to the edge."""
    r = (c**0.5 * norm(u)).clamp_min(_TINY)
    return u * (r.clamp_max(REACH).tanh() / r)


def distance(x: Tensor, y: Tensor, c: float) -> Tensor:
    """The paper's 2 / sqrt(c) artanh(sqrt(c) |-x (+) y|), in a form that never cancels."""
    return _geodesic(norm(x - y), _room(x, c) * _room(y, c), c).squeeze(-1)


def pairwise(x: Tensor, c: float) -> Tensor:
    """Distances (n, n) between the points (n, D)."""
    room = _room(x, c)
    return _geodesic(torch.cdist(x, x), room * room.T, c)


def _room(x: Tensor, c: float) -> Tensor:
    return (1 - c * x.square().sum(-1, keepdim=True)).clamp_min(1 - EDGE).sqrt()


def _geodesic(chord: Tensor, room: Tensor, c: float) -> Tensor:
    return 2 / c**0.5 * torch.asinh(c**0.5 * chord / room)


def translate(v: Tensor, b: Tensor) -> Tensor:
    """log0(exp0(v) (+) drop(b)) in the unit ball, for rows v (n, D) and one b (D,).

    On the hyperboloid Mobius addition is a boost: it moves b along v, to

        p = b + 2 s (s <v, b> + cosh(r) sqrt(1 + |b|^2)) v,   r = |v|,   s = sinh(r) / r,

    whose logarithm is asinh(|p|) p / (2 |p|). No point near the edge is ever formed, and most
    of the work is on one number for each row.
    """
    length = norm(v).clamp_min(_TINY)
    r = length.clamp_max(REACH)
    s = r.sinh() / length
    boost = s * torch.addcmul(r.cosh() * (1 + b @ b).sqrt(), s, (v @ b)[:, None])
    p = torch.addcmul(b, boost, v, value=2)
    size = norm(p).clamp_min(_TINY)
    return p * (size.asinh().clamp_max(2 * REACH) / (2 * size))


def drop(b: Tensor) -> Tensor:
    """The point of the unit ball whose spatial coordinates on the hyperboloid are b."""
    return b / (1 + (1 + b.square().sum(-1, keepdim=True)).sqrt())
