"""The default layout: MDS where the distances fit the map, and otherwise neighbours."""

from dataclasses import dataclass

import numpy as np

from energymap.embedding.fit import mds_fit
from energymap.embedding.mds import ClassicalMds
from energymap.embedding.neighbour import NeighbourEmbedding
from energymap.graph.knn import Graph


@dataclass(eq=False)
class AutoLayout(NeighbourEmbedding):
    most_stress: float = 0.1  # of the MDS map
    least_kept: float = 0.4  # of near points kept near, as MDS flattens clusters at no stress

    def chosen(self, graph: Graph, distances: np.ndarray, landmarks: np.ndarray) -> ClassicalMds:
        if graph.unfolding is None:
            stress, kept = mds_fit(distances, landmarks, self.n_components)
            if stress > self.most_stress or kept < self.least_kept:
                return self
        return ClassicalMds(self.n_components)
