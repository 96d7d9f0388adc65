"""The default energy: how far a point is from the middle of its nearest rows.

Each row x_i is averaged with its k nearest, which gives a centre c_i with less noise, and a
width h_i from that neighbourhood's size. Then

    E(x) = -log sum_i w_i exp(-|x - c_i|^2 / (2 h_i^2)),

with weights w_i that cancel the density. E is smooth, near 0 all along the data, and about
y^2 / (2 h^2) at a distance y from it.
"""

from dataclasses import dataclass
from functools import cached_property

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

_MOST_NEIGHBOURS = 48
_PROBES = 256
_ERROR_ALLOWED = 1.25  # times the least; the widest such neighbourhood gives the smoothest energy
_NEGLIGIBLE = 0.02  # of the data's radius: an error that no path would show
_WIDTH = 0.4  # of the distance between neighbouring centres
_NOISE = 0.1  # of the squared noise, added to h^2, so that a noisy row has an energy of at most 5


@dataclass(eq=False)
class NearestNeighbours(Record):
    bandwidth: float | None = None  # h, in the points' units; None follows the local spacing
    neighbours: int | None = None  # k; None is chosen by cross-validation, from 2 to 48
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

    @cached_property
    def _kernels(self) -> KernelSum:
        index = Index(self.points)
        k = min(self.neighbours or neighbour_count(index), len(self.points))
        near = index.search(self.points, max(k, 5))  # each row first, then its nearest
        by_rank = np.arange(k - 1, 0, -1) / (k * (k - 1) / 2)  # at k = 2, the row alone
        centres = averaging_matrix(by_rank, near[:, : k - 1], len(near)) @ self.points
        widths = np.full(len(centres), self.bandwidth)
        if self.bandwidth is None:
            spacing = spans(centres, centres, near[:, 1:k]).max(axis=1)
            noise = np.square(self.points - centres).sum(axis=1)
            # The median over the neighbourhood gives a stray row the width of the data near it.
            widths = np.sqrt(np.median(((_WIDTH * spacing) ** 2 + _NOISE * noise)[near], axis=1))
        unit = float(np.median(widths))
        unweighted = KernelSum(centres, np.zeros(len(centres)), unit, widths / unit)
        log_weights = unweighted(torch.as_tensor(centres)).numpy()
        return KernelSum(centres, log_weights, unit, widths / unit)


def neighbour_count(index: Index) -> int:
    """How many neighbours may be averaged before their mean no longer predicts a row.

    It is 2 on a sparse clean curve, and grows with the noise and with the density of the rows.
    """
    points = index.points
    probes = points[:: len(points) // _PROBES + 1].astype(np.float64)
    near = index.search(probes, _MOST_NEIGHBOURS + 1)[:, 1:]
    total, errors = np.zeros_like(probes), []
    for count, column in enumerate(near.T, 1):
        total += points[column]
        errors.append(np.median(np.square(total / count - probes).sum(axis=1)))
    radius_squared = np.median(np.square(probes - probes.mean(axis=0)).sum(axis=1))
    allowed = _ERROR_ALLOWED * min(errors) + _NEGLIGIBLE**2 * radius_squared
    return max(int(np.flatnonzero(np.array(errors) <= allowed)[-1]) + 1, 2)


def averaging_matrix(weights: np.ndarray, near: np.ndarray, n: int) -> csr_array:
    """(m, n), with `weights` (m, k) or (k,) in the columns `near` (m, k)."""
    m, k = near.shape
    entries = np.broadcast_to(weights, near.shape).ravel()
    return csr_array((entries, near.ravel(), k * np.arange(m + 1)), shape=(m, n))
