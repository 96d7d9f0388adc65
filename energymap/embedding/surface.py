"""Distances measured along the data, which the default metric uses.

Two things stand between a geodesic's plain length and a true map. A path hugs the inside of
every bend, as far as the barrier lets it, so it is laid back on the data before it is measured.
And images of large things lie further apart than images of small ones, so lengths may be
counted in local spacings. Each correction is kept only where it makes the distances flatter,
which needs no labels.
"""

from dataclasses import replace
from operator import itemgetter

import numpy as np
from scipy.spatial.distance import pdist, squareform

from energymap.embedding.mds import triangulate
from energymap.graph.knn import Graph
from energymap.graph.routes import route_tables
from energymap.neighbours.sampling import far_out, sample
from energymap.neighbours.search import Index

_TRIAL_LANDMARKS = 48, 16  # on a usual graph, and on a large one
_FLAT = 5e-4  # residual variance that is not worth improving on
_SPACING_FROM = 200  # points; fewer cannot tell a spacing from chance
_HULL = 12  # neighbours that stand for the data around a waypoint
_RIDGE = 0.05  # directions with less than this share of their spread count as off the data


def unflatness(between: np.ndarray) -> float:
    """Isomap's residual variance: what a plane cannot hold of the distances (m, m)."""
    wanted = squareform(between + between.T, checks=False)
    got = pdist(triangulate(between, 2).place(between))
    if len(between) < 4 or np.ptp(wanted) == 0 or np.ptp(got) == 0:
        return 0.0
    return float(1 - np.corrcoef(wanted, got)[0, 1] ** 2)


def flattest(whole: Graph, pruned: Graph, seed: int) -> Graph:
    """The graph with or without its vetoed edges, and with lengths in local spacings or not."""
    n = len(whole.points)
    trial = sample(np.flatnonzero(~far_out(whole.spacing())), _TRIAL_LANDMARKS[n > 20_000], seed)

    def judged(graph: Graph) -> tuple[float, Graph]:
        return unflatness(route_tables(graph, trial, True)[1][:, trial]), graph

    score, graph = judged(pruned)
    if score > _FLAT and pruned.vetoed:
        score, graph = min((score, graph), judged(whole), key=itemgetter(0))
    if score > _FLAT and n >= _SPACING_FROM:
        links = graph.matrix(np.ones(len(graph.edges)))
        spacing = links @ graph.spacing() / links.sum(axis=1)
        even_score, even = judged(replace(graph, scales=spacing / np.median(spacing)))
        if even_score < 0.9 * score - _FLAT:
            return even
    return graph


def laid_lengths(paths: np.ndarray, index: Index) -> np.ndarray:
    """Lengths of paths (P, T, D) with each waypoint moved to the plane of the nearest points."""
    waypoints = paths[:, 1:-1].reshape(-1, paths.shape[2])
    hull = index.points[index.search(waypoints, _HULL)]
    middle = hull.mean(axis=1)
    spokes = hull - middle[:, None]
    gram = spokes @ spokes.transpose(0, 2, 1)
    gram += _RIDGE * np.trace(gram, axis1=1, axis2=2)[:, None, None] * np.eye(gram.shape[1])
    shares = np.linalg.solve(gram, spokes @ (waypoints - middle)[..., None])
    laid = paths.copy()
    laid[:, 1:-1] = (middle + (shares * spokes).sum(axis=1)).reshape(laid[:, 1:-1].shape)
    return np.linalg.norm(np.diff(laid, axis=1), axis=2).sum(axis=1)
