"""A neighbour embedding for clustered data: openTSNE on the Riemannian graph, from the MDS map."""

from dataclasses import dataclass
from math import prod

import numpy as np
from scipy.ndimage import gaussian_filter, map_coordinates
from scipy.sparse import csr_array, csr_matrix
from threadpoolctl import threadpool_info

from energymap.embedding.mds import ClassicalMds, Layout
from energymap.embedding.stress import Stress
from energymap.errors import InputError, require_count

_FFT_FROM = 10_000  # points; below, the Barnes-Hut tree is faster
_ROUND = 5  # steps between pulls towards the MDS map
_GRID = 48


@dataclass(eq=False)
class NeighbourLayout(Layout):
    def place(self, distances: np.ndarray, near: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The median of the nearest few, which stays in a cluster where a mean falls between."""
        nearest = np.argsort(weights, axis=1, kind="stable")[:, :5]
        return np.median(self.coordinates[np.take_along_axis(near, nearest, axis=1)], axis=1)


@dataclass(eq=False)
class NeighbourEmbedding(ClassicalMds):
    steps: int = 120
    bending: int = 20  # steps towards the MDS map; 0 leaves the round, parted clusters of t-SNE

    def __post_init__(self) -> None:
        super().__post_init__()
        require_count("embed.steps", self.steps, 6 * _ROUND)
        require_count("embed.bending", self.bending, 0)
        if self.n_components > 3:
            raise InputError(f"embed=neighbour draws at most 3 components, not {self.n_components}")

    def fit(
        self, distances: np.ndarray, landmarks: np.ndarray, edges: csr_array, seed: int
    ) -> Layout:
        from openTSNE import TSNEEmbedding
        from openTSNE.affinity import PrecomputedAffinities

        start = Stress(self.n_components).fit(distances, landmarks, edges, seed)
        guide = _standard(start.coordinates)
        large = len(guide) >= _FFT_FROM and self.n_components <= 2
        moving = TSNEEmbedding(
            guide.copy(),
            PrecomputedAffinities(_affinities(edges)),
            negative_gradient_method="fft" if large else "bh",
            n_jobs=min(pool["num_threads"] for pool in threadpool_info()),
            random_state=seed,
        )
        # Strong attraction first lets points cross the map to their cluster.
        moving.optimize(self.steps // 6, exaggeration=3, inplace=True)
        for left in range((self.steps - self.steps // 6) // _ROUND, 0, -1):
            if left > 3:  # keeps each cluster near where its distances put it
                now = np.asarray(moving)
                now += 0.2 * (guide * now.std() - now)
            moving.optimize(_ROUND, inplace=True)
        coordinates = _standard(np.array(moving))
        for _ in range(self.bending):
            coordinates += 0.1 * _smoothed(guide - coordinates, coordinates)
        return NeighbourLayout(coordinates, start.triangulation)


def _standard(coordinates: np.ndarray) -> np.ndarray:
    centred = coordinates - coordinates.mean(axis=0)
    return np.ascontiguousarray(centred / centred.std())


def _smoothed(moves: np.ndarray, places: np.ndarray) -> np.ndarray:
    """The mean of `moves` around each place. So smooth a field keeps neighbours together."""
    shape = (_GRID,) * places.shape[1]
    at = (places - places.min(axis=0)).T * ((_GRID - 1) / np.ptp(places, axis=0).max())
    cell = np.ravel_multi_index(tuple(at.round().astype(int)), shape)
    total, *sums = (
        gaussian_filter(np.bincount(cell, weights, prod(shape)).reshape(shape), _GRID / 20)
        for weights in (np.ones(len(cell)), *moves.T)
    )
    return np.stack([map_coordinates(part / (total + 1e-9), at, order=1) for part in sums], axis=1)


def _affinities(edges: csr_array) -> csr_matrix:
    """Each point's edges by rank of length, so that dense and sparse regions weigh the same."""
    owner = np.repeat(np.arange(edges.shape[0]), np.diff(edges.indptr))
    rank = np.empty(len(owner))
    rank[np.lexsort((edges.data, owner))] = np.arange(len(owner)) - edges.indptr[owner]
    one_way = csr_matrix((np.exp(-rank / 6), edges.indices, edges.indptr), shape=edges.shape)
    return one_way + one_way.T
