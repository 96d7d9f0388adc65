"""A user's own torch function or module as the energy, or as the score that gives one."""

import copy
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from energymap.context import Context
from energymap.energies.base import Cloud
from energymap.energies.calls import call, describe, working_dtype
from energymap.errors import InputError


class Score(nn.Module):
    """E(x) = |s(x)|^2 / 2, for a score s = grad log p from points (n, D) to (n, D).

    Beside data with Gaussian noise, s is proportional to the way back to the data, so this is
    -log p up to a scale, less its drift along the data. The metrics calibrate the scale, and the
    sign does not matter, so a network that predicts the noise is a score too. A `denoiser`
    returns the clean point d(x), and then s is d(x) - x (Tweedie's formula).
    """

    def __init__(self, function: Callable[[Tensor], Tensor], denoiser: bool = False) -> None:
        super().__init__()
        self.function, self.denoiser = function, denoiser

    def forward(self, points: Tensor) -> Tensor:
        result = self.function(points)
        if not isinstance(result, Tensor) or result.shape != points.shape:
            raise InputError(
                f"a score must be a torch tensor of the points' shape {tuple(points.shape)}, not "
                f"{describe(result)}. One value a point is an energy: use model.output=energy, "
                "or leave out Score(...) in Python."
            )
        return (result - points if self.denoiser else result).square().sum(1) / 2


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
