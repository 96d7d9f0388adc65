"""A neighbour layout for clustered data, held in place by the geodesic distances.

From the MDS map, Adam descends a loss of three terms for each point z_i:

    sum_j w_ij log(1 + |z_i - z_j|^2)          over its neighbours j in the graph,
    repulsion mean_k 1 / (1 + |z_i - z_k|^2)   over a few other points, drawn afresh each step,
    stress mean_l (|z_i - z_l| - d_il)^2 / s^2 over some landmarks l, at distances d of mean s.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import torch
from scipy.sparse import csr_array

from energymap.embedding.mds import ClassicalMds, Layout
from energymap.errors import InputError, require_count, require_positive
from energymap.neighbours.sampling import sample
from energymap.neighbours.search import straight_distances

_NEIGHBOURS, _DECAY = 15, 4.0  # a neighbour's weight falls by e every so many ranks
_OTHERS = 12
_LANDMARKS, _LANDMARK_CELLS = 32, 250_000  # few points can afford more landmarks
# The landmarks' mean distance is _SIZE n^(1/4), in units of the neighbours' kernel. A larger map
# would tear an even surface into false clusters.
_SIZE = 1.6
_STRAIGHT_SHARE = 2 / 3
_SMOOTHING = 60  # rounds of averaging the start over neighbours
_EARLY, _EARLY_REPULSION, _EARLY_STRESS = 0.3, 1 / 8, 1 / 3  # while points gather in clusters
_MOMENTUM, _SQUARES_MOMENTUM = 0.9, 0.99
_POINTS_A_THREAD = 5000  # at least, or starting it costs more than it saves
_MEDIAN_STEPS = 12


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
    stress: float = 2.0  # more keeps the arrangement better, and may split a cluster

    def __post_init__(self) -> None:
        super().__post_init__()
        require_count("embed.steps", self.steps)
        require_positive("embed.repulsion", self.repulsion)
        if not self.stress >= 0:
            raise InputError(f"embed.stress must be 0 or more, not {self.stress}")

    def guide(
        self, points: np.ndarray, distances: np.ndarray, landmarks: np.ndarray, seed: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """The distances d that hold the layout, and their landmarks.

        Routes between clusters make chance detours through the few points in between, so each
        geodesic distance is tempered by the straight one, in a weighted geometric mean.
        """
        count = max(_LANDMARKS, _LANDMARK_CELLS // len(points), 2 * self.n_components)
        held = sample(np.arange(len(landmarks)), count, seed)
        guide = straight_distances(points[landmarks[held]], points)
        for row, landmark in zip(guide, held, strict=True):
            row[:] = row**_STRAIGHT_SHARE * distances[landmark] ** (1 - _STRAIGHT_SHARE)
        return guide, landmarks[held]

    def fit(
        self, distances: np.ndarray, landmarks: np.ndarray, edges: csr_array, seed: int
    ) -> Layout:
        start = super().fit(distances, landmarks, edges, seed)
        rng = np.random.default_rng(seed)
        unit = distances[:, landmarks].mean() / _size(distances.shape[1])
        order = rng.permutation(distances.shape[1])  # so that a shifted range is a random draw
        place = np.argsort(order)
        links = _affinities(edges, place)
        wanted = np.stack([(row[order] / unit).astype(np.float32) for row in distances])
        z = _smoothed((start.coordinates[order] / unit).astype(np.float32), links)
        z += rng.normal(0, 1e-3, z.shape)  # points that MDS put together must be able to part
        z = self._descend(np.ascontiguousarray(z.T), links, place[landmarks], wanted, rng)
        coordinates = z.T[place].astype(np.float64)
        return NeighbourLayout(coordinates - coordinates.mean(axis=0), start.triangulation)

    def _descend(
        self,
        z: np.ndarray,
        links: csr_array,
        landmarks: np.ndarray,
        wanted: np.ndarray,
        rng: np.random.Generator,
    ) -> np.ndarray:
        """Threads take whole blocks of points, so any count of them gives one map."""
        from energymap.embedding.forces import BLOCK, gradient  # Numba is slow to import

        n, (slope, mean, square) = z.shape[1], np.zeros((3, *z.shape), np.float32)
        threads = min(torch.get_num_threads(), n // _POINTS_A_THREAD + 1)
        share = BLOCK * -(-n // (BLOCK * threads))
        parts = [(first, min(first + share, n)) for first in range(0, n, share)]
        with ThreadPoolExecutor(threads) as pool:
            for step in range(1, self.steps + 1):
                early = step <= _EARLY * self.steps
                terms: tuple = (
                    *(np.tile(z, 2), links.indptr, links.indices, links.data),
                    rng.integers(1, n, _OTHERS),
                    np.float32(self.repulsion / _OTHERS * (_EARLY_REPULSION if early else 1)),
                    *(np.ascontiguousarray(z[:, landmarks]), wanted),
                    np.float32(
                        self.stress / _size(n) ** 2 / len(wanted) * (_EARLY_STRESS if early else 1)
                    ),
                )
                for task in [pool.submit(gradient, slope, *part, *terms) for part in parts]:
                    task.result()
                mean += (1 - _MOMENTUM) * (slope - mean)
                square += (1 - _SQUARES_MOMENTUM) * (slope**2 - square)
                bias = (1 - _SQUARES_MOMENTUM**step) ** 0.5 / (1 - _MOMENTUM**step)
                z -= (1 - (step - 1) / self.steps) * bias * mean / (np.sqrt(square) + 1e-12)
        return z


def _size(n: int) -> float:
    return _SIZE * n**0.25


def _smoothed(start: np.ndarray, links: csr_array) -> np.ndarray:
    """MDS spreads a cluster across others, and the descent would leave it in pieces."""
    smooth, total = start, links.sum(axis=1)[:, None]
    for _ in range(_SMOOTHING):
        smooth = links @ smooth / total
    smooth += 0.05 * start  # a small graph averages to one point
    return smooth * (start.std() / smooth.std())


def _affinities(edges: csr_array, place: np.ndarray) -> csr_array:
    """w, by rank of length, so that dense and sparse regions weigh alike. `place` renumbers."""
    owner = np.repeat(np.arange(len(place), dtype=np.int32), np.diff(edges.indptr))
    by_length = np.argsort(owner + edges.data / (2 * edges.data.max()))
    rank = np.arange(len(owner), dtype=np.int32) - edges.indptr[owner]
    kept = rank < _NEIGHBOURS
    weights = np.exp(-np.arange(_NEIGHBOURS, dtype=np.float32) / _DECAY)
    ends = place.astype(np.int32)[np.stack([owner[kept], edges.indices[by_length[kept]]])]
    one_way = csr_array(((weights / weights.sum())[rank[kept]], tuple(ends)), edges.shape)
    return one_way + one_way.T
