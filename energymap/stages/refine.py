"""The refine stage: geodesics between the anchors."""

from dataclasses import dataclass
from math import isqrt

import numpy as np

from energymap.context import Context
from energymap.geometry.geodesics import batches
from energymap.geometry.solver import Solver, Unrefined
from energymap.graph.knn import Graph
from energymap.graph.routes import Routes, route_lengths
from energymap.metrics.length import Metric
from energymap.neighbours.polylines import plain_lengths, resample
from energymap.records import Record

_SHOWN = 32  # the paths among this many anchors are kept, for figures and the report
_WAYPOINTS = 33


@dataclass(eq=False)
class Refinement(Record):
    distances: np.ndarray  # (pairs,) as the map measures them
    shrinkage: np.ndarray  # (pairs,) those over the same measure of the graph's routes
    lengths: np.ndarray  # (pairs,) Riemannian
    converged: np.ndarray  # (pairs,)
    shown: np.ndarray  # (s,) the pairs whose paths were kept
    paths: np.ndarray  # (s, 33, D)


def refine(
    context: Context,
    solver: Solver,
    metric: Metric,
    graph: Graph,
    routes: Routes,
    straight: bool,
    measure: str,
) -> Refinement | None:
    if isinstance(solver, Unrefined) and not straight:
        return None
    nodes, known = (routes.nodes[:, [0, -1]], None) if straight else (routes.nodes, routes.lengths)
    solve, blocks = batches(solver, metric, context.tensor(graph.points), nodes, known)
    anchors = isqrt(2 * len(nodes)) + 1
    shown = np.flatnonzero(np.triu_indices(anchors, 1)[1] < _SHOWN)

    def work(batch: int) -> list[np.ndarray]:
        paths, lengths, converged = solve(blocks[batch])
        distances = lengths if measure == "riemannian" else plain_lengths(paths)
        kept = resample(paths[context.tensor(np.isin(blocks[batch], shown))], _WAYPOINTS)
        return [x.cpu().numpy() for x in (distances, lengths, converged, kept)]

    parts = zip(*context.map(work, len(blocks), "geodesics"), strict=True)
    distances, lengths, converged, paths = map(np.concatenate, parts)
    before = graph.weights if measure == "riemannian" else graph.spans
    shrinkage = distances / route_lengths(graph, before, routes.nodes)
    return Refinement(distances, shrinkage, lengths, converged, shown, paths)
