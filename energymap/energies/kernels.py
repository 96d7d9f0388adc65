"""Sums of Gaussian kernels: the cost of every mixture and kernel density."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor

from energymap.records import Record

_SINGLE_REACH = 100.0  # in bandwidths: further out, float32 products lose the nearest centre
_BLOCK = 2**18  # kernel values held at once: they stay in the processor's cache


@dataclass(eq=False)
class KernelSum(Record):
    """x -> -log sum_j exp(log_weights_j - |x - centres_j|^2 / (2 (bandwidth widths_j)^2))."""

    centres: np.ndarray  # (m, D)
    log_weights: np.ndarray  # (m,)
    bandwidth: float
    widths: np.ndarray | None = None  # (m,): each kernel's own, in bandwidths
    _tensors: dict[torch.device, tuple[Tensor, ...]] = field(
        default_factory=dict, init=False, repr=False
    )

    def __call__(self, points: Tensor) -> Tensor:
        origin, terms, offsets = self._on(points.device)
        scaled = ((points - origin) / self.bandwidth).to(terms.dtype)
        return _SoftMinimum.apply(scaled, terms, offsets).to(points.dtype)

    def _on(self, device: torch.device) -> tuple[Tensor, ...]:
        if device not in self._tensors:
            origin = np.median(self.centres, axis=0)
            centres = (self.centres - origin) / self.bandwidth
            squares = np.square(centres, dtype=np.float64).sum(axis=1)
            dtype = torch.float32 if squares.max() < _SINGLE_REACH**2 else torch.float64
            sharpness = np.ones(len(centres)) if self.widths is None else self.widths**-2.0
            terms = sharpness[:, None] * np.column_stack([centres, -np.ones(len(centres))])
            self._tensors[device] = (
                torch.tensor(origin, device=device),
                torch.tensor(terms, dtype=dtype, device=device),
                torch.tensor(
                    self.log_weights - sharpness * squares / 2, dtype=dtype, device=device
                ),
            )
        return self._tensors[device]


class _SoftMinimum(torch.autograd.Function):
    """The exponents are linear in (x, |x|^2 / 2), so one product gives them all.

    The gradient is a weighted mean of their `terms`, so no (n, m) array outlives a block.
    """

    @staticmethod
    def forward(ctx: Any, points: Tensor, terms: Tensor, offsets: Tensor) -> Tensor:
        logs, means = [], []
        lifted = torch.cat([points, points.square().sum(dim=1, keepdim=True) / 2], dim=1)
        for block in lifted.split(max(_BLOCK * (64 if points.is_cuda else 1) // len(terms), 1)):
            kernels = torch.addmm(offsets, block, terms.T)
            top = kernels.amax(dim=1, keepdim=True)
            # The floor keeps exp out of the denormal range, where it is many times slower.
            total = kernels.sub_(top).clamp_(min=-40).exp_().sum(dim=1, keepdim=True)
            logs.append((total.log() + top)[:, 0])
            if ctx.needs_input_grad[0]:
                means.append(kernels @ terms / total)
        if means:
            mean = torch.cat(means)
            ctx.save_for_backward(-(mean[:, -1:] * points + mean[:, :-1]))
        return -torch.cat(logs)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, outer: Tensor) -> tuple[Tensor, None, None]:
        return outer[:, None] * ctx.saved_tensors[0], None, None
