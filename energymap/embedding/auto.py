"""The default layout: MDS where the distances fit the map, and otherwise neighbours."""

from dataclasses import dataclass

import numpy as np

from energymap.embedding.fit import mds_fit
from energymap.embedding.mds import ClassicalMds, Layout
from energymap.embedding.neighbour import NeighbourEmbedding
from energymap.graph.knn import Graph


@dataclass(eq=False)
class AutoLayout(NeighbourEmbedding):
    most_stress: float = 0.1  # of the MDS map
    least_kept: float = 0.4  # of near points kept near, as MDS flattens clusters at no stress

    def fits(self, graph: Graph, distances: np.ndarray, landmarks: np.ndarray) -> bool:
        if graph.unfolding is not None:
            return True
        stress, kept = mds_fit(distances, landmarks, self.n_components)
        return stress <= self.most_stress and kept >= self.least_kept


def lay_out(
    solver: ClassicalMds, graph: Graph, distances: np.ndarray, landmarks: np.ndarray, seed: int
) -> Layout:
    """The map that an option of the `embed` group makes of the graph and its distances."""
    if isinstance(solver, AutoLayout) and solver.fits(graph, distances, landmarks):
        solver = ClassicalMds(solver.n_components)
    if isinstance(solver, NeighbourEmbedding):
        distances, landmarks = solver.guide(graph.points, distances, landmarks, seed)
    return solver.fit(distances, landmarks, graph.matrix(), seed)
