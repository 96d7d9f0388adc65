"""The default metric: flat on the data, and steep off it."""

from dataclasses import dataclass

import numpy as np
from torch import Tensor

from energymap.context import Context
from energymap.geometry.kernels import KernelSum, neighbour_spacing, sample
from energymap.geometry.metric import (
    PROBES,
    Contrasted,
    EnergyMetric,
    Function,
    energies,
    midpoints,
)
from energymap.records import Record

_TREND_CENTRES = 256


@dataclass(eq=False)
class Trend(Record):
    """The energy's level on the nearby data: a kernel regression, as a ratio of two sums."""

    weighted: KernelSum
    plain: KernelSum
    lowest: float

    def __call__(self, points: Tensor) -> Tensor:
        return (self.plain(points) - self.weighted(points)).exp() + self.lowest


@dataclass(eq=False)
class BarrierMetric(EnergyMetric):
    trend: Trend
    foot: float
    width: float
    contrast: float

    def __call__(self, points: Tensor) -> Tensor:
        excess = (self.energy(points) - self.trend(points) - self.foot) / self.width
        return 1 + (self.contrast - 1) * excess.relu().square()


@dataclass(eq=False)
class Barrier(Contrasted):
    measure: str = "euclidean"

    def calibrate(
        self, energy: Function, points: np.ndarray, seed: int, context: Context
    ) -> BarrierMetric:
        probes, between = sample(points, PROBES, seed), midpoints(points, seed)
        on = energies(energy, probes, context)
        rows = sample(np.arange(len(probes)), _TREND_CENTRES, seed)
        centres, lowest = probes[rows], on.min() - (on.std() or 1)
        bandwidth = 0.5 * neighbour_spacing(centres, 10)
        trend = Trend(
            KernelSum(centres, np.log(on[rows] - lowest), bandwidth),
            KernelSum(centres, np.zeros(len(rows)), bandwidth),
            float(lowest),
        )
        on = on - energies(trend, probes, context)
        off = energies(energy, between, context) - energies(trend, between, context)
        foot = float(np.quantile(on, 0.9))
        width = max(np.quantile(off, 0.75) - foot, 4 * on.std()) or 1.0
        return BarrierMetric(energy, trend, foot, float(width), self.contrast)
