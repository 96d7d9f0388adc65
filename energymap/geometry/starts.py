"""The graph routes from which paths in a valley start."""

import numpy as np

from energymap.graph.knn import Graph
from energymap.graph.routes import walk


def valley_routes(graph: Graph, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Nodes (P, H) from each node of `starts` to its node of `ends`.

    The shortest route takes long edges, which skip the bends of the data. Here an edge of length
    l costs l (l / s)^2, with s the mean length of the edges at its ends. That prefers many short
    steps, and unlike a plain power of l it does not detour through dense regions.
    """
    nodes = graph.edges.ravel()
    spacing = np.bincount(nodes, graph.spans.repeat(2)) / np.bincount(nodes)
    first, second = spacing[graph.edges.T]
    return walk(graph.matrix(graph.spans**3 / (first * second)), starts, ends)
