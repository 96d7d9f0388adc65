"""The refine stage: geodesics between the anchors."""

from dataclasses import dataclass
from math import isqrt

import numpy as np

from energymap.context import Context
from energymap.geometry.geodesics import batch_size, batches, solve_batch
from energymap.geometry.solver import Solver, Unrefined
from energymap.geometry.valley_paths import keeping_bends, valley_costs
from energymap.graph.knn import Graph
from energymap.graph.routes import Routes, route_lengths, walk
from energymap.metrics.length import Metric
from energymap.metrics.valley import ValleyMetric
from energymap.neighbours.polylines import plain_lengths, resample
from energymap.records import Record

_SHOWN = 32  # the paths among this many anchors are kept, for figures and the report
_WAYPOINTS = 33
_FEWEST_GPU_BATCHES = 8  # a batch is what a process takes and what a checkpoint keeps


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
    nodes, known = _starts(metric, graph, routes, straight)
    solver, points = keeping_bends(solver, metric), context.tensor(graph.points)
    size = batch_size(solver, points, nodes)
    if context.device.type == "cuda":
        size = min(size, -(-len(nodes) // _FEWEST_GPU_BATCHES))
    blocks = batches(len(nodes), context.agree(size, "paths"))
    anchors = isqrt(2 * len(nodes)) + 1
    shown = np.flatnonzero(np.triu_indices(anchors, 1)[1] < _SHOWN)

    def work(batch: int) -> list[np.ndarray]:
        paths, lengths, converged = solve_batch(solver, metric, points, nodes, known, blocks[batch])
        distances = lengths if measure == "riemannian" else plain_lengths(paths)
        kept = resample(paths[context.tensor(np.isin(blocks[batch], shown))], _WAYPOINTS)
        return [x.cpu().numpy() for x in (distances, lengths, converged, kept)]

    parts = zip(*context.map(work, len(blocks), "geodesics"), strict=True)
    distances, lengths, converged, paths = map(np.concatenate, parts)
    before = graph.weights if measure == "riemannian" else graph.spans
    shrinkage = distances / route_lengths(graph, before, routes.nodes)
    return Refinement(distances, shrinkage, lengths, converged, shown, paths)


def _starts(
    metric: Metric, graph: Graph, routes: Routes, straight: bool
) -> tuple[np.ndarray, np.ndarray | None]:
    """Nodes (pairs, H), and their Riemannian lengths where the graph has measured them."""
    ends = routes.nodes[:, [0, -1]]
    if straight:
        return ends, None
    if isinstance(metric, ValleyMetric):
        return walk(valley_costs(graph, metric), ends[:, 0], ends[:, 1]), None
    return routes.nodes, routes.lengths
