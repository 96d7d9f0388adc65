"""The default codec: leading principal components for wide rows, and narrow rows as they are."""

from dataclasses import dataclass

import numpy as np

from energymap.context import Context
from energymap.data.identity import Identity
from energymap.errors import require_count
from energymap.records import Record

_FIT_CELLS = 2**23  # the axes come from evenly spaced rows that hold about this many values


@dataclass(eq=False)
class Projection(Record):
    mean: np.ndarray  # (F,)
    axes: np.ndarray  # (D, F), orthonormal

    def encode(self, rows: np.ndarray, context: Context) -> np.ndarray:
        blocks = np.array_split(rows, rows.size // 2**20 + 1)
        return np.concatenate([(block - self.mean) @ self.axes.T for block in blocks])

    def decode(self, points: np.ndarray, context: Context) -> np.ndarray:
        return points @ self.axes + self.mean

    def point_shape(self, row_shape: tuple[int, ...] | None) -> None:
        return None


@dataclass(eq=False)
class Pca(Record):
    dimensions: int = 50

    def __post_init__(self) -> None:
        require_count("encode.dimensions", self.dimensions)

    def fit(self, rows: np.ndarray, shape: tuple[int, ...] | None) -> Projection | Identity:
        from sklearn.utils.extmath import randomized_svd

        if rows.shape[1] <= self.dimensions:
            return Identity()
        sample = rows[:: max(len(rows) // max(_FIT_CELLS // rows.shape[1], 2000), 1)]
        mean = sample.mean(axis=0, dtype=np.float64)
        count = min(self.dimensions, len(sample))
        return Projection(mean, randomized_svd(sample - mean, count, n_iter=4, random_state=0)[2])
