"""The default energy: how far a point is from the middle of its nearest rows.

Each row x_i is averaged with its k nearest, which gives a centre c_i with less noise, and a
width h_i from that neighbourhood's size. Then

    E(x) = -log sum_i w_i exp(-|x - c_i|^2 / (2 h_i^2)),

with weights w_i that cancel the density. E is smooth, near 0 all along the data, and about
y^2 / (2 h^2) at a distance y from it.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from energymap.context import Context
from energymap.energies.base import Cloud
from energymap.energies.kernels import KernelSum
from energymap.errors import require_count, require_positive
from energymap.neighbours.sampling import sample
from energymap.neighbours.search import Index, spans
from energymap.records import Record

_COUNTS = 4, 6, 8, 12, 16, 24, 32, 48  # of neighbours, tried in turn
_DENSE = 12  # about the neighbours that a graph links
_PROBES = 256
_FEWEST_CENTRES = 256
_ERROR_ALLOWED = 1.25  # times the least; the widest such neighbourhood gives the smoothest energy
_INVISIBLE = 0.02  # of the data's radius
_DIMENSION_RISE = 1.25
_WIDTH = 0.4  # of the distance between neighbouring centres
_NOISE = 0.1  # of the squared noise, added to h^2, so that a noisy row has an energy of at most 5


@dataclass(eq=False)
class NearestNeighbours(Record):
    bandwidth: float | None = None  # h, in the points' units; None follows the local spacing
    neighbours: int | None = None  # k; None is chosen from the data
    centres: int = 8192  # rows at most, which bounds the cost of an evaluation

    def __post_init__(self) -> None:
        if self.bandwidth is not None:
            require_positive("model.bandwidth", self.bandwidth)
        if self.neighbours is not None:
            require_count("model.neighbours", self.neighbours, 2)
        require_count("model.centres", self.centres, 2)

    def fit(self, cloud: Cloud, seed: int, context: Context) -> "NeighbourEnergy":
        points = sample(cloud.points, self.centres, seed)
        return NeighbourEnergy(points, self.neighbours, self.bandwidth)


@dataclass(eq=False)
class NeighbourEnergy(Record):
    """The kernels are built on first use, so a fit that asks for no path pays nothing."""

    points: np.ndarray
    neighbours: int | None
    bandwidth: float | None

    def __call__(self, points: Tensor) -> Tensor:
        return self._kernels(points)

    @property
    def is_dense(self) -> bool:
        """Whether the rows lie so close that the data is flat as far as a graph's edges reach."""
        return self._scale.is_dense

    @cached_property
    def is_clean(self) -> bool:
        """Whether the typical row lies within one width of the floor."""
        return bool(self(torch.as_tensor(_probes(self.points))).median() < 0.5)

    @property
    def width(self) -> float:
        """The median of h."""
        return self._kernels.bandwidth

    @cached_property
    def _scale(self) -> "_Scale":
        return _choose_scale(self.points, self.neighbours)

    @cached_property
    def _kernels(self) -> KernelSum:
        points, near, k, _ = self._scale
        smoother = _smoother(near, k)
        centres = smoother @ points
        widths = np.full(len(centres), self.bandwidth)
        if self.bandwidth is None:
            spacing = spans(centres, centres, near[:, 1:k]).max(axis=1)
            noise = np.square(points - centres).sum(axis=1)
            squares = (_WIDTH * spacing) ** 2 + _NOISE * noise
            # The median over the neighbourhood gives a stray row the width of the data near it.
            widths = np.sqrt(np.median(squares[near[:, : max(k, 5)]], axis=1))
        # Averaging pulls the centres inside a bend, and the kernels pull the floor as far again.
        centres += 2 * smoother @ (centres - smoother @ centres)
        unit = float(np.median(widths))
        unweighted = KernelSum(centres, np.zeros(len(centres)), unit, widths / unit)
        log_weights = unweighted(torch.as_tensor(centres)).numpy()
        return KernelSum(centres, log_weights, unit, widths / unit)


class _Scale(NamedTuple):
    points: np.ndarray
    near: np.ndarray  # (n, at least k): each point, then its nearest
    k: int
    is_dense: bool


def _choose_scale(points: np.ndarray, k: int | None, thinned: bool = False) -> _Scale:
    index = Index(points)
    near = index.search(points, max(_COUNTS[-1], k or 0))
    harmless = _harmless_count(index, near)
    if k is None and harmless == _COUNTS[-1] and len(points) > 2 * _FEWEST_CENTRES:
        return _choose_scale(points[::2], None, True)  # wider neighbourhoods, at less cost
    k = min(k or max(harmless, neighbour_count(index)), len(points))
    return _Scale(points, near, k, thinned or harmless >= _DENSE)


def neighbour_count(index: Index) -> int:
    """How many neighbours may be averaged before their mean no longer predicts a row.

    It is 2 on a sparse clean curve, and grows with the noise in many dimensions.
    """
    probes = _probes(index.points)
    near = index.search(probes, _COUNTS[-1] + 1)[:, 1:]
    means = (
        index.points[near].cumsum(axis=1, dtype=float) / np.arange(1, near.shape[1] + 1)[:, None]
    )
    errors = np.median(np.square(means - probes[:, None]).sum(axis=2), axis=0)
    good = errors <= _ERROR_ALLOWED * np.minimum.accumulate(errors)
    return max(int(good.cumprod().sum()), 2)


def _harmless_count(index: Index, near: np.ndarray) -> int:
    """The most neighbours whose average neither bends the data visibly nor joins its folds.

    Noise in few dimensions needs more than `neighbour_count`, because there a row has close
    neighbours however far out it lies.
    """
    points, probes = index.points, _probes(index.points)
    radii = spans(points, probes, index.search(probes, 2 * _COUNTS[-1] + 1))
    size = np.median(np.linalg.norm(probes - probes.mean(axis=0), axis=1))
    harmless, lowest_dimension = 2, np.inf
    for k in (k for k in _COUNTS if 4 * k <= len(points)):
        # The local dimension rises when twice as many neighbours reach the next fold.
        dimension = np.log(2) / (np.log(radii[:, 2 * k] / radii[:, k]).mean() + 1e-9)
        lowest_dimension = min(lowest_dimension, dimension)
        # A second average has little noise left to remove, so its shift is the bias.
        smoother = _smoother(near, k)
        centres = smoother @ points
        bias = np.median(np.linalg.norm(centres - smoother @ centres, axis=1))
        if dimension > _DIMENSION_RISE * lowest_dimension or bias > _INVISIBLE * size:
            break
        harmless = k
    return harmless


def _probes(points: np.ndarray) -> np.ndarray:
    return points[:: len(points) // _PROBES + 1]


def _smoother(near: np.ndarray, k: int) -> csr_array:
    """Weights that fall linearly by rank, to 0 at the k-th point. At k = 2 a row stands alone."""
    weights = np.arange(k - 1, 0, -1) / (k * (k - 1) / 2)
    return averaging_matrix(weights, near[:, : k - 1], len(near))


def averaging_matrix(weights: np.ndarray, near: np.ndarray, n: int) -> csr_array:
    """(m, n), with `weights` (m, k) or (k,) in the columns `near` (m, k)."""
    m, k = near.shape
    entries = np.broadcast_to(weights, near.shape).ravel()
    return csr_array((entries, near.ravel(), k * np.arange(m + 1)), shape=(m, n))
