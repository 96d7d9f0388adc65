"""A user's own torch function or module as the energy."""

import copy
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from energymap.context import Context
from energymap.energies.base import Cloud
from energymap.energies.calls import call, working_dtype


@dataclass(eq=False)
class OwnEnergy:
    """Not a record: code cannot be stored, so a saved map asks for it again."""

    function: Callable[[Tensor], Tensor]
    dtype: torch.dtype = torch.float64

    def fit(self, cloud: Cloud, seed: int, context: Context) -> "OwnEnergy":
        function = self.function
        if isinstance(function, nn.Module):
            # A copy, so that dropout and batch statistics are off here and untouched there.
            function = copy.deepcopy(function).eval().requires_grad_(False).to(context.device)
        return OwnEnergy(function, working_dtype(function, context.tensor(cloud.points[:2])))

    def __call__(self, points: Tensor) -> Tensor:
        if isinstance(self.function, nn.Module):
            self.function.to(points.device)
        return call(self.function, points.to(self.dtype)).to(points.dtype)
