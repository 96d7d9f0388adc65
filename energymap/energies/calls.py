"""Calling an energy or a metric, which may be a user's own, on many points."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from energymap.errors import InputError


def chunks(points: Tensor) -> Sequence[Tensor]:
    """Rows few enough that a network's activations on them stay small."""
    rows = min(max(2**18 // points.shape[-1], 32), 4096)
    return points.reshape(-1, points.shape[-1]).split(rows * (8 if points.is_cuda else 1))


@torch.no_grad()
def values(function: Callable[[Tensor], Tensor], points: Tensor) -> Tensor:
    """An energy or a metric at points (..., D)."""
    parts = [call(function, chunk) for chunk in chunks(points)]
    return torch.cat(parts).reshape(points.shape[:-1])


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
        way_out = ""
        if isinstance(result, Tensor) and result.shape == points.shape:
            way_out = (
                ". If that is a score, use model.output=score, or in Python "
                "energymap.energies.own.Score(network)."
            )
        raise InputError(
            f"an energy or metric must return a torch tensor with one value a point: "
            f"for shape {tuple(points.shape)} it returned {describe(result)}{way_out}"
        )
    return result.reshape(-1).to(points.dtype)


def describe(result: object) -> str:
    return f"shape {tuple(result.shape)}" if isinstance(result, Tensor) else str(type(result))
