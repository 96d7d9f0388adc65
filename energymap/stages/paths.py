"""Paths through a fitted map, and the rows that stand for its points."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array
from torch import Tensor

from energymap.context import Context
from energymap.embedding.detail import Decoder
from energymap.embedding.inverse import low_energy_blend
from energymap.energies.knn import NeighbourEnergy, neighbour_count
from energymap.geometry.distances import denoised
from energymap.geometry.geodesics import solve_all, symmetrically
from energymap.geometry.solver import Geodesics, Unrefined
from energymap.geometry.valley_paths import keeping_bends, valley_costs
from energymap.graph.routes import route_distances, walk
from energymap.metrics.valley import ValleyMetric
from energymap.neighbours.search import Index, spans
from energymap.stages.fitted import FittedMap

_SHARES = 1.0, 0.5, 0.25  # of the way from the nearest row to a blend, tried in turn


def geodesic(
    fitted: FittedMap, starts: np.ndarray, ends: np.ndarray, context: Context
) -> Geodesics:
    """Between encoded points (pairs, D), in the codec's space."""

    def solve(a: Tensor, b: Tensor) -> Geodesics:
        points, nodes = _routes(fitted, a.cpu().numpy(), b.cpu().numpy(), context)
        used, local = np.unique(nodes, return_inverse=True)
        points, nodes = points[used], local.reshape(nodes.shape)
        solver = keeping_bends(fitted.solver, fitted.metric)
        return solve_all(solver, fitted.metric, context.tensor(points), nodes, None)

    return symmetrically(solve, context.tensor(starts), context.tensor(ends))


def route_costs(fitted: FittedMap) -> csr_array:
    """(n, n): what the routes behind `geodesic` minimise."""
    if isinstance(fitted.metric, ValleyMetric):
        return valley_costs(fitted.graph, fitted.metric)
    return fitted.graph.matrix()


def path_rows(
    fitted: FittedMap, paths: np.ndarray, ends: np.ndarray, context: Context
) -> np.ndarray:
    """Encoded paths (pairs, T, D) as rows (pairs, T, F) between exactly `ends` (pairs, 2, F)."""
    refined = not isinstance(fitted.solver, Unrefined)
    rows = decoder(fitted, context)
    return np.stack([rows.path(*pair, refined) for pair in zip(paths, ends, strict=True)])


def decode(fitted: FittedMap, points: np.ndarray, context: Context) -> np.ndarray:
    """Rows (..., F) for points (..., D), with the detail of the fitted rows near them."""
    rows = decoder(fitted, context).decode(points.reshape(-1, points.shape[-1]))
    return rows.reshape(*points.shape[:-1], -1)


def decoder(fitted: FittedMap, context: Context) -> Decoder:
    return Decoder(fitted.codec, fitted.index, fitted.rows, fitted.row_of_node, context)


def distances_from(fitted: FittedMap, points: np.ndarray) -> np.ndarray:
    """(q, fitted rows): the plain lengths of the graph's routes from encoded points (q, D)."""
    near = fitted.index.search(points, 1)
    step = spans(fitted.graph.points, points, near)
    # A fitted row may round apart when it is encoded again.
    step[step < 1e-4 * np.median(fitted.graph.spans)] = 0
    graph = replace(fitted.graph, scales=None)
    if isinstance(fitted.energy, NeighbourEnergy) and not fitted.energy.is_clean:
        graph = denoised(graph, neighbour_count(fitted.index))
    return (route_distances(graph, near[:, 0], True) + step)[:, fitted.node_of_row]


def nearest_rows(fitted: FittedMap, points: np.ndarray) -> np.ndarray:
    """The fitted rows that an encoded path (T, D) passes: each once, in order."""
    nodes = fitted.index.search(points, 1)[:, 0]
    last = nodes[-1:]  # stays last, though the path may have come near it before
    passed = nodes[np.sort(np.unique(nodes, return_index=True)[1])]
    return fitted.row_of_node[np.concatenate([passed[passed != last], last])]


def inverse_transform(fitted: FittedMap, coordinates: np.ndarray, context: Context) -> np.ndarray:
    """Rows that map at least as near to `coordinates` as any fitted row does.

    Each is a low-energy blend of the rows that map nearby. Where the map has hidden a dimension a
    blend may map elsewhere, and is then drawn back to the nearest row.
    """
    mapped, points = fitted.embedded.coordinates, fitted.graph.points
    nearest = Index(mapped).search(coordinates, 1)[:, 0]
    allowed = np.linalg.norm(mapped[nearest] - coordinates, axis=1)
    blends = low_energy_blend(coordinates, mapped, points, fitted.metric, context)
    waiting, moved = np.flatnonzero(allowed > 0), np.zeros(len(nearest), dtype=bool)
    for share in _SHARES:
        if len(waiting) == 0:
            break
        start = points[nearest[waiting]]
        tried = start + share * (blends[waiting] - start)
        miss = np.linalg.norm(fitted.place(tried, context) - coordinates[waiting], axis=1)
        near = miss <= allowed[waiting]
        blends[waiting[near]], moved[waiting[near]] = tried[near], True
        waiting = waiting[~near]
    rows = decoder(fitted, context)
    parts = [rows.fitted_rows(nearest[~moved])] if not moved.all() else []
    parts += [rows.decode(blends[moved])] if moved.any() else []
    return np.concatenate(parts)[np.argsort(np.argsort(moved, kind="stable"))]


def _routes(
    fitted: FittedMap, starts: np.ndarray, ends: np.ndarray, context: Context
) -> tuple[np.ndarray, np.ndarray]:
    """Points, and the rows (pairs, H) of them that lead from each start to its end."""
    if not isinstance(fitted.metric, ValleyMetric):
        return fitted.routes(starts, ends, context)
    points, given = fitted.graph.points, np.concatenate([starts, ends])
    first, last = fitted.index.search(given, 1).reshape(2, -1)
    nodes = walk(route_costs(fitted), first, last)
    own = len(points) + np.arange(len(given)).reshape(2, -1)
    return np.concatenate([points, given], dtype=points.dtype), np.c_[own[0], nodes, own[1]]
