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
from energymap.data.codecs.sd_vae import LatentCodec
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

    def path(self, points: np.ndarray, ends: np.ndarray, refined: bool) -> np.ndarray:
        """A path (T, D) as rows (T, F), from exactly one of `ends` (2, F) to the other."""
        if self._adds_detail:
            return self._detailed_path(points, ends, refined)
        arc = _arc(points)
        if self._is_linear:  # with no rows to draw on, what the ends lost fades over the whole path
            return _pinned(self.decode(points), ends, arc, np.full(2, np.inf))
        if refined and self.rows is not None:
            points = self.on_data(points)
        rows = self.decode(points)
        return rows if self._rows_are_latents else _pinned(rows, ends, arc, np.zeros(2))

    def on_data(self, points: np.ndarray) -> np.ndarray:
        """A path (T, D) with each waypoint replaced by the regression of the points near it.

        A geodesic's tension pulls it off the data at every bend, and this puts it back.
        """
        smooth = self._weights(points) @ self.index.points
        pinned = _pinned(smooth, points[[0, -1]], _arc(points), _reach(smooth, points))
        return _evenly(pinned, _arc(pinned)).astype(points.dtype)

    def along(self, points: np.ndarray, table: Rows) -> np.ndarray:
        """(T, columns): any values that were measured on the fitted rows, along a path (T, D)."""
        return self._blend(self._weights(points), table)

    def fitted_rows(self, nodes: np.ndarray) -> np.ndarray:
        if self.rows is None or self._rows_are_latents:
            return self.codec.decode(self.index.points[nodes], self.context)
        return dense(self.rows[self.row_of_node[nodes]])

    @property
    def _rows_are_latents(self) -> bool:
        """Such rows are decoded to the images that they stand for."""
        return type(self.codec) is LatentCodec

    @property
    def _is_linear(self) -> bool:
        return has_decoder(self.codec) and isinstance(self.codec, Projection | Directions)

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

    def _detailed_path(self, points: np.ndarray, ends: np.ndarray, refined: bool) -> np.ndarray:
        """For a refined path this is `on_data` on the whole rows. A route keeps its corners."""
        weights, arc = self._weights(points), _arc(points)
        smooth = weights @ self.index.points
        reach = _reach(smooth, points)
        rows = self._denoised(weights, points) if refined else self.decode(points)
        rows = _pinned(rows, ends, arc, reach)
        if refined:
            rows = _evenly(rows, _arc(_pinned(smooth, points[[0, -1]], arc, reach)))
        low, high = self._range
        return rows.clip(np.minimum(low, ends.min(axis=0)), np.maximum(high, ends.max(axis=0)))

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
        noise *= 1 - 2 / self._count  # at a count of 2, rows differ by signal alone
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


def _reach(smooth: np.ndarray, points: np.ndarray) -> np.ndarray:
    """(2,): the arc over which a path leaves each noisy end for the data."""
    return 2 * np.linalg.norm((smooth - points)[[0, -1]], axis=1)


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
