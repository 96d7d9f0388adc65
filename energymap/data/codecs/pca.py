"""The default codec: leading principal components for wide rows, and narrow rows as they are."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import qr

from energymap.context import Context
from energymap.data.codecs.identity import Identity
from energymap.data.codecs.rows import DISTANCES, SparseRows, compared_rows
from energymap.data.loading import dense
from energymap.errors import require_choice, require_count
from energymap.neighbours.blocks import Rows, by_blocks, float_type, values_per_row
from energymap.records import Record

_FIT_VALUES = 2**23  # the axes come from evenly spaced rows that store about this many values
_FEWEST_FIT_ROWS = 2000
_OVERSAMPLING, _ITERATIONS = 10, 5  # of the subspace iteration
# Rows further than this many of their own spreads from the origin are centred, if they are in
# single precision: paths between them would otherwise be computed with 6 of 24 bits fewer.
_FARTHEST_ORIGIN = 64

_Product = Callable[[np.ndarray], np.ndarray]


@dataclass(eq=False)
class Projection(Record):
    """Points have the precision of the axes, whatever that of the rows."""

    mean: np.ndarray  # (F,)
    axes: np.ndarray  # (D, F), orthonormal

    takes_sparse = True

    def encode(self, rows: Rows, context: Context, distance: str = "euclidean") -> np.ndarray:
        return by_blocks(lambda block: self._points(compared_rows(block, distance)), rows)

    def residuals(self, rows: Rows, context: Context, distance: str = "euclidean") -> np.ndarray:
        if len(self.axes) == len(self.mean):
            return np.zeros(rows.shape[0], self.axes.dtype)
        return by_blocks(lambda block: self._residuals(compared_rows(block, distance)), rows)

    def decode(self, points: np.ndarray, context: Context) -> np.ndarray:
        return points @ self.axes + self.mean

    def point_shape(self, row_shape: tuple[int, ...] | None) -> None:
        return None

    def _points(self, rows: np.ndarray | SparseRows) -> np.ndarray:
        if isinstance(rows, SparseRows):
            axes = self.axes.T.astype(np.float64, order="C")
            return (rows.times(axes) - self.mean @ axes).astype(self.axes.dtype)
        return self._centred(rows) @ self.axes.T

    def _centred(self, rows: np.ndarray) -> np.ndarray:
        """Before any rounding or product, so that a large offset costs no precision."""
        return (rows - self.mean).astype(self.axes.dtype, copy=False)

    def _residuals(self, rows: np.ndarray | SparseRows) -> np.ndarray:
        if isinstance(rows, SparseRows):  # |x - mean|^2 - |point|^2
            mean = self.mean.astype(np.float64)
            squares = rows.squares() - 2 * rows.times(mean[:, None])[:, 0] + mean @ mean
            squares -= np.square(self._points(rows), dtype=np.float64).sum(axis=1)
        else:
            lost = self._centred(rows)
            lost -= lost @ self.axes.T @ self.axes
            squares = np.einsum("ij,ij->i", lost, lost, dtype=np.float64)
        return np.sqrt(squares.clip(0)).astype(self.axes.dtype)


@dataclass(eq=False)
class Directions(Record):
    """Rows cut to unit length, so that their distances rank as cosine distances do."""

    distance: str  # cosine, or correlation, which centres each row on its own mean first
    inner: Projection | Identity

    takes_sparse = True

    def encode(self, rows: Rows, context: Context) -> np.ndarray:
        if isinstance(self.inner, Projection):
            return self.inner.encode(rows, context, self.distance)
        return np.asarray(compared_rows(self.inner.encode(rows, context), self.distance))

    def residuals(self, rows: Rows, context: Context) -> np.ndarray:
        if isinstance(self.inner, Projection):
            return self.inner.residuals(rows, context, self.distance)
        return np.zeros(rows.shape[0], float_type(rows))

    def decode(self, points: np.ndarray, context: Context) -> np.ndarray:
        return self.inner.decode(points, context)

    def point_shape(self, row_shape: tuple[int, ...] | None) -> tuple[int, ...] | None:
        return self.inner.point_shape(row_shape)


@dataclass(eq=False)
class Pca(Record):
    dimensions: int = 50
    distance: str = "euclidean"  # or cosine, or correlation

    takes_sparse = True

    def __post_init__(self) -> None:
        require_count("encode.dimensions", self.dimensions)
        require_choice("encode.distance", self.distance, DISTANCES)

    def fit(
        self, rows: Rows, shape: tuple[int, ...] | None, chosen: np.ndarray | None = None
    ) -> Projection | Identity | Directions:
        """Fit to `rows[chosen]`, of which only a sample is ever copied."""
        chosen = np.arange(rows.shape[0]) if chosen is None else chosen
        narrow = rows.shape[1] <= self.dimensions
        wanted = max(0 if narrow else _FIT_VALUES // values_per_row(rows), _FEWEST_FIT_ROWS)
        sample = rows[chosen[:: max(len(chosen) // wanted, 1)]]
        if narrow:
            codec = _near_origin(np.asarray(compared_rows(dense(sample), self.distance)))
        else:
            count = min(self.dimensions, sample.shape[0])
            codec = _principal(compared_rows(sample, self.distance), count, float_type(rows))
        return codec if self.distance == "euclidean" else Directions(self.distance, codec)


def _near_origin(rows: np.ndarray) -> Projection | Identity:
    centre = np.median(rows, axis=0)
    if rows.dtype == np.float32:
        spread = np.median(np.abs(rows - centre).max(axis=1))
        if 0 < _FARTHEST_ORIGIN * spread < np.abs(centre).max():
            return Projection(centre, np.eye(len(centre), dtype=np.float32))
    return Identity()


def _principal(rows: np.ndarray | SparseRows, count: int, dtype: type[np.floating]) -> Projection:
    """The first `count` principal axes. Dense rows are overwritten."""
    n, width = rows.shape
    start = np.random.default_rng(0).normal(size=(width, min(count + _OVERSAMPLING, width)))
    if isinstance(rows, SparseRows):
        sparse = rows
        mean = sparse.transposed_times(np.full((n, 1), 1 / n))[:, 0]
        # The product is centred, so its columns sum to zero and the mean drops out of the second.
        axes = _leading_axes(lambda q: _less_mean(sparse.times(q)), sparse.transposed_times, start)
    else:
        centred = rows.astype(dtype, copy=False)
        mean = centred.mean(axis=0, dtype=np.float64).astype(dtype)
        centred -= mean
        centred /= max(centred.max(), -centred.min()) or 1  # keeps the squares within range
        axes = _leading_axes(centred.__matmul__, lambda p: (p.T @ centred).T, start.astype(dtype))
    return Projection(mean.astype(dtype), axes[:count].astype(dtype, order="C"))


def _less_mean(matrix: np.ndarray) -> np.ndarray:
    return matrix - matrix.mean(axis=0)


def _leading_axes(times: _Product, transposed_times: _Product, basis: np.ndarray) -> np.ndarray:
    """Right singular vectors (k, F) of a matrix A, by subspace iteration from a basis (F, k).

    This is the randomised SVD of Halko, Martinsson and Tropp, which needs only the products
    A @ Q and A.T @ P. Each axis has its largest entry positive.
    """
    for _ in range(_ITERATIONS):
        basis = qr(transposed_times(times(basis)), mode="economic", check_finite=False)[0]
    scores = times(basis).astype(np.float64)
    axes = np.linalg.eigh(scores.T @ scores)[1].T[::-1] @ basis.T
    return axes * np.sign(np.take_along_axis(axes, np.abs(axes).argmax(axis=1)[:, None], axis=1))
