"""The default codec: leading principal components for wide rows, and narrow rows as they are."""

from dataclasses import dataclass

import numpy as np
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from energymap.context import Context
from energymap.data.codecs.identity import Identity
from energymap.errors import require_choice, require_count
from energymap.records import Record

DISTANCES = ("euclidean", "cosine", "correlation")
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
class Directions(Record):
    """Rows cut to unit length, so that their distances rank as cosine distances do."""

    distance: str  # cosine, or correlation, which centres each row on its own mean first
    inner: Projection | Identity

    def encode(self, rows: np.ndarray, context: Context) -> np.ndarray:
        return self.inner.encode(unit_rows(rows, self.distance), context)

    def decode(self, points: np.ndarray, context: Context) -> np.ndarray:
        return self.inner.decode(points, context)

    def point_shape(self, row_shape: tuple[int, ...] | None) -> tuple[int, ...] | None:
        return self.inner.point_shape(row_shape)


@dataclass(eq=False)
class Pca(Record):
    dimensions: int = 50
    distance: str = "euclidean"  # or cosine, or correlation

    def __post_init__(self) -> None:
        require_count("encode.dimensions", self.dimensions)
        require_choice("encode.distance", self.distance, DISTANCES)

    def fit(
        self, rows: np.ndarray, shape: tuple[int, ...] | None
    ) -> Projection | Identity | Directions:
        if self.distance == "euclidean":
            return self._project(rows)
        return Directions(self.distance, self._project(unit_rows(rows, self.distance)))

    def _project(self, rows: np.ndarray) -> Projection | Identity:
        if rows.shape[1] <= self.dimensions:
            return Identity()
        sample = rows[:: max(len(rows) // max(_FIT_CELLS // rows.shape[1], 2000), 1)]
        mean = sample.mean(axis=0, dtype=np.float64)
        count = min(self.dimensions, len(sample))
        return Projection(mean, randomized_svd(sample - mean, count, n_iter=4, random_state=0)[2])


def unit_rows(rows: np.ndarray, distance: str) -> np.ndarray:
    centred = distance == "correlation"
    return normalize(rows - rows.mean(axis=1, keepdims=True) if centred else rows)
