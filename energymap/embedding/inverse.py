"""From coordinates in a map back to points: low-energy blends of the data that map nearby."""

import numpy as np
import torch

from energymap.context import Context
from energymap.metrics.length import Metric, cost_and_slope
from energymap.neighbours.search import Index, spans

_NEIGHBOURS = 12
_STEPS = 20
_PLACEMENT = 32.0  # weight of the blend's squared miss in the map, against the log of the cost


def low_energy_blend(
    wanted: np.ndarray,
    coordinates: np.ndarray,
    points: np.ndarray,
    metric: Metric,
    context: Context,
) -> np.ndarray:
    """For each row of `wanted`, a convex blend of `points` that maps near it at a low cost.

    Points that share a place in the map may be far apart, as large and small sprites are, and
    their mean is then no data at all. Descending the metric leaves those that belong together.
    """
    near = Index(coordinates).search(wanted, _NEIGHBOURS)
    blocks = np.array_split(np.arange(len(wanted)), near.size * points.shape[1] // 2**22 + 1)
    blends = []
    for rows in blocks:
        reach = spans(coordinates, wanted[rows], near[rows]).max(axis=1).clip(min=1e-300)
        offsets = (coordinates[near[rows]] - wanted[rows, None]) / reach[:, None, None]
        parts = context.tensor(points[near[rows]])
        blends.append(_descend(context.tensor(offsets).to(parts), parts, metric).cpu().numpy())
    return np.concatenate(blends)


def _descend(offsets: torch.Tensor, parts: torch.Tensor, metric: Metric) -> torch.Tensor:
    """Mirror descent on the weights, each row with a step of its own."""
    logits = -4 * offsets.square().sum(dim=2)
    best = torch.full_like(logits[:, 0], torch.inf)
    kept, slope, rate = logits, torch.zeros_like(logits), torch.ones_like(best)
    for _ in range(_STEPS):
        weights = logits.softmax(dim=1)[:, None]
        miss = weights @ offsets
        cost, uphill = cost_and_slope(metric, (weights @ parts)[:, 0])
        loss = cost.log() + _PLACEMENT * miss.square().sum(dim=(1, 2))
        gradient = parts @ (uphill / cost[:, None])[..., None] + 2 * _PLACEMENT * offsets @ miss.mT
        better = loss < best
        best, rate = torch.where(better, loss, best), torch.where(better, 1.3 * rate, rate / 2)
        kept = torch.where(better[:, None], logits, kept)
        slope = torch.where(better[:, None], gradient[..., 0], slope)
        logits = kept - rate[:, None] * (slope - slope.mean(dim=1, keepdim=True))
    return (kept.softmax(dim=1)[:, None] @ parts)[:, 0]
