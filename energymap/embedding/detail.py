"""From points back to rows, with the detail that PCA dropped.

The detail comes from the fitted rows near each point, by local linear regression on their points.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from energymap.context import Context
from energymap.data.codecs.base import Codec, has_decoder
from energymap.data.codecs.pca import Directions, Projection
from energymap.data.loading import dense
from energymap.energies.knn import averaging_matrix, neighbour_count
from energymap.neighbours.blocks import Rows
from energymap.neighbours.search import Index

_RIDGE = 1.0  # times a neighbourhood's variance, so that only its main directions are followed
_BLOCK = 1024  # points whose regressions are solved at once


@dataclass(eq=False)
class Decoder:
    codec: Codec
    index: Index  # of the graph's points
    rows: Rows  # as fitted; None where the codec drops nothing, or they were not stored
    row_of_node: np.ndarray
    context: Context

    def decode(self, points: np.ndarray) -> np.ndarray:
        """Rows (m, F) for points (m, D). A codec without a decoder gives the nearest rows."""
        if not has_decoder(self.codec):
            return self.fitted_rows(self.index.search(points, 1)[:, 0])
        rows = self.codec.decode(points, self.context)
        if not self._adds_detail:
            return rows
        weights = self._weights(points)
        coarse = self.codec.decode(weights @ self.index.points, self.context)
        return (rows + self._blend(weights, self.rows) - coarse).clip(*self._range)

    def path(self, points: np.ndarray, ends: np.ndarray, on_data: bool) -> np.ndarray:
        """A path (T, D) as rows (T, F), from exactly one of `ends` (2, F) to the other.

        With `on_data` the rows are the regression alone, which also puts back on the data a path
        that its tension has pulled off a bend.
        """
        if not self._adds_detail:
            # A projection's loss at the ends is spread over the path; a network's is not additive.
            reach = np.full(2, np.inf if self._is_linear else 0)
            return _pinned(self.decode(points), ends, _arc(points), reach)
        weights = self._weights(points)
        smooth = weights @ self.index.points
        reach = 2 * np.linalg.norm((smooth - points)[[0, -1]], axis=1)
        if on_data:
            rows = self._denoised(weights, points).clip(*self._range)
            arc = _arc(_pinned(smooth, points[[0, -1]], _arc(points), reach))
        else:
            rows, arc = self.decode(points), _arc(points)
        low, high = self._range
        rows = _evenly(_pinned(rows, ends, _arc(points), reach), arc)
        return rows.clip(np.minimum(low, ends.min(axis=0)), np.maximum(high, ends.max(axis=0)))

    def along(self, points: np.ndarray, table: Rows) -> np.ndarray:
        """(T, columns): any values that were measured on the fitted rows, along a path (T, D)."""
        return self._blend(self._weights(points), table)

    def fitted_rows(self, nodes: np.ndarray) -> np.ndarray:
        if self.rows is None:
            return self.codec.decode(self.index.points[nodes], self.context)
        return dense(self.rows[self.row_of_node[nodes]])

    @property
    def _is_linear(self) -> bool:
        return isinstance(self.codec, Projection | Directions)

    @property
    def _adds_detail(self) -> bool:
        if self.rows is None or not self._is_linear:
            return False
        return isinstance(self.codec, Directions) or self.index.points.shape[1] < self.rows.shape[1]

    @cached_property
    def _count(self) -> int:
        return neighbour_count(self.index)

    @cached_property
    def _range(self) -> tuple[np.ndarray, np.ndarray]:
        return np.ravel(dense(self.rows.min(axis=0))), np.ravel(dense(self.rows.max(axis=0)))

    def _weights(self, points: np.ndarray) -> csr_array:
        near = self.index.search(points, self._count + 1)
        blocks = [slice(start, start + _BLOCK) for start in range(0, len(points), _BLOCK)]
        parts = [_regression(self.index.points[near[b]] - points[b, None]) for b in blocks]
        return averaging_matrix(np.concatenate(parts), near, len(self.index.points))

    def _blend(self, weights: csr_array, table: Rows) -> np.ndarray:
        used = np.unique(weights.indices)
        return dense(weights[:, used] @ table[self.row_of_node[used]])

    def _denoised(self, weights: csr_array, points: np.ndarray) -> np.ndarray:
        """The blend, with each feature's variation shrunk by the share that is noise (Wiener)."""
        rows = self._blend(weights, self.rows)
        nearest = self.fitted_rows(self.index.search(points, 1)[:, 0])
        noise = np.square(nearest - rows).mean(axis=0) * np.square(weights.data).sum() / len(rows)
        variance, mean = rows.var(axis=0), rows.mean(axis=0)
        gain = (variance - noise).clip(0) / variance.clip(np.finfo(float).tiny)
        return mean + gain * (rows - mean)


def _regression(offsets: np.ndarray) -> np.ndarray:
    """Weights (m, k) of neighbours at `offsets` (m, k, D), which sum to 1.

    The kernel is Epanechnikov's. It is 0 at the furthest neighbour, so the weights are continuous.
    """
    offsets = offsets.astype(np.float64)
    squares = np.square(offsets).sum(axis=2)
    kernel = 1 + 1e-9 - squares / squares.max(axis=1, keepdims=True)
    kernel /= kernel.sum(axis=1, keepdims=True)
    mean, root = kernel[:, None] @ offsets, np.sqrt(kernel)[..., None]
    centred = root * (offsets - mean)
    gram = centred @ centred.swapaxes(1, 2)
    ridge = _RIDGE * (kernel * squares).sum(axis=1) + 1e-9 * squares.max(axis=1)
    gram += ridge[:, None, None] * np.eye(gram.shape[1])
    return kernel - (root * np.linalg.solve(gram, centred @ mean.swapaxes(1, 2)))[..., 0]


def _arc(points: np.ndarray) -> np.ndarray:
    return np.linalg.norm(np.diff(points, axis=0, prepend=points[:1]), axis=1).cumsum(dtype=float)


def _pinned(rows: np.ndarray, ends: np.ndarray, arc: np.ndarray, reach: np.ndarray) -> np.ndarray:
    """Moves the first and last rows to `ends`, and fades each move out over its `reach` of arc."""
    if arc[-1] == 0:
        return np.linspace(ends[0], ends[1], len(rows))
    fade = 1 - np.stack([arc, arc[-1] - arc], axis=1) / reach.clip(1e-9 * arc[-1], arc[-1])
    pinned = rows + fade.clip(0) @ (ends - rows[[0, -1]])
    pinned[[0, -1]] = ends
    return pinned


def _evenly(rows: np.ndarray, arc: np.ndarray) -> np.ndarray:
    """As many rows again, at equal steps of `arc`."""
    if arc[-1] == 0:
        return rows
    places = np.interp(np.linspace(0, arc[-1], len(arc)), arc, np.arange(len(arc)))
    left = places.astype(int).clip(max=len(arc) - 2)
    even = rows[left] + (places - left)[:, None] * (rows[left + 1] - rows[left])
    even[[0, -1]] = rows[[0, -1]]
    return even
