"""The paper's energy for the spiral: equal Gaussians spaced evenly along the known curve."""

from dataclasses import dataclass

import numpy as np
import torch

from energymap.context import Context
from energymap.energies.base import Cloud
from energymap.energies.kernels import KernelSum
from energymap.errors import InputError, require_count, require_positive
from energymap.neighbours.polylines import resample
from energymap.records import Record


@dataclass(eq=False)
class Mixture(Record):
    components: int = 200
    variance: float = 0.5  # in the curve's own units, before the data was normalised

    def __post_init__(self) -> None:
        require_count("model.components", self.components, 2)
        require_positive("model.variance", self.variance)

    def fit(self, cloud: Cloud, seed: int, context: Context) -> KernelSum:
        if cloud.curve is None:
            raise InputError(
                "the mixture lies along a known curve, and only dataset=spiral has one. "
                "The kernel density (kde) fits any points."
            )
        means = resample(torch.tensor(cloud.curve)[None], self.components)[0].numpy()
        variance = self.variance * cloud.unit**2
        log_weight = -np.log(self.components) - means.shape[1] / 2 * np.log(2 * np.pi * variance)
        return KernelSum(means, np.full(self.components, log_weight), variance**0.5)
