"""A neighbour layout for clustered data, held in place by the geodesic distances.

From the MDS map, Adam descends a loss of three terms for each point z_i:

    sum_j w_ij log(1 + |z_i - z_j|^2)          over its neighbours j in the graph,
    repulsion mean_k 1 / (1 + |z_i - z_k|^2)   over a few other points, drawn afresh each step,
    stress mean_l (|z_i - z_l| - d_il)^2       over some landmarks l, at geodesic distances d.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np
import torch
from scipy.sparse import csr_array

from energymap.embedding.mds import ClassicalMds, Layout
from energymap.errors import require_count, require_positive
from energymap.neighbours.sampling import sample
from energymap.neighbours.search import straight_distances

P: Any = dict(  # noqa: C408
    k=15,
    decay=4,
    others=12,
    nl=32,
    size=30.0,
    lr=1.0,
    early=0.3,
    exag=8.0,
    b1=0.9,
    b2=0.99,
    end=0.05,
    es=1.0,
    mut=1.0,
    rn=0.0,
    rel=0.0,
    ls=0.0,
)
_MEDIAN_STEPS = 12
_ROWS_A_THREAD = 5000  # at least, or starting it costs more than it saves


@dataclass(eq=False)
class NeighbourLayout(Layout):
    method: ClassVar[str] = "neighbour"

    def place(self, distances: np.ndarray, near: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The weighted geometric median, which stays in a cluster where a mean falls between."""
        around, weights = self.coordinates[near], weights.clip(min=0)
        pull = weights
        for _ in range(_MEDIAN_STEPS):  # Weiszfeld's iteration
            placed = np.einsum("qk,qkd->qd", pull / pull.sum(axis=1, keepdims=True), around)
            pull = weights / (np.linalg.norm(around - placed[:, None], axis=2) + 1e-3)
        return placed


@dataclass(eq=False)
class NeighbourEmbedding(ClassicalMds):
    steps: int = 250
    repulsion: float = 25.0  # more keeps neighbours better, and less parts clusters further
    stress: float = 0.002  # more keeps the arrangement better, and 0 leaves it free

    def __post_init__(self) -> None:
        super().__post_init__()
        require_count("embed.steps", self.steps)
        require_positive("embed.repulsion", self.repulsion)

    def guide(
        self, points: np.ndarray, distances: np.ndarray, landmarks: np.ndarray, seed: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """The distances that hold the layout, and their landmarks.

        Routes between clusters make chance detours through the few points in between, so each
        geodesic distance is tempered by the straight one, in a geometric mean.
        """
        held = sample(np.arange(len(landmarks)), max(P["nl"], 2 * self.n_components), seed)
        straight = straight_distances(points[landmarks[held]], points)
        straight *= distances[held]
        return np.sqrt(straight, out=straight), landmarks[held]

    def fit(
        self, distances: np.ndarray, landmarks: np.ndarray, edges: csr_array, seed: int
    ) -> Layout:
        from energymap.embedding.forces import gradient  # Numba is slow to import

        start = super().fit(distances, landmarks, edges, seed)
        rng, n = np.random.default_rng(seed), distances.shape[1]
        order = rng.permutation(n)  # so that a shifted range of points is a random draw
        place = np.argsort(order)
        unit = distances[:, landmarks].mean() / P["size"]
        wanted = np.ascontiguousarray((distances / unit).astype(np.float32)[:, order])
        links = _affinities(edges, place)
        z = np.ascontiguousarray(start.coordinates[order].T / unit, np.float32)
        z += rng.normal(0, 1e-3, z.shape)  # points that MDS put together must be able to part
        slope, mean, square = np.zeros((3, *z.shape), np.float32)
        threads = min(torch.get_num_threads(), n // _ROWS_A_THREAD + 1)
        parts = list(pairwise(np.linspace(0, n, threads + 1).astype(int)))
        with ThreadPoolExecutor(threads) as pool:
            for step in range(self.steps):
                done = step / self.steps
                early = done < P["early"]
                shifts = rng.integers(1, n, P["others"])
                terms = (
                    np.tile(z, 2),
                    *(links.indptr, links.indices, links.data),
                    np.float32(0 if early else P["rel"]),
                    shifts,
                    np.float32(
                        self.repulsion
                        * (n / 2000) ** P["rn"]
                        / len(shifts)
                        / (P["exag"] if early else 1)
                    ),
                    np.ascontiguousarray(z[:, place[landmarks]]),
                    wanted,
                    np.float32(self.stress / len(landmarks) * (P["es"] if early else 1)),
                )
                list(pool.map(lambda part, terms=terms: gradient(slope, *part, *terms), parts))
                mean += (1 - P["b1"]) * (slope - mean)
                square += (1 - P["b2"]) * (slope**2 - square)
                rate = (
                    P["lr"]
                    * max(1 - done, P["end"])
                    * (1 - P["b2"] ** (step + 1)) ** 0.5
                    / (1 - P["b1"] ** (step + 1))
                )
                z -= rate * mean / (np.sqrt(square) + 1e-12)
        coordinates = z.T[place].astype(np.float64)
        return NeighbourLayout(coordinates - coordinates.mean(axis=0), start.triangulation)


def _affinities(edges: csr_array, place: np.ndarray) -> csr_array:
    """Each point's nearest edges weighted by rank, so that dense and sparse regions weigh alike."""
    owner = np.repeat(np.arange(len(place)), np.diff(edges.indptr))
    spacing = np.add.reduceat(edges.data, edges.indptr[:-1]) / np.diff(edges.indptr)
    lengths = edges.data / spacing[edges.indices] ** P["ls"]
    by_length = np.argsort(owner + lengths / (2 * lengths.max()))
    rank = np.arange(len(owner)) - edges.indptr[owner]
    kept = rank < P["k"]
    weights = np.exp(-np.arange(P["k"]) / P["decay"])
    weights = (weights / weights.sum())[rank[kept]].astype(np.float32)
    ends = place[owner[kept]], place[edges.indices[by_length[kept]]]
    one_way = csr_array((weights, tuple(x.astype(np.int32) for x in ends)), edges.shape)
    return one_way + one_way.T
