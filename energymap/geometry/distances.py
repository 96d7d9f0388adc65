"""Lengths of a graph's edges without the noise of their ends."""

from dataclasses import replace

import numpy as np

from energymap.graph.knn import Graph
from energymap.neighbours.search import spans

_ROUNDS = 2


def denoised(graph: Graph, count: int) -> Graph:
    """The graph with its edges measured after each point has moved towards its neighbours' mean.

    Noise adds about the same length to every edge, so a route's length would count its steps
    rather than the distance covered. `count` is how many neighbours the data allows to be
    averaged: at 2 no point moves, and from the graph's mean degree on they move all the way.
    """
    points, links = graph.points, graph.matrix(np.ones(len(graph.edges), graph.points.dtype))
    degree = links.sum(axis=1)[:, None]
    share = min((count - 2) / max(float(degree.mean()) - 2, 1), 1) ** 2
    for _ in range(_ROUNDS):
        points = points + share * ((links @ points + points) / (degree + 1) - points)
    blocks = np.array_split(graph.edges, len(graph.edges) * points.shape[1] // 2**20 + 1)
    lengths = np.concatenate([spans(points, points[b[:, 0]], b[:, 1:])[:, 0] for b in blocks])
    # Points with the same links meet at one mean, and different rows must stay apart.
    lengths = np.maximum(lengths, 0.01 * graph.spans)
    # Edges that only noise made are now long, and routes of least squared length avoid them.
    return replace(graph, weights=lengths**2, spans=lengths)
