"""Sums of Gaussian kernels: the cost of every mixture and kernel density."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from scipy.sparse import coo_array
from torch import Tensor

from energymap.geometry.neighbours import Index, spans
from energymap.records import Record

_SINGLE_REACH = 100.0  # in bandwidths: further out, float32 products lose the nearest centre
_BLOCK = 2**18  # kernel values held at once: they stay in the processor's cache


@dataclass(eq=False)
class KernelSum(Record):
    """x -> -log sum_j exp(log_weights_j - |x - centres_j|^2 / (2 bandwidth^2))."""

    centres: np.ndarray  # (m, D)
    log_weights: np.ndarray  # (m,)
    bandwidth: float
    _tensors: dict[torch.device, tuple[Tensor, ...]] = field(
        default_factory=dict, init=False, repr=False
    )

    def __call__(self, points: Tensor) -> Tensor:
        origin, centres, offsets = self._on(points.device)
        scaled = ((points - origin) / self.bandwidth).to(centres.dtype)
        return _SoftMinimum.apply(scaled, centres, offsets).to(points.dtype)

    def _on(self, device: torch.device) -> tuple[Tensor, ...]:
        if device not in self._tensors:
            origin = np.median(self.centres, axis=0)
            centres = (self.centres - origin) / self.bandwidth
            squares = np.square(centres, dtype=np.float64).sum(axis=1)
            dtype = torch.float32 if squares.max() < _SINGLE_REACH**2 else torch.float64
            self._tensors[device] = (
                torch.tensor(origin, device=device),
                torch.tensor(centres, dtype=dtype, device=device),
                torch.tensor(self.log_weights - squares / 2, dtype=dtype, device=device),
            )
        return self._tensors[device]


class _SoftMinimum(torch.autograd.Function):
    """The gradient is x minus the weighted mean centre, so no (n, m) array outlives a block."""

    @staticmethod
    def forward(ctx: Any, points: Tensor, centres: Tensor, offsets: Tensor) -> Tensor:
        logs, means = [], []
        for block in points.split(max(_BLOCK * (64 if points.is_cuda else 1) // len(centres), 1)):
            kernels = torch.addmm(offsets, block, centres.T)
            top = kernels.amax(dim=1, keepdim=True)
            # The floor keeps exp out of the denormal range, where it is many times slower.
            total = kernels.sub_(top).clamp_(min=-40).exp_().sum(dim=1, keepdim=True)
            logs.append((total.log() + top)[:, 0])
            if ctx.needs_input_grad[0]:
                means.append(kernels @ centres / total)
        if means:
            ctx.save_for_backward(points - torch.cat(means))
        return points.square().sum(dim=1) / 2 - torch.cat(logs)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, outer: Tensor) -> tuple[Tensor, None, None]:
        return outer[:, None] * ctx.saved_tensors[0], None, None


def sample(points: np.ndarray, count: int, seed: int) -> np.ndarray:
    """At most `count` of the points, in their order."""
    chosen = np.random.default_rng(seed).choice(len(points), min(count, len(points)), replace=False)
    return points[np.sort(chosen)]


def neighbour_spacing(points: np.ndarray, k: int) -> float:
    """The median distance from a point to its k-th neighbour."""
    asked = points[:: len(points) // 512 + 1]
    return float(np.median(spans(points, asked, Index(points).search(asked, k + 1)[:, -1:])))


def cell_means(points: np.ndarray, count: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """At most `count` centres that stand for the points, and how many points each stands for.

    Cells are seeded far from each other, so that they are equally small and none blurs a gap.
    """
    if len(points) <= count:
        return points, np.ones(len(points))
    pool = sample(points, 4 * count, seed)
    pool = pool - pool.mean(axis=0, dtype=np.float64)
    squares = np.square(pool).sum(axis=1)
    gap, chosen = np.full(len(pool), np.inf), [0]
    while len(chosen) < count:
        np.minimum(gap, squares - 2 * pool @ pool[chosen[-1]] + squares[chosen[-1]], out=gap)
        chosen.append(farthest(gap))
    cell = Index(sample(points, 4 * count, seed)[chosen]).search(points, 1)[:, 0]
    members = coo_array((np.ones(len(points)), (cell, np.arange(len(points))))).tocsr()
    counts = members.sum(axis=1)
    return (members @ points)[counts > 0] / counts[counts > 0, None], counts[counts > 0]


def farthest(gaps: np.ndarray) -> int:
    """The first of the largest gaps, where a tie on a grid falls the same way in any unit."""
    return int(np.argmax(gaps >= gaps.max() * (1 - 1e-6)))
