"""What an energy is, and what an option of the `model` group must offer."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from torch import Tensor

from energymap.context import Context
from energymap.records import Record


@dataclass(eq=False)
class Cloud(Record):
    """The encoded rows, among which all geometry happens."""

    points: np.ndarray  # (n, D)
    shape: tuple[int, ...] | None = None  # (channels, height, width) where a point is a grid
    curve: np.ndarray | None = None  # as in Dataset
    unit: float = 1.0


class Energy(Protocol):
    """A record that maps points (n, D) to energies (n,), row by row and differentiably.

    It follows the device and dtype of its argument.
    """

    def __call__(self, points: Tensor, /) -> Tensor: ...


class EnergyModel(Protocol):
    """Settings that fit an energy."""

    def fit(self, cloud: Cloud, seed: int, context: Context) -> Energy: ...
