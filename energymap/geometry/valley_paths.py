"""Paths in a valley: the routes that they start from, and a check of where they end up."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from torch import Tensor

from energymap.energies.knn import NeighbourEnergy
from energymap.geometry.solver import Geodesics, Solver
from energymap.graph.knn import Graph
from energymap.metrics.length import Metric, path_lengths
from energymap.metrics.valley import ValleyMetric
from energymap.neighbours.polylines import plain_lengths, resample

_LOST_SHARE, _LOST_WIDTHS = 0.2, 6  # of a route's length: more than straightening can remove


def valley_costs(graph: Graph, metric: ValleyMetric) -> csr_array:
    """(n, n): what the routes minimise from which paths start.

    On dense data the shortest route is the straightest. Elsewhere it takes long edges that skip
    bends, so an edge of length l costs l (l / s)^2, with s the mean length of the edges at its
    ends. That prefers short steps, and unlike a plain power of l does not seek out dense regions.
    """
    if isinstance(metric.energy, NeighbourEnergy) and metric.energy.is_dense:
        return graph.matrix(graph.spans)
    nodes = graph.edges.ravel()
    spacing = np.bincount(nodes, graph.spans.repeat(2)) / np.bincount(nodes)
    first, second = spacing[graph.edges.T]
    return graph.matrix(graph.spans**3 / (first * second))


def keeping_bends(solver: Solver, metric: Metric) -> Solver:
    """The solver, with a guard where the routes can be trusted: on dense, clean data."""
    energy = metric.energy if isinstance(metric, ValleyMetric) else None
    if isinstance(energy, NeighbourEnergy) and energy.is_dense and energy.is_clean:
        return _KeepingBends(solver, solver.waypoints, energy.width)
    return solver


@dataclass
class _KeepingBends:
    """Tension pulls a path out of a hairpin whose sides share one valley. It keeps its route."""

    solver: Solver
    waypoints: int
    width: float

    def solve(self, metric: Metric, routes: Tensor, lengths: Tensor | None) -> Geodesics:
        found = self.solver.solve(metric, routes, lengths)
        before = plain_lengths(routes)
        lost = before - plain_lengths(found.paths)
        cut = lost > (_LOST_SHARE * before).clamp(min=_LOST_WIDTHS * self.width)
        if cut.any():
            found.paths[cut] = resample(routes[cut], found.paths.shape[1])
            found.lengths[cut], found.converged[cut] = path_lengths(metric, found.paths[cut]), False
        return found
