"""The default metric for paths: lowest along the middle of the data.

    g = 1 + (log(1 + softplus(E - floor)) / width)^2.

Distances need a metric that is flat on the data, but there a path cuts every corner. A valley
holds it to the middle. The logarithm keeps the cost of a noisy end, or of a gap that must be
crossed, from outweighing the rest of the path. So the graph chooses which way a path goes, and
the valley only shapes it.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from torch import Tensor
from torch.nn.functional import softplus

from energymap.context import Context
from energymap.energies.knn import NeighbourEnergy
from energymap.errors import require_positive
from energymap.metrics.forms import PROBES, EnergyMetric, Form, Function, energies
from energymap.neighbours.sampling import sample


@dataclass(eq=False)
class ValleyMetric(EnergyMetric):
    prices_edges: ClassVar[bool] = False  # the map's distances stay plain lengths

    floor: float
    width: float

    def __call__(self, points: Tensor) -> Tensor:
        rise = softplus(self.energy(points) - self.floor, beta=3)
        return 1 + (rise.log1p() / self.width).square()


@dataclass(eq=False)
class Valley(Form):
    """For energies in units of log density."""

    measure: str = "euclidean"
    width: float = 0.3  # more gives straighter paths, which cut more corners

    def __post_init__(self) -> None:
        super().__post_init__()
        require_positive("metric.width", self.width)

    def calibrate(
        self, energy: Function, points: np.ndarray, seed: int, context: Context
    ) -> ValleyMetric:
        if isinstance(energy, NeighbourEnergy):  # its floor is 0, and noisy rows lie above that
            return ValleyMetric(energy, 0.0, self.width)
        on_data = energies(energy, sample(points, PROBES, seed), context)
        return ValleyMetric(energy, float(np.median(on_data)), self.width)
