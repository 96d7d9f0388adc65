"""The default layout: MDS where the distances fit the map, and otherwise neighbours."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import orthogonal_procrustes
from scipy.sparse import csr_array

from energymap.embedding.fit import mds_fit
from energymap.embedding.mds import ClassicalMds, Layout
from energymap.embedding.neighbour import NeighbourEmbedding
from energymap.graph.knn import Graph
from energymap.neighbours.sampling import sample


@dataclass(eq=False)
class AutoLayout(NeighbourEmbedding):
    most_stress: float = 0.1  # of the MDS map
    least_kept: float = 0.4  # of near points kept near, as MDS flattens clusters at no stress

    def fits(self, graph: Graph, distances: np.ndarray, landmarks: np.ndarray) -> bool:
        if graph.unfolding is not None:
            return True
        stress, kept = mds_fit(distances, landmarks, self.n_components)
        # Many axes hold any distances roughly, so each further pair must keep as much of the rest.
        wanted = 1 - (1 - self.least_kept) ** max(self.n_components / 2, 1)
        return stress <= self.most_stress and kept >= wanted


def lay_out(
    solver: ClassicalMds, graph: Graph, distances: np.ndarray, landmarks: np.ndarray, seed: int
) -> Layout:
    """The map that an option of the `embed` group makes of the graph and its distances."""
    if isinstance(solver, AutoLayout) and solver.fits(graph, distances, landmarks):
        layout = ClassicalMds(solver.n_components).fit(
            distances, landmarks, csr_array((0, 0)), seed
        )
        # The points come sorted along a fixed direction, so this survives a change of data or seed.
        signs = np.where(np.linspace(-1, 1, len(graph.points)) @ layout.coordinates < 0, -1, 1)
        layout.coordinates *= signs
        layout.triangulation.projector *= signs
        return layout
    if not isinstance(solver, NeighbourEmbedding):
        return solver.fit(distances, landmarks, graph.matrix(), seed)
    guide = solver.guide(graph.points, distances, landmarks, seed)
    layout = solver.fit(*guide, graph.matrix(), seed)
    layout.coordinates = _turned_to_principal_axes(layout.coordinates, graph.points)
    return layout


def _turned_to_principal_axes(coordinates: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The layout has no axes of its own, and those of the points do not depend on the seed."""
    some = sample(np.arange(len(points)), 5000, 0)
    centred = points[some] - points[some].mean(axis=0, dtype=np.float64)
    axes = np.linalg.svd(centred, full_matrices=False)[2][: coordinates.shape[1]].T
    axes = axes * np.sign(axes[np.abs(axes).argmax(axis=0), range(axes.shape[1])])
    target = np.pad(centred @ axes, [(0, 0), (0, coordinates.shape[1] - axes.shape[1])])
    return coordinates @ orthogonal_procrustes(coordinates[some], target)[0]
