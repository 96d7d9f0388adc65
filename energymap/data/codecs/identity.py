"""The codec that leaves rows as they are."""

from dataclasses import dataclass

import numpy as np

from energymap.context import Context
from energymap.records import Record


@dataclass(eq=False)
class Identity(Record):
    def fit(self, rows: np.ndarray, shape: tuple[int, ...] | None) -> "Identity":
        return self

    def encode(self, rows: np.ndarray, context: Context) -> np.ndarray:
        return rows.astype(np.float64)

    def decode(self, points: np.ndarray, context: Context) -> np.ndarray:
        return points

    def point_shape(self, row_shape: tuple[int, ...] | None) -> tuple[int, ...] | None:
        return row_shape
