"""A Gaussian kernel density on a bounded number of centres."""

from dataclasses import dataclass

import numpy as np

from energymap.context import Context
from energymap.energies.base import Cloud
from energymap.errors import require_count, require_positive
from energymap.geometry.kernels import KernelSum, neighbour_spacing, sample
from energymap.records import Record


@dataclass(eq=False)
class KernelDensity(Record):
    bandwidth: float | None = None  # in the points' units; None takes it from their spacing
    centres: int = 2048  # at most, which bounds the cost of an evaluation

    def __post_init__(self) -> None:
        if self.bandwidth is not None:
            require_positive("model.bandwidth", self.bandwidth)
        require_count("model.centres", self.centres, 2)

    def fit(self, cloud: Cloud, seed: int, context: Context) -> KernelSum:
        centres = sample(cloud.points, self.centres, seed)
        bandwidth = self.bandwidth or 0.5 * neighbour_spacing(centres, 10)
        return KernelSum(centres, np.full(len(centres), -np.log(len(centres))), bandwidth)
