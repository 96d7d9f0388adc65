"""Joins new points to a finished graph, each by itself."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array

from energymap.context import Context
from energymap.graph.knn import Graph, KnnGraph, edge_lengths
from energymap.graph.routes import walk
from energymap.metrics.length import Metric
from energymap.neighbours.search import spans


class Joins(NamedTuple):
    """Edges (q, k) from new points, nearest first, in the graph's own units of length."""

    near: np.ndarray
    weights: np.ndarray  # Riemannian; infinite for an edge that would be a shortcut
    spans: np.ndarray  # Euclidean


class Joiner:
    def __init__(self, graph: Graph, linking: KnnGraph, metric: Metric) -> None:
        self.graph, self.metric, self.k = graph, metric, linking.count(len(graph.points))
        self.index = linking.index(graph.points, Context())
        self.matrix = graph.matrix()

    def join(self, points: np.ndarray, context: Context) -> Joins:
        near = self.index.search(points, self.k + 1)
        owner = np.arange(len(points)).repeat(near.shape[1])
        used, local = np.unique(near.ravel(), return_inverse=True)
        ends = np.concatenate([points.astype(self.graph.points.dtype), self.graph.points[used]])
        edges = np.stack([owner, len(points) + local], axis=1)
        weights = edge_lengths(ends, edges, self.metric, context).reshape(near.shape)
        if self.graph.vetoed:
            # A point in a gap sides with its nearest node, or it would undo the veto.
            linked = self.matrix[near[owner, 0], near.ravel()].reshape(near.shape) > 0
            weights[:, 1:][~linked[:, 1:]] = np.inf
        scales = self.graph.scales
        unit = 1 if scales is None else np.sqrt(scales[near] * scales[near[:, :1]])
        return Joins(near, weights / unit, spans(self.graph.points, points, near) / unit)

    def routes(
        self, starts: np.ndarray, ends: np.ndarray, context: Context
    ) -> tuple[np.ndarray, np.ndarray]:
        """Points, and the rows (pairs, H) of them that lead from each start to its end.

        Edges only leave a start and only reach an end, so no pair is routed through another.
        """
        n, pairs = len(self.graph.points), len(starts)
        points = np.concatenate([self.graph.points, starts, ends], dtype=self.graph.points.dtype)
        near, weights, _ = self.join(points[n:], context)
        new = np.stack([n + np.arange(2 * pairs).repeat(near.shape[1]), near.ravel()])
        new[:, near.size // 2 :] = new[::-1, near.size // 2 :].copy()
        old = self.matrix.tocoo()
        edges = np.concatenate([np.stack([old.row, old.col]), new], axis=1).astype(np.int32)
        lengths = np.concatenate([old.data, weights.ravel()])
        matrix = coo_array((lengths, tuple(edges)), shape=(len(points),) * 2).tocsr()
        return points, walk(matrix, n + np.arange(pairs), n + pairs + np.arange(pairs))
