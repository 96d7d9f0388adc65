"""The codec that leaves rows as they are."""

from dataclasses import dataclass

import numpy as np

from energymap.context import Context
from energymap.data.loading import dense
from energymap.neighbours.blocks import Rows, float_type
from energymap.records import Record


@dataclass(eq=False)
class Identity(Record):
    def fit(self, rows: Rows, shape: tuple[int, ...] | None) -> "Identity":
        return self

    def encode(self, rows: Rows, context: Context) -> np.ndarray:
        # The points may be the rows themselves, which torch must be able to wrap.
        return np.require(dense(rows), float_type(rows), ["C", "W", "E"])

    def decode(self, points: np.ndarray, context: Context) -> np.ndarray:
        return points

    def point_shape(self, row_shape: tuple[int, ...] | None) -> tuple[int, ...] | None:
        return row_shape
