"""The graph through which the page finds routes, and the geodesics that the run refined."""

import numpy as np
from scipy.sparse import coo_array, csr_array, triu
from scipy.sparse.csgraph import dijkstra, minimum_spanning_tree

from energymap.neighbours.search import Index
from energymap.report.findings import RefinedPaths
from energymap.report.page.packing import Json, pack, pack_coordinates

MOST_EDGES = 1_300_000  # about 10 MB of the page
_NEIGHBOURS = 10


def graph(links: csr_array, nodes: np.ndarray) -> Json:
    """The graph among the `nodes` (rows on the page,) of `links`, each edge once."""
    kept, node_of_dot = np.unique(nodes, return_inverse=True)
    edges = triu(links).tocsr() if len(kept) == links.shape[0] else contracted(links, kept)
    exact = len(kept) == links.shape[0] and edges.nnz <= MOST_EDGES
    if edges.nnz > MOST_EDGES:
        edges = thinned(edges, MOST_EDGES)
    edges.sort_indices()
    unit = float(np.median(edges.data))  # keeps any lengths within the range of float32
    return {
        "exact": exact,
        "nodes": pack(node_of_dot, "i4"),
        "degrees": pack(np.diff(edges.indptr), "i4"),
        "targets": pack(edges.indices, "i4"),
        "lengths": pack((edges.data / unit).clip(max=1e37)),
        "unit": unit,
    }


def contracted(links: csr_array, kept: np.ndarray) -> csr_array:
    """The upper triangle of a graph on the ascending nodes `kept`.

    Every other node joins the nearest kept one, and an edge between two such cells is as long as
    the shortest way across their border. So each route stands for a real one of that length.
    """
    reach, _, source = dijkstra(links, indices=kept, min_only=True, return_predecessors=True)
    cell, edges = np.searchsorted(kept, source), triu(links).tocoo()
    a, b = cell[edges.row], cell[edges.col]
    lengths = (reach[edges.row] + edges.data + reach[edges.col])[a != b]
    codes = (np.minimum(a, b) * len(kept) + np.maximum(a, b))[a != b]
    order = np.argsort(codes)
    first = np.flatnonzero(np.diff(codes[order], prepend=-1))
    ends = np.array(np.divmod(codes[order[first]], len(kept)), np.int32)
    shortest = np.minimum.reduceat(lengths[order], first)
    return csr_array((shortest, tuple(ends)), shape=(len(kept),) * 2)


def thinned(upper: csr_array, most: int) -> csr_array:
    """`most` edges: a spanning tree, and then each node's shortest ones."""
    edges, tree = upper.tocoo(), minimum_spanning_tree(upper)
    by_length = np.argsort(edges.data)
    ends = np.stack([edges.row, edges.col], axis=1)[by_length].ravel()
    by_node, rank = np.argsort(ends, kind="stable"), np.empty(len(ends), int)
    rank[by_node] = np.arange(len(ends)) - np.searchsorted(ends[by_node], ends[by_node])
    rank = rank.reshape(-1, 2).min(axis=1)
    rank[np.ravel((tree + tree.T)[ends[::2], ends[1::2]]) > 0] = -1
    kept = by_length[np.argsort(rank, kind="stable")[:most]]
    return coo_array((edges.data[kept], (edges.row[kept], edges.col[kept])), upper.shape).tocsr()


def geodesics(
    paths: RefinedPaths,
    ends: np.ndarray,
    waypoints: np.ndarray,
    points: np.ndarray,
    axes: np.ndarray,
) -> Json:
    """`ends` (pairs, 2) are dots; `waypoints` lie among the dots' `points`, which map to `axes`."""
    pairs, steps, width = waypoints.shape
    placed, near = trace(waypoints.reshape(-1, width), points, axes)
    placed, near = placed.reshape(pairs, steps, -1), near.reshape(pairs, steps)
    placed[:, [0, -1]], near[:, [0, -1]] = axes[ends], ends
    usual = np.quantile(paths.data_energy, [0.05, 0.95])
    return {
        "ends": ends.tolist(),
        "axes": [pack_coordinates(axis) for axis in placed.transpose(2, 0, 1)],
        "passes": pack(near, "i4"),
        "lengths": paths.lengths.tolist(),
        "plain": np.linalg.norm(np.diff(paths.waypoints, axis=1), axis=2).sum(axis=1).tolist(),
        "straight": np.linalg.norm(paths.waypoints[:, 0] - paths.waypoints[:, -1], axis=1).tolist(),
        "converged": paths.converged.tolist(),
        # Less the low end of the usual range, to keep their precision.
        "energy": [pack(profile - usual[0]) for profile in paths.energy],
        "usual": usual.tolist(),
    }


def trace(
    waypoints: np.ndarray, points: np.ndarray, coordinates: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Where waypoints (m, D) lie among the `coordinates` of the points, and their nearest points.

    Each is written as a blend of its neighbours, and takes the same blend of their coordinates.
    """
    near = Index(points).search(waypoints, _NEIGHBOURS)
    offsets, mapped = points[near] - waypoints[:, None], coordinates[near]
    gram = (offsets @ offsets.transpose(0, 2, 1)).astype(float)
    gram /= np.trace(gram, axis1=1, axis2=2)[:, None, None].clip(min=np.finfo(float).tiny)
    # A neighbour on another fold of the data lies far away on the map, and must get no weight.
    apart = np.linalg.norm(mapped - mapped[:, :1], axis=2)
    stray = apart > 4 * np.median(apart, axis=1, keepdims=True)
    gram += np.where(stray, 1e6, 1e-2)[:, None] * np.eye(near.shape[1])
    weights = np.linalg.solve(gram, np.ones((*near.shape, 1)))
    return (weights * mapped).sum(axis=1) / weights.sum(axis=1), near[:, 0]
