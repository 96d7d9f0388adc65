import numpy as np
import pytest
import torch
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from scipy.spatial.distance import cdist

from energymap.context import Context
from energymap.graph.knn import KnnGraph
from energymap.graph.routes import find_routes, route_distances
from energymap.neighbours.distinct import distinct_rows
from energymap.neighbours.search import EXACT_UP_TO, Index


def flat(x):
    return torch.ones(len(x))


@pytest.mark.parametrize("backend", ["faiss", "torch"])
@pytest.mark.parametrize(("unit", "offset"), [(1, 0), (1, 1000), (1e-25, 0), (1e25, 0)])
def test_search_is_exact_in_any_unit_and_offset(backend, unit, offset):
    points = np.random.default_rng(0).normal(size=(400, 128))
    moved = points * unit + offset
    found = Index(moved, backend).search(moved[:50], 5)
    assert np.array_equal(found, cdist(points[:50], points).argsort(axis=1)[:, :5])


def test_approximate_search_finds_nearly_all_neighbours():
    points = np.random.default_rng(0).normal(size=(EXACT_UP_TO + 2000, 6))
    found, true = (Index(points, how).search(points[:200], 10) for how in ("faiss", "torch"))
    assert (found[:, :, None] == true[:, None]).any(axis=2).mean() > 0.99


def test_distinct_rows_do_not_depend_on_order_unit_or_offset():
    rng = np.random.default_rng(0)
    rows = rng.integers(3, size=(200, 4)).astype(float)
    first, copy_of = distinct_rows(rows)
    assert len(first) == len(np.unique(rows, axis=0))
    assert np.array_equal(rows[first][copy_of], rows)
    other = rng.permutation(rows) * 7 + 100
    assert np.array_equal(other[distinct_rows(other)[0]], rows[first] * 7 + 100)


@pytest.mark.parametrize("seed", range(4))
def test_pieces_are_bridged_by_their_minimum_spanning_tree(seed):
    rng = np.random.default_rng(seed)
    points = (rng.uniform(0, 100, (11, 1, 2)) + rng.normal(0, 0.01, (11, 4, 2))).reshape(-1, 2)
    graph = KnnGraph(3).build(points, flat, Context())
    assert graph.pieces == 11
    assert connected_components(graph.matrix())[0] == 1
    between = cdist(points, points).reshape(11, 4, 11, 4).min(axis=(1, 3))
    bridges = graph.edges[:, 0] // 4 != graph.edges[:, 1] // 4
    assert graph.weights[bridges].sum() == pytest.approx(minimum_spanning_tree(between).sum())


def test_edges_and_routes_have_their_riemannian_and_plain_lengths():
    points = np.random.default_rng(0).uniform(1, 2, (150, 2))
    graph = KnnGraph(6).build(points, lambda x: x[:, 0] ** 4, Context())
    a, b = points[graph.edges, 0].T
    assert np.allclose(graph.weights, graph.spans * (a * a + a * b + b * b) / 3)
    costs, plain = (route_distances(graph, np.array([3]), plain) for plain in (False, True))
    routes = find_routes(graph, np.full(150, 3), np.arange(150))
    assert np.allclose(routes.lengths, costs[0])
    walked = np.linalg.norm(np.diff(points[routes.nodes], axis=1), axis=2).sum(axis=1)
    assert np.allclose(walked, plain[0])
