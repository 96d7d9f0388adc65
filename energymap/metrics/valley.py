"""The metric for paths: lowest along the middle of the data."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from torch import Tensor

from energymap.context import Context
from energymap.errors import require_positive
from energymap.metrics.forms import EnergyMetric, Form, Function, energies
from energymap.neighbours.sampling import sample


@dataclass(eq=False)
class ValleyMetric(EnergyMetric):
    prices_edges: ClassVar[bool] = False  # the map's distances stay plain lengths

    level: float
    power: float

    def __call__(self, points: Tensor) -> Tensor:
        return (self.power * (self.energy(points) - self.level)).clamp(-60, 60).exp()


@dataclass(eq=False)
class Valley(Form):
    measure: str = "euclidean"
    power: float = 6.0

    def __post_init__(self) -> None:
        super().__post_init__()
        require_positive("metric.power", self.power)

    def calibrate(
        self, energy: Function, points: np.ndarray, seed: int, context: Context
    ) -> ValleyMetric:
        level = np.median(energies(energy, sample(points, 256, seed), context))
        return ValleyMetric(energy, float(level), self.power)
