"""The paper's spiral: r = theta, sampled evenly in arc length, with Gaussian noise."""

from dataclasses import dataclass

import numpy as np

from energymap.data.dataset import Dataset
from energymap.errors import require_count, require_positive
from energymap.records import Record


def arc_length(theta: np.ndarray) -> np.ndarray:
    """Of the curve r = theta, from its centre."""
    return (theta * np.hypot(1, theta) + np.arcsinh(theta)) / 2


@dataclass(eq=False)
class Spiral(Record):
    n: int = 1000
    noise: float = 0.5  # standard deviation, before normalising

    def __post_init__(self) -> None:
        require_count("dataset.n", self.n, 2)
        if self.noise != 0:
            require_positive("dataset.noise", self.noise)

    def load(self, seed: int) -> Dataset:
        rng = np.random.default_rng(seed)
        grid = np.linspace(1.5 * np.pi, 4.5 * np.pi, 4096)
        along = arc_length(grid) - arc_length(grid[:1])
        arc = rng.uniform(0, along[-1], self.n)
        points = _at(np.interp(arc, along, grid)) + rng.normal(0, self.noise, (self.n, 2))
        centre = points.mean(axis=0)
        unit = 1 / float((points - centre).std())  # one factor for both axes keeps the shape
        return Dataset(
            (points - centre) * unit,
            columns={"arc_length": arc},
            truth=["arc_length"],
            curve=(_at(grid) - centre) * unit,
            unit=unit,
        )


def _at(theta: np.ndarray) -> np.ndarray:
    return np.stack([theta * np.cos(theta), theta * np.sin(theta)], axis=1)
