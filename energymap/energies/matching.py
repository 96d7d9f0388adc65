"""Equilibrium matching (Wang and Du, 2025), on points standardised to unit variance.

With x_gamma = gamma x + (1 - gamma) eps, the energy's gradient at x_gamma is fitted to
c(gamma) (eps - x), where c(gamma) = 4 min(1, (1 - gamma) / 0.2). It points away from the data,
so the data lie in the valleys.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from energymap.errors import require_weight
from energymap.records import Record

Network = Callable[[Tensor], Tensor]

STEEPNESS = 4.0
BOWL = 0.2  # the stretch of 1 - gamma over which the gradient falls to zero
CURVATURE = STEEPNESS / BOWL  # of the wanted energy beside the data
CHORD_JITTER = 0.1


@dataclass(eq=False)
class Objective(Record):
    """What the network is asked to learn. With both at 0 it is the published loss."""

    flatness: float = 100.0  # weight of the variance of E / D over the data
    chords: float = 0.5  # share of examples whose eps is another data point, not noise

    def __post_init__(self) -> None:
        require_weight("model.objective.flatness", self.flatness)
        require_weight("model.objective.chords", self.chords, below=1)

    def draw(self, data: Tensor, count: int, generator: torch.Generator) -> Tensor:
        """Examples (count, 3, D): x, x_gamma, and the gradient wanted at x_gamma."""
        like: dict[str, Any] = {"generator": generator, "device": data.device}
        x, other = data[torch.randint(len(data), (2, count), **like)]
        noise = torch.randn(x.shape, **like)
        chord, uniform = torch.rand((2, count, 1), **like)
        # Noise almost never lands between two data points, which is where a path takes its
        # short cuts. Past its middle a chord belongs to its other end.
        on_chord = chord < self.chords
        eps = torch.where(on_chord, other + CHORD_JITTER * noise, noise)
        away = uniform * torch.where(on_chord, 0.5, 1.0)  # 1 - gamma
        c = STEEPNESS * (away / BOWL).clamp(max=1)
        return torch.stack([x, x + away * (eps - x), c * (eps - x)], 1)

    def loss(self, network: Network, examples: Tensor) -> Tensor:
        x, x_gamma, target = examples.unbind(1)
        training = torch.is_grad_enabled()
        loss = (gradient(network, x_gamma, create_graph=training) - target).square().mean()
        if self.flatness and len(x) > 1:
            # Matching gradients leaves the level free to drift along the data, and a drift bends
            # the map. A quarter of the batch is enough to hold it.
            level = network(x[: max(2, len(x) // 4)]) / x.shape[1]
            loss = loss + self.flatness * level.var()
        return loss


@torch.enable_grad()
def gradient(network: Network, x: Tensor, create_graph: bool = False) -> Tensor:
    x = x.detach().requires_grad_()
    return torch.autograd.grad(network(x).sum(), x, create_graph=create_graph)[0]


@torch.no_grad()
def descend(network: Network, x: Tensor, level: Tensor, steps: int = 60) -> Tensor:
    """Gradient descent from noise to the data's `level`, below which nothing was trained.

    Each step is a quarter of the one that would jump to the bottom of the wanted bowl.
    """
    for _ in range(steps):
        above = network(x)[:, None] > level
        x = x - above * gradient(network, x) / (4 * CURVATURE)
    return x
