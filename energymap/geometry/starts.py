"""The graph routes from which paths in a valley start."""

import numpy as np

from energymap.energies.knn import NeighbourEnergy
from energymap.graph.knn import Graph
from energymap.graph.routes import walk
from energymap.metrics.valley import ValleyMetric


def valley_routes(
    graph: Graph, metric: ValleyMetric, starts: np.ndarray, ends: np.ndarray
) -> np.ndarray:
    """Nodes (P, H) from each node of `starts` to its node of `ends`.

    On dense data the shortest route is the straightest. Elsewhere it takes long edges that skip
    bends, so an edge of length l costs l (l / s)^2, with s the mean length of the edges at its
    ends. That prefers short steps, and unlike a plain power of l does not seek out dense regions.
    """
    if isinstance(metric.energy, NeighbourEnergy) and metric.energy.is_dense:
        return walk(graph.matrix(graph.spans), starts, ends)
    nodes = graph.edges.ravel()
    spacing = np.bincount(nodes, graph.spans.repeat(2)) / np.bincount(nodes)
    first, second = spacing[graph.edges.T]
    return walk(graph.matrix(graph.spans**3 / (first * second)), starts, ends)
