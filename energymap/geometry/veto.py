"""Lets the energy veto the edges that short-circuit the data.

One edge across a gap ruins every distance. A metric harsh enough to outprice it also makes
routes wander on the data, so the harsh one only judges: an edge goes if harsh routes from most
starting points reach its two ends by ways of very different length. An edge of a true loop
stays, because the routes pass through it.
"""

from dataclasses import replace

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import minimum_spanning_tree

from energymap.geometry.graph import Graph, find_pieces
from energymap.geometry.routes import route_tables
from energymap.geometry.sampling import neighbour_spacing, sample

_JUDGES = 16
_MAJORITY = 10
_DETOUR = 6.0  # in neighbourhood radii
_RESOLVED = 2048  # the radius is that among this many points: the energy sees nothing finer


def veto_shortcuts(graph: Graph, strictness: float, seed: int) -> Graph:
    """`strictness` multiplies what an edge costs beyond its Euclidean length."""
    n, (a, b), spans = len(graph.points), graph.edges.T, graph.spans
    harsh = spans + strictness * (graph.weights - spans).clip(min=0)
    judges = sample(np.arange(n), _JUDGES, seed)
    ways = route_tables(replace(graph, weights=harsh), judges, True)[1]
    radius = neighbour_spacing(sample(graph.points, _RESOLVED, seed), 10)
    allowed = spans + _DETOUR * radius
    keep = sum(np.abs(way[a] - way[b]) > allowed for way in ways) < _MAJORITY
    if keep.all():
        return graph
    pieces, piece = find_pieces(graph.edges[keep], n)
    if pieces > 1:
        keep[_cheapest_links(piece[graph.edges], harsh, pieces)] = True
    edges, weights, spans = graph.edges[keep], graph.weights[keep], spans[keep]
    return Graph(graph.points, edges, weights, spans, graph.pieces, int((~keep).sum()))


def _cheapest_links(ends: np.ndarray, costs: np.ndarray, pieces: int) -> np.ndarray:
    """The rows of `ends` (E, 2) that join all the pieces again at the least cost."""
    rows = np.flatnonzero(ends[:, 0] != ends[:, 1])
    rows = rows[np.argsort(costs[rows], kind="stable")]
    pairs, ranks = np.unique(np.sort(ends[rows], axis=1), axis=0, return_index=True)
    tree = minimum_spanning_tree(coo_array((ranks + 1.0, tuple(pairs.T)), shape=(pieces, pieces)))
    return rows[tree.data.astype(int) - 1]
