"""A penalty on the distance from the data, added to a network's energy (`model.fence`).

A network is trained only near its examples. Elsewhere it has spurious minima, which a geodesic
solver finds. The penalty removes those. The network still penalises what is near the data but
unlike it, such as the average of two neighbouring images.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import softplus

from energymap.energies.kernels import KernelSum
from energymap.neighbours.sampling import neighbour_spacing, sample
from energymap.records import Record

_CENTRES = 2048
_BANDWIDTH = 0.3  # of the distance to the tenth neighbour
_ROUNDS = 10


@dataclass(eq=False)
class Fence(Record):
    """About 0 among the data, and `steepness` times the squared distance far from them."""

    distance: KernelSum  # 0 as far from the centres as they are from each other
    steepness: float

    @classmethod
    def around(cls, points: np.ndarray, steepness: float, seed: int) -> "Fence":
        centres = sample(np.unique(points, axis=0), _CENTRES, seed)
        bandwidth = _BANDWIDTH * neighbour_spacing(centres, 10)
        scaled = torch.as_tensor((centres - centres.mean(0, dtype=np.float64)) / bandwidth)
        kernels = (-torch.cdist(scaled, scaled).square() / 2).fill_diagonal_(-torch.inf)
        # Sinkhorn's iteration gives each centre the same density from the others, so that the
        # penalty begins further off where the data are sparse.
        log_weights = scaled.new_zeros(len(centres))
        for _ in range(_ROUNDS):
            log_weights = (log_weights - (kernels + log_weights).logsumexp(1)) / 2
        return cls(KernelSum(centres, log_weights.numpy(), bandwidth), steepness)

    def __call__(self, points: Tensor) -> Tensor:
        height = 2 * self.steepness * self.distance.bandwidth**2
        return height * softplus(self.distance(points), beta=4)
