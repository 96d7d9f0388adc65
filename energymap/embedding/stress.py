"""Stress minimisation: fits the distances themselves, where classical MDS fits their squares."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

from energymap.embedding.mds import ClassicalMds, Layout
from energymap.errors import require_count
from energymap.graph.interpolation import interpolate


@dataclass(eq=False)
class StressLayout(Layout):
    method: ClassVar[str] = "stress"

    def place(self, distances: np.ndarray, near: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return interpolate(self.coordinates, near, weights)


@dataclass(eq=False)
class Stress(ClassicalMds):
    steps: int = 50

    def __post_init__(self) -> None:
        super().__post_init__()
        require_count("embed.steps", self.steps)

    def fit(
        self, distances: np.ndarray, landmarks: np.ndarray, edges: csr_array, seed: int
    ) -> Layout:
        from sklearn.manifold import smacof

        start = super().fit(distances, landmarks, edges, seed)
        between = distances[:, landmarks]
        fixed = smacof(
            (between + between.T) / 2,
            init=start.coordinates[landmarks],
            n_init=1,
            max_iter=2 * self.steps,
            eps=0.0,
        )[0]
        points = start.coordinates.copy()
        # Each point minimises its own stress against the landmarks, by majorisation.
        for rows in np.array_split(np.arange(len(points)), distances.size // 2**16 + 1):
            wanted, block = distances[:, rows].T.copy(), points[rows]
            for _ in range(self.steps):
                apart = cdist(block, fixed)
                pull = np.divide(wanted, apart, out=apart, where=apart > 0)
                block = pull.sum(axis=1, keepdims=True) * block - pull @ fixed
                block = fixed.mean(axis=0) + block / len(fixed)
            points[rows] = block
        return StressLayout(points, start.triangulation)
