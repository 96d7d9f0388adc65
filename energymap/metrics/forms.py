"""Conformal metrics made from an energy: what they share, and the published forms."""

from collections.abc import Callable
from dataclasses import dataclass
from math import exp, log
from typing import ClassVar, Protocol

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import softplus

from energymap.context import Context
from energymap.energies.calls import values
from energymap.errors import InputError, require_choice, require_positive
from energymap.neighbours.sampling import sample
from energymap.records import Record

Function = Callable[[Tensor], Tensor]

PROBES = 2048  # points, and as many midpoints, that a calibration looks at
_FLOOR = 0.1
_STEEPEST = 60.0  # log g; keeps float32 finite far from the data


@dataclass(eq=False)
class EnergyMetric(Record):
    """A calibrated metric: maps points (n, D) to g (n,)."""

    # Whether the graph weighs its edges by this metric, or leaves it to the paths.
    prices_edges: ClassVar[bool] = True

    energy: Function

    def __call__(self, points: Tensor) -> Tensor:
        raise NotImplementedError


class MetricForm(Protocol):
    """An option of the `metric` group."""

    measure: str

    def calibrate(
        self, energy: Function, points: np.ndarray, seed: int, context: Context
    ) -> EnergyMetric: ...


@dataclass(eq=False)
class Form(Record):
    # The length of a geodesic that the map keeps. With euclidean, the metric only chooses the
    # way.
    measure: str = "riemannian"

    def __post_init__(self) -> None:
        require_choice("metric.measure", self.measure, ("riemannian", "euclidean"))


@dataclass(eq=False)
class ConstantMetric(EnergyMetric):
    def __call__(self, points: Tensor) -> Tensor:
        return points.new_ones(len(points))


@dataclass(eq=False)
class Constant(Form):
    """g = 1. Without refinement, this is Isomap."""

    def calibrate(
        self, energy: Function, points: np.ndarray, seed: int, context: Context
    ) -> ConstantMetric:
        return ConstantMetric(energy)


@dataclass(eq=False)
class DensityMetric(EnergyMetric):
    level: float
    power: float

    def __call__(self, points: Tensor) -> Tensor:
        return (self.power * (self.energy(points) - self.level)).clamp(-_STEEPEST, _STEEPEST).exp()


@dataclass(eq=False)
class Density(Form):
    """g = 1 / p^power with p = exp(-E), scaled to 1 at the data's mean energy."""

    power: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        require_positive("metric.power", self.power)

    def calibrate(
        self, energy: Function, points: np.ndarray, seed: int, context: Context
    ) -> DensityMetric:
        level = energies(energy, sample(points, PROBES, seed), context).mean()
        return DensityMetric(energy, float(level), self.power)


@dataclass(eq=False)
class AffineMetric(EnergyMetric):
    alpha: float
    beta: float

    def __call__(self, points: Tensor) -> Tensor:
        return _FLOOR + softplus(self.alpha * self.energy(points) + self.beta - _FLOOR, beta=10)


@dataclass(eq=False)
class InverseMetric(EnergyMetric):
    level: float
    temperature: float
    beta: float

    def __call__(self, points: Tensor) -> Tensor:
        depth = ((self.level - self.energy(points)) / self.temperature).clamp(max=_STEEPEST / 2)
        return 1 / ((1 - self.beta) * torch.exp(depth) + self.beta)


@dataclass(eq=False)
class Contrasted(Form):
    contrast: float = 1000.0  # g off the data, against 1 on it

    def __post_init__(self) -> None:
        super().__post_init__()
        require_positive("metric.contrast", self.contrast)
        if self.contrast <= 1:
            raise InputError(f"metric.contrast must be above 1, not {self.contrast}")


@dataclass(eq=False)
class Affine(Contrasted):
    """g = alpha E + beta above a smooth floor (Bethune et al. 2025)."""

    def calibrate(
        self, energy: Function, points: np.ndarray, seed: int, context: Context
    ) -> AffineMetric:
        low, high = _levels(energy, points, seed, context)
        alpha = (self.contrast - 1) / (high - low)
        return AffineMetric(energy, alpha, 1 - alpha * low)


@dataclass(eq=False)
class Inverse(Contrasted):
    """g = 1 / (alpha exp(-E / temperature) + beta) (Bethune et al. 2025)."""

    def calibrate(
        self, energy: Function, points: np.ndarray, seed: int, context: Context
    ) -> InverseMetric:
        low, high = _levels(energy, points, seed, context)
        # A gap below log(contrast) would need a negative beta, and a learned energy's gap of
        # hundreds would make g a step. The temperature moves only such gaps into range.
        gap = float(np.clip(high - low, 1.1 * log(self.contrast), 3 * log(self.contrast)))
        beta = (1 / self.contrast - exp(-gap)) / (1 - exp(-gap))
        return InverseMetric(energy, low, (high - low) / gap, beta)


def energies(energy: Function, points: np.ndarray, context: Context) -> np.ndarray:
    found = values(energy, context.tensor(points)).double().cpu().numpy()
    if not np.isfinite(found).all():
        raise InputError("the energy is NaN or infinite on the data or between its points")
    return found


def midpoints(points: np.ndarray, seed: int) -> np.ndarray:
    """Of random pairs of different points."""
    rng = np.random.default_rng(seed)
    count = min(PROBES, 8 * len(points))
    first = rng.integers(len(points), size=count)
    second = (first + rng.integers(1, len(points), size=count)) % len(points)
    return (points[first] + points[second]) / 2


def on_and_between(
    energy: Function, points: np.ndarray, seed: int, context: Context
) -> tuple[np.ndarray, np.ndarray]:
    """The energies of a sample of the points, and of midpoints of random pairs."""
    on = energies(energy, sample(points, PROBES, seed), context)
    return on, energies(energy, midpoints(points, seed), context)


def _levels(
    energy: Function, points: np.ndarray, seed: int, context: Context
) -> tuple[float, float]:
    """The mean energy of the data, and of those midpoints that did not land on data."""
    on, between = on_and_between(energy, points, seed, context)
    off = between[between > max(np.quantile(on, 0.9), on.mean())]
    if len(off) < 0.05 * len(between):  # a tenth of the data itself lies that high
        raise InputError(
            "the energy is no higher between the points than on them, so this metric cannot be "
            "calibrated. The barrier metric needs no such gap."
        )
    return float(on.mean()), float(off.mean())
