"""A Gaussian kernel density on a bounded number of centres."""

from dataclasses import dataclass

import numpy as np

from energymap.context import Context
from energymap.energies.base import Cloud
from energymap.energies.kernels import KernelSum
from energymap.errors import require_count, require_positive
from energymap.neighbours.sampling import (
    RESOLVED,
    bandwidth_covering,
    cell_means,
    far_out,
    radii,
    sample,
    spread_out,
)
from energymap.neighbours.search import Index
from energymap.records import Record

_POINTS_PER_CENTRE = 32  # more would cost time and barely steady the weights
_WIDTHS = 0.3, 1.5  # the range of a kernel's width, in bandwidths
_COVERED = 8  # neighbours under a kernel: the fewest at which a sampled surface has no holes


@dataclass(eq=False)
class KernelDensity(Record):
    """By default each kernel's width follows the spacing of the points around it.

    Kernels keep their height as they widen, so sparse data is as low in energy as dense data,
    and a gap is not. A given `bandwidth` makes it the textbook estimate, with one width.
    """

    bandwidth: float | None = None  # in the points' units
    centres: int = 1024  # at most, which bounds the cost of an evaluation

    def __post_init__(self) -> None:
        if self.bandwidth is not None:
            require_positive("model.bandwidth", self.bandwidth)
        require_count("model.centres", self.centres, 2)

    def fit(self, cloud: Cloud, seed: int, context: Context) -> KernelSum:
        points = sample(cloud.points, _POINTS_PER_CENTRE * self.centres, seed)
        centres, counts = points, np.ones(len(points))
        if len(points) > self.centres:  # evenly spread cells are equally small, so none blurs a gap
            pool = sample(points, 4 * self.centres, seed)
            centres, counts = cell_means(points, pool[spread_out(pool, self.centres)])
        log_weights = np.log(counts / len(points))
        if self.bandwidth is not None:
            return KernelSum(centres, log_weights, self.bandwidth)
        resolved = sample(points, min(RESOLVED, 2 * self.centres), seed)
        index = Index(resolved)
        radius = radii(index, resolved)
        kept = ~far_out(radii(index, centres), radius)  # a far outlier is no island of data
        centres, log_weights = centres[kept], log_weights[kept]
        # The median over a wide ring, so that a stray point gets its neighbours' width.
        widths = np.median(radius[index.search(centres, 30)], axis=1) / np.median(radius)
        bandwidth = bandwidth_covering(resolved, _COVERED)
        return KernelSum(centres, log_weights, bandwidth, widths.clip(*_WIDTHS))
