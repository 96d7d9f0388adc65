"""Shortest routes through the graph, as the starts of geodesics."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from energymap.graph.knn import Graph
from energymap.records import Record

_TREE_CELLS = 2**22  # nodes of all the shortest-path trees held at once


@dataclass(eq=False)
class Routes(Record):
    nodes: np.ndarray  # (P, H) rows of the graph's points; a short route repeats its first
    lengths: np.ndarray  # (P,) Riemannian


def find_routes(graph: Graph, starts: np.ndarray, ends: np.ndarray) -> Routes:
    """The shortest route from each node of `starts` (P,) to its node of `ends` (P,)."""
    nodes = walk(graph.matrix(), starts, ends)
    return Routes(nodes, route_lengths(graph, graph.weights, nodes))


def route_lengths(graph: Graph, lengths: np.ndarray, nodes: np.ndarray) -> np.ndarray:
    """The sums of the edges' `lengths` (E,) along the routes `nodes` (P, H)."""
    hops = graph.matrix(lengths)[nodes[:, :-1].ravel(), nodes[:, 1:].ravel()]
    return hops.reshape(len(nodes), -1).sum(axis=1)


def walk(matrix: csr_array, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The nodes (P, H) of the shortest routes."""
    parts = []
    for block in _blocks(np.unique(starts), matrix.shape[0]):
        parent = dijkstra(matrix, indices=block, return_predecessors=True)[1]
        parent[np.arange(len(block)), block] = block
        pairs = np.flatnonzero(np.isin(starts, block))
        tree = np.searchsorted(block, starts[pairs])
        trail = [ends[pairs], parent[tree, ends[pairs]]]
        while (trail[-1] != starts[pairs]).any():
            trail.append(parent[tree, trail[-1]])
        parts.append((pairs, np.stack(trail[::-1], axis=1)))
    nodes = np.repeat(starts[:, None], max((part.shape[1] for _, part in parts), default=2), axis=1)
    for pairs, part in parts:
        nodes[pairs, -part.shape[1] :] = part
    return nodes


def route_distances(graph: Graph, sources: np.ndarray, plain: bool) -> np.ndarray:
    """(sources, n): the cheapest routes' Riemannian lengths, or their Euclidean ones if `plain`."""
    matrix, n = graph.matrix(), len(graph.points)
    if not plain or np.array_equal(graph.weights, graph.spans):
        return dijkstra(matrix, indices=sources)
    distances, measures = np.empty((len(sources), n)), graph.matrix(graph.scaled(graph.spans))
    for rows in _blocks(np.arange(len(sources)), n):
        parent = dijkstra(matrix, indices=sources[rows], return_predecessors=True)[1]
        parent[np.arange(len(rows)), sources[rows]] = sources[rows]
        steps = measures[np.tile(np.arange(n), len(rows)), parent.ravel()].reshape(-1, n)
        distances[rows] = list(map(_sum_to_root, steps, parent.astype(np.intp)))
    return distances


def distances_from(graph: Graph, sources: np.ndarray, plain: bool) -> np.ndarray:
    """(sources, n): the distances that a map of this graph keeps."""
    if graph.unfolding is None:
        return route_distances(graph, sources, plain)
    distances = graph.unfolding.between(graph.points[sources], graph.points)
    distances[np.arange(len(sources)), sources] = 0  # but for rounding
    return distances


def _sum_to_root(steps: np.ndarray, parent: np.ndarray) -> np.ndarray:
    """Pointer jumping: each round doubles how far up its tree every node has summed."""
    while not np.array_equal(above := parent[parent], parent):
        steps, parent = steps + steps[parent], above
    return steps


def _blocks(sources: np.ndarray, n: int) -> list[np.ndarray]:
    size = max(_TREE_CELLS // n, 1)
    return [sources[i : i + size] for i in range(0, len(sources), size)]
