"""A trained network as an energy."""

from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
import torch
from torch import Tensor, nn

from energymap.energies.distance_penalty import Fence
from energymap.records import Record


class NetworkBuilder(Protocol):
    """A record that builds a module from standardised points (n, D) to energies (n,)."""

    def build(self) -> nn.Module: ...


@dataclass(eq=False)
class NetworkEnergy(Record):
    """E(x) = network(z) + fence(z) at z = (x - centre) / scale, with frozen weights."""

    architecture: NetworkBuilder
    weights: dict[str, np.ndarray]
    centre: np.ndarray  # (D,)
    scale: float
    fence: Fence | None = None
    samples: np.ndarray | None = None  # (m, D): where descent on the energy leads from noise
    scores: dict[str, float] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._copies: dict[tuple[torch.device, torch.dtype], tuple[nn.Module, Tensor]] = {}

    def __call__(self, points: Tensor) -> Tensor:
        # Half precision cannot resolve an energy's rise beside its level.
        key = (points.device, torch.promote_types(points.dtype, torch.float32))
        if key not in self._copies:
            self._copies[key] = self._copy_to(*key)
        network, centre = self._copies[key]
        z = (points - centre) / self.scale
        return (network(z) + (self.fence(z) if self.fence else 0)).to(points.dtype)

    @torch.inference_mode(False)  # or a later call could not differentiate through the weights
    def _copy_to(self, device: torch.device, dtype: torch.dtype) -> tuple[nn.Module, Tensor]:
        with torch.random.fork_rng(devices=[]):
            network = self.architecture.build()
        network.load_state_dict({name: torch.tensor(w) for name, w in self.weights.items()})
        centre = torch.tensor(self.centre, device=device, dtype=dtype)
        return network.to(device, dtype).requires_grad_(False).eval(), centre
