"""A Gaussian kernel density on a bounded number of centres."""

from dataclasses import dataclass

import numpy as np

from energymap.context import Context
from energymap.energies.base import Cloud
from energymap.errors import require_count, require_positive
from energymap.geometry.kernels import KernelSum, cell_means, neighbour_spacing, sample
from energymap.records import Record

_POINTS_PER_CENTRE = 32  # more would cost time and barely steady the weights
_RESOLVED = 2  # points a centre can stand for before the bandwidth stops shrinking with n


@dataclass(eq=False)
class KernelDensity(Record):
    """The bandwidth is half the median distance to the tenth neighbour.

    That is the narrowest kernel under which a sampled surface has no holes.
    """

    bandwidth: float | None = None  # in the points' units
    centres: int = 1024  # at most, which bounds the cost of an evaluation

    def __post_init__(self) -> None:
        if self.bandwidth is not None:
            require_positive("model.bandwidth", self.bandwidth)
        require_count("model.centres", self.centres, 2)

    def fit(self, cloud: Cloud, seed: int, context: Context) -> KernelSum:
        points = sample(cloud.points, _POINTS_PER_CENTRE * self.centres, seed)
        centres, counts = cell_means(points, self.centres, seed)
        resolved = sample(points, _RESOLVED * self.centres, seed)
        bandwidth = self.bandwidth or neighbour_spacing(resolved, 10) / 2
        return KernelSum(centres, np.log(counts / len(points)), bandwidth)
