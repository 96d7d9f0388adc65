"""Lets the energy veto the edges that short-circuit the data.

One edge across a gap ruins every distance. A metric harsh enough to outprice it also makes
routes wander on the data, so the harsh one only judges: an edge goes if harsh routes from most
starting points reach its two ends by ways of very different length. An edge of a true loop
stays, because the routes pass through it.
"""

from dataclasses import replace

import numpy as np
from scipy.sparse import coo_array, eye_array
from scipy.sparse.csgraph import minimum_spanning_tree

from energymap.graph.knn import Graph, find_pieces
from energymap.graph.routes import route_tables
from energymap.neighbours.sampling import RESOLVED, neighbour_spacing, sample

_JUDGES = 16
_MAJORITY = 10
_DETOUR = 5.0  # in neighbourhood radii
_TRUSTED = 4.0  # the most times its span that a kept edge costs, lest routes shun a chance gap
_ALIGNED = 0.9  # the share of their spread that points on a curve have along it


def veto_shortcuts(graph: Graph, strictness: float, seed: int) -> Graph:
    """`strictness` multiplies what an edge costs beyond its Euclidean length."""
    n, (a, b), spans = len(graph.points), graph.edges.T, graph.spans
    surplus = np.square(strictness * (graph.weights / spans - 1).clip(min=0))
    dear = np.flatnonzero(surplus > 0.1)
    surplus[dear[_woven(graph, dear)]] = 0
    harsh = spans * (1 + surplus.clip(max=1e12))
    ways = route_tables(replace(graph, weights=harsh), sample(np.arange(n), _JUDGES, seed), True)[1]
    allowed = spans + _DETOUR * neighbour_spacing(sample(graph.points, RESOLVED, seed), 10)
    keep = np.sum([np.abs(way[a] - way[b]) > allowed for way in ways], axis=0) < _MAJORITY
    weights = np.minimum(graph.weights, _TRUSTED * spans)
    if keep.all():
        return replace(graph, weights=weights)
    keep[~keep] = _continue_curves(graph, keep)
    pieces, piece = find_pieces(graph.edges[keep], n)
    if pieces > 1:
        keep[_cheapest_links(piece[graph.edges], harsh, pieces)] = True
    edges, weights, spans = graph.edges[keep], weights[keep], spans[keep]
    return Graph(graph.points, edges, weights, spans, graph.pieces, int((~keep).sum()))


def _woven(graph: Graph, rows: np.ndarray) -> np.ndarray:
    """Which of these edges are short and join points that share half their neighbours.

    A dip in a sampled density along such an edge is chance, and is not held against it.
    """
    links, (a, b) = graph.matrix(np.ones(len(graph.edges), dtype=np.int32)), graph.edges[rows].T
    blocks = np.array_split(np.arange(len(rows)), len(rows) // 2**16 + 1)
    shared = 2 + np.concatenate([(links[a[k]] * links[b[k]]).sum(axis=1) for k in blocks])
    size, spacing = np.diff(links.indptr) + 1, graph.spacing()
    short = graph.spans[rows] <= 1.1 * np.minimum(spacing[a], spacing[b])
    return short & (shared >= (size[a] + size[b] - shared) / 2)


def _continue_curves(graph: Graph, keep: np.ndarray) -> np.ndarray:
    """Which dropped edges have the data for three hops around both their ends in one line.

    Along a thin loop, chance leaves gaps as empty as any between two folds.
    """
    links, points, aligned = graph.matrix(keep), graph.points, []
    links.eliminate_zeros()
    links += eye_array(len(points), dtype=bool, format="csr")
    for ends in np.array_split(graph.edges[~keep], int((~keep).sum()) // 64 + 1):
        around = links[ends.ravel()] @ links @ links
        sides = around @ points / np.diff(around.indptr)[:, None]
        owner, other = around.nonzero()
        axis, edge = sides[::2] - sides[1::2], owner // 2
        spoke = points[other] - (sides[::2] + sides[1::2])[edge] / 2
        inline = np.bincount(edge, np.square((axis[edge] * spoke).sum(axis=1)))
        total = np.bincount(edge, np.square(spoke).sum(axis=1)) * np.square(axis).sum(axis=1)
        aligned.append(inline > _ALIGNED * total)
    return np.concatenate(aligned)


def _cheapest_links(ends: np.ndarray, costs: np.ndarray, pieces: int) -> np.ndarray:
    """The rows of `ends` (E, 2) that join all the pieces again at the least cost."""
    rows = np.flatnonzero(ends[:, 0] != ends[:, 1])
    rows = rows[np.argsort(costs[rows], kind="stable")]
    pairs, ranks = np.unique(np.sort(ends[rows], axis=1), axis=0, return_index=True)
    tree = minimum_spanning_tree(coo_array((ranks + 1.0, tuple(pairs.T)), shape=(pieces, pieces)))
    return rows[tree.data.astype(int) - 1]
