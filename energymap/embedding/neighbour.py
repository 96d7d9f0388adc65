"""A neighbour embedding for clustered data: openTSNE on the Riemannian graph, from the MDS map."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, csr_matrix
from threadpoolctl import threadpool_info

from energymap.embedding.mds import ClassicalMds, Layout
from energymap.errors import InputError, require_count, require_positive

_FFT_FROM = 10_000  # points; below, the Barnes-Hut tree is faster


@dataclass(eq=False)
class NeighbourLayout(Layout):
    def place(self, distances: np.ndarray, near: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The median of the nearest few, which stays in a cluster where a mean falls between."""
        nearest = np.argsort(weights, axis=1, kind="stable")[:, :5]
        return np.median(self.coordinates[np.take_along_axis(near, nearest, axis=1)], axis=1)


@dataclass(eq=False)
class NeighbourEmbedding(ClassicalMds):
    steps: int = 150
    exaggeration: float = 2.0  # more draws clusters tighter and keeps more of their arrangement

    def __post_init__(self) -> None:
        super().__post_init__()
        require_count("embed.steps", self.steps)
        require_positive("embed.exaggeration", self.exaggeration)
        if self.n_components > 3:
            raise InputError(f"embed=neighbour draws at most 3 components, not {self.n_components}")

    def fit(
        self, distances: np.ndarray, landmarks: np.ndarray, edges: csr_array, seed: int
    ) -> Layout:
        from openTSNE import TSNEEmbedding
        from openTSNE.affinity import PrecomputedAffinities

        start = super().fit(distances, landmarks, edges, seed)
        large = len(start.coordinates) >= _FFT_FROM and self.n_components <= 2
        moving = TSNEEmbedding(
            np.ascontiguousarray(start.coordinates / start.coordinates[:, 0].std()),
            PrecomputedAffinities(_affinities(edges)),
            negative_gradient_method="fft" if large else "bh",
            n_jobs=min(pool["num_threads"] for pool in threadpool_info()),
            random_state=seed,
        )
        # Strong attraction first lets points cross the map to their cluster.
        moving.optimize(self.steps // 3, exaggeration=3 * self.exaggeration, inplace=True)
        moving.optimize(self.steps - self.steps // 3, exaggeration=self.exaggeration, inplace=True)
        return NeighbourLayout(np.array(moving), start.triangulation)


def _affinities(edges: csr_array) -> csr_matrix:
    """Each point's edges by rank of length, so that dense and sparse regions weigh the same."""
    owner = np.repeat(np.arange(edges.shape[0]), np.diff(edges.indptr))
    rank = np.empty(len(owner))
    rank[np.lexsort((edges.data, owner))] = np.arange(len(owner)) - edges.indptr[owner]
    one_way = csr_matrix((np.exp(-rank / 6), edges.indices, edges.indptr), shape=edges.shape)
    return one_way + one_way.T
