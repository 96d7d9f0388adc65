"""Euclidean lengths of polylines, and even samples along them."""

import torch
from torch import Tensor


def norm(vectors: Tensor) -> Tensor:
    return torch.linalg.vector_norm(vectors, dim=-1)


def plain_lengths(paths: Tensor) -> Tensor:
    """Euclidean lengths (P,) of polylines (P, T, D)."""
    return norm(paths.diff(dim=1)).sum(1)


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
