"""A metric for energies that were trained to be level on the data.

    g = 1 + (softplus(u) / width)^2,  u = (E - the energy of 90% of the data) / its spread there.

With no drift to subtract, the wall can start right beside the data.
"""

from dataclasses import dataclass

import numpy as np
from torch import Tensor
from torch.nn.functional import softplus

from energymap.context import Context
from energymap.errors import require_positive
from energymap.metrics.forms import EnergyMetric, Form, Function, on_and_between

# The rise to far midpoints, in spreads, at most. The level between neighbours is rougher than on
# the points that an energy was fitted to, and a wall must not magnify that.
_HIGHEST = 300


@dataclass(eq=False)
class WallMetric(EnergyMetric):
    foot: float
    spread: float
    width: float

    def __call__(self, points: Tensor) -> Tensor:
        rise = softplus((self.energy(points) - self.foot) / self.spread, beta=2)
        return 1 + (rise / self.width).square()


@dataclass(eq=False)
class Wall(Form):
    width: float = 4.0  # the rise that doubles g, in spreads

    def __post_init__(self) -> None:
        super().__post_init__()
        require_positive("metric.width", self.width)

    def calibrate(
        self, energy: Function, points: np.ndarray, seed: int, context: Context
    ) -> WallMetric:
        on, off = on_and_between(energy, points, seed, context)
        low, high, foot = np.quantile(on, [0.16, 0.84, 0.9])
        spread = max((high - low) / 2, (np.quantile(off, 0.75) - foot) / _HIGHEST) or 1.0
        return WallMetric(energy, float(foot), float(spread), self.width)
