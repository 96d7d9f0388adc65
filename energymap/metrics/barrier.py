"""The metric for a given energy: flat on the data, and steep off it.

An energy's level drifts along the data, with its density or with a network's whims, and a
metric that followed the drift would bend the map. So the barrier looks only at the excess

    u(x) = (E(x) - level of E on the data near x) / (the spread of that on the data),

and sqrt(g) = 1 + exp(steepness (u - foot)), up to a ceiling.
"""

from dataclasses import dataclass
from math import log

import numpy as np
import torch
from scipy.spatial.distance import cdist
from torch import Tensor

from energymap.context import Context
from energymap.energies.kernels import KernelSum
from energymap.errors import require_positive
from energymap.metrics.forms import PROBES, EnergyMetric, Form, Function, energies, midpoints
from energymap.neighbours.sampling import bandwidth_covering, far_out, radii, sample
from energymap.neighbours.search import Index
from energymap.records import Record

_TREND_CENTRES = 256
_TREND_SHARE = 0.05  # of the data, that the level at a point is averaged over
_CEILING = 1e4  # on sqrt(g), approached smoothly
_DENSITY_SPREAD = 0.25  # -log p has a unit of its own: the noise of a density from 16 points
_NEAR = 5
_GAP_IN_SPREADS = 150  # on a regular grid the data has no spread, so the gap to midpoints gives one


@dataclass(eq=False)
class Trend(Record):
    """The energy's level on the nearby data: a kernel regression, as a ratio of two sums."""

    weighted: KernelSum
    plain: KernelSum
    lowest: float
    unit: float

    def __call__(self, points: Tensor) -> Tensor:
        # Far away both logs are huge, and their rounding must not pass for a level.
        most = float(np.max(self.weighted.log_weights - self.plain.log_weights))
        ratio = (self.plain(points) - self.weighted(points)).clamp(max=most).exp()
        return self.lowest + self.unit * ratio


@dataclass(eq=False)
class BarrierMetric(EnergyMetric):
    trend: Trend
    typical: float  # the median of E - trend on the data
    spread: float
    foot: float
    steepness: float

    def __call__(self, points: Tensor) -> Tensor:
        rise = self.steepness * (self.excess(points) - self.foot)
        return (1 + _CEILING * torch.sigmoid(rise - log(_CEILING))).square()

    def excess(self, points: Tensor) -> Tensor:
        return (self.energy(points) - self.trend(points) - self.typical) / self.spread


@dataclass(eq=False)
class Barrier(Form):
    measure: str = "euclidean"
    foot: float = 6.0  # the excess at which a step costs double, in spreads
    steepness: float = 1.3  # the log of the factor by which each further spread multiplies that

    def __post_init__(self) -> None:
        super().__post_init__()
        require_positive("metric.foot", self.foot)
        require_positive("metric.steepness", self.steepness)

    def calibrate(
        self, energy: Function, points: np.ndarray, seed: int, context: Context
    ) -> BarrierMetric:
        probes = _footholds(points, seed)
        on = energies(energy, probes, context)
        trend = _fit_trend(probes, on, seed)
        on = on - energies(trend, probes, context)
        typical = float(np.median(on))
        if isinstance(energy, KernelSum):
            spread = max(_DENSITY_SPREAD, 2 * _spread(on) / 3)
        else:
            between = midpoints(points, seed)
            off = energies(energy, between, context) - energies(trend, between, context)
            gap = np.quantile(off, 0.75) - typical
            spread = max(_spread(on), gap / _GAP_IN_SPREADS, 1e-3 * trend.unit)
        return BarrierMetric(energy, trend, typical, float(spread), self.foot, self.steepness)


def _footholds(points: np.ndarray, seed: int) -> np.ndarray:
    """Midpoints of near neighbours: where a path must be free to pass.

    In many dimensions an energy has a pit at each point that it was fitted to, so the points
    themselves would set the level too low.
    """
    pool = sample(points, 4 * PROBES, seed)
    probes = sample(pool, PROBES, seed)
    index = Index(pool)
    probes = probes[~far_out(radii(index, probes))]
    near = index.search(probes, _NEAR + 1)[:, 1:]
    steps = pool[near[range(len(near)), np.arange(len(near)) % near.shape[1]]] - probes
    # Short of the exact middle, so that two points that choose each other give two places.
    return probes + 0.45 * steps


def _fit_trend(probes: np.ndarray, levels: np.ndarray, seed: int) -> Trend:
    centres = sample(probes, _TREND_CENTRES, seed)
    squares = cdist(probes, centres, "sqeuclidean")
    bandwidth = bandwidth_covering(centres, max(_TREND_SHARE * len(centres), 8))
    cell = squares.argmin(axis=1)
    kernels = np.exp((squares.min(axis=1, keepdims=True) - squares) / (2 * bandwidth**2))
    trust = np.ones(len(probes))
    for _ in range(2):
        # Strays in a gap have high energies, and would make that level pass for the data's.
        weights = np.bincount(cell, trust, len(centres)) + 1e-12
        means = (np.bincount(cell, trust * levels, len(centres)) + 1e-12 * levels.mean()) / weights
        rest = levels - kernels @ (weights * means) / (kernels @ weights)
        trust = np.exp(-(rest / (3 * _spread(rest) or 1)).clip(0, 20))
    unit = _spread(levels) or float(levels.std()) or 1.0
    lowest = float(means.min() - unit)
    weighted = KernelSum(centres, np.log(weights * (means - lowest) / unit), bandwidth)
    return Trend(weighted, KernelSum(centres, np.log(weights), bandwidth), lowest, unit)


def _spread(values: np.ndarray) -> float:
    """A standard deviation that outliers do not move."""
    return float(np.subtract(*np.quantile(values, [0.84, 0.16])) / 2)
