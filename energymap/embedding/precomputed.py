"""A matrix of distances as input: classical MDS turns its rows into points."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.sparse import issparse

from energymap.context import Context
from energymap.embedding.mds import Triangulation, triangulate
from energymap.errors import InputError
from energymap.neighbours.blocks import by_blocks
from energymap.neighbours.sampling import sample
from energymap.records import Record

_LANDMARKS = 1000


@dataclass(eq=False)
class DistanceCodec(Record):
    """A row holds the distances to every fitted row."""

    has_decoder: ClassVar[bool] = False

    columns: np.ndarray  # of the landmarks
    triangulation: Triangulation

    def encode(self, rows: np.ndarray, context: Context) -> np.ndarray:
        if (rows < 0).any():
            raise InputError("Negative values in data: distances cannot be below 0")
        return by_blocks(
            lambda x: self.triangulation.place(x[:, self.columns].T.astype(float)), rows
        )

    def residuals(self, rows: np.ndarray, context: Context) -> np.ndarray:
        """r^2 = |x - the landmarks' mean|^2 - |point|^2, exactly so for Euclidean distances."""
        whole = by_blocks(lambda x: np.square(x[:, self.columns], dtype=float).mean(axis=1), rows)
        whole -= self.triangulation.mean_squares.mean() / 2
        return np.sqrt((whole - np.square(self.encode(rows, context)).sum(axis=1)).clip(min=0))

    def decode(self, points: np.ndarray, context: Context) -> np.ndarray:
        raise InputError("a map of precomputed distances has no rows to decode")

    def point_shape(self, row_shape: tuple[int, ...] | None) -> None:
        return None


@dataclass(eq=False)
class Precomputed(Record):
    dimensions: int = 50

    def fit(self, rows: np.ndarray, shape: tuple[int, ...] | None) -> DistanceCodec:
        landmarks = sample(np.arange(len(rows)), _LANDMARKS, 0)
        columns = rows[landmarks].argmin(axis=1)  # the rows come in another order than the columns
        between = rows[np.ix_(landmarks, columns)]
        found = triangulate(between, min(self.dimensions, len(between)))
        found.projector = found.projector[:, found.projector.any(axis=0)]
        return DistanceCodec(columns, found)


def require_distances(matrix: np.ndarray) -> None:
    if issparse(matrix):
        raise InputError('distance="precomputed" needs all distances, so not a sparse matrix')
    if matrix.shape[0] != matrix.shape[1]:
        raise InputError(f'distance="precomputed" takes a square matrix, not {matrix.shape}')
    some = matrix[np.ix_(*[sample(np.arange(len(matrix)), _LANDMARKS, 0)] * 2)]
    rounding = 1e-3 * np.abs(some).max()
    if np.abs(matrix.diagonal()).max() > rounding:
        raise InputError("a row's distance to itself must be 0. Are these similarities?")
    if np.abs(some - some.T).max() > rounding:
        raise InputError("the matrix of distances must be symmetric")
