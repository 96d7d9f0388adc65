"""New points among the points of a finished graph, each by itself."""

from functools import cached_property

import numpy as np
from scipy.sparse import coo_array, csr_array

from energymap.context import Context
from energymap.graph.knn import Graph, KnnGraph, edge_lengths
from energymap.graph.routes import walk
from energymap.metrics.length import Metric
from energymap.neighbours.search import Index


class Surroundings:
    """Finds the nodes around new points."""

    def __init__(self, graph: Graph, linking: KnnGraph) -> None:
        self.graph, self.k = graph, linking.count(len(graph.points))
        self.index: Index = linking.index(graph.points, Context())

    def nodes(self, points: np.ndarray) -> np.ndarray:
        """(q, k + 1), nearest first.

        A node that is not linked to the nearest may lie across a fold. The nearest takes its place.
        """
        near = self.index.search(points, self.k + 1)
        linked = self._links[near[:, 0].repeat(near.shape[1]), near.ravel()]
        return np.where(linked.reshape(near.shape), near, near[:, :1])

    def routes(
        self, starts: np.ndarray, ends: np.ndarray, metric: Metric, context: Context
    ) -> tuple[np.ndarray, np.ndarray]:
        """Points, and the rows (pairs, H) of them that lead from each start to its end.

        Edges only leave a start and only reach an end, so no pair is routed through another.
        """
        n, pairs = len(self.graph.points), len(starts)
        points = np.concatenate([self.graph.points, starts, ends], dtype=self.graph.points.dtype)
        near = self.nodes(points[n:])
        new = np.stack([n + np.arange(2 * pairs).repeat(near.shape[1]), near.ravel()], axis=1)
        new = np.unique(new, axis=0)
        used, local = np.unique(new, return_inverse=True)
        weights = edge_lengths(points[used], local.reshape(new.shape), metric, context)
        if self.graph.scales is not None:
            weights /= self.graph.scales[new[:, 1]]
        new = np.where(new[:, :1] < n + pairs, new, new[:, ::-1])
        old = self._matrix.tocoo()
        edges = np.concatenate([np.stack([old.row, old.col]), new.T], axis=1).astype(np.int32)
        lengths = np.concatenate([old.data, weights])
        matrix = coo_array((lengths, tuple(edges)), shape=(len(points),) * 2).tocsr()
        return points, walk(matrix, n + np.arange(pairs), n + pairs + np.arange(pairs))

    @cached_property
    def _matrix(self) -> csr_array:
        return self.graph.matrix()

    @cached_property
    def _links(self) -> csr_array:
        return self.graph.matrix(np.ones(len(self.graph.edges), dtype=bool))
