import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra, minimum_spanning_tree
from scipy.spatial.distance import cdist

from energymap.graph.interpolation import affine_weights, interpolate
from energymap.graph.net import Net, connected, dense_links, near_links
from energymap.graph.transport import tangent_frames, unfolded_distances


def turned(points, width, seed=0):
    return points @ np.linalg.qr(np.random.default_rng(seed).normal(size=(width, width)))[0][:2]


@pytest.mark.parametrize("seed", range(3))
def test_any_route_in_a_plane_unfolds_to_the_straight_distance(seed):
    points = turned(np.random.default_rng(seed).random((80, 2)), 6, seed)
    apart = cdist(points, points)
    tree = minimum_spanning_tree(apart)
    frames = tangent_frames(points, apart.argsort(axis=1)[:, :8])[:, :2]
    found = unfolded_distances(points, frames, csr_array(tree + tree.T), 50, np.arange(80))
    assert np.allclose(found, apart, atol=1e-6)
    assert dijkstra(tree, directed=False).mean() > 1.5 * apart.mean()


def test_a_rolled_sheet_unfolds_to_its_flat_distances():
    flat = np.stack(np.meshgrid(np.linspace(0, 5, 30), np.linspace(0, 2, 12)), -1).reshape(-1, 2)
    points = np.c_[np.cos(flat[:, 0]), np.sin(flat[:, 0]), flat[:, 1]]
    apart = cdist(points, points)
    frames = tangent_frames(points, apart.argsort(axis=1)[:, :9])[:, :2]
    costs = csr_array(near_links(apart, 4) * apart)
    found = unfolded_distances(points, frames, costs, 50, np.arange(20))
    true = cdist(flat[:20], flat)
    assert np.abs(found - true).mean() < np.abs(dijkstra(costs)[:20] - true).mean() / 5


def test_affine_weights_interpolate_and_nearly_reproduce_linear_functions():
    rng = np.random.default_rng(0)
    points, queries = rng.random((200, 2)), rng.uniform(0.2, 0.8, (30, 2))
    queries[0] = points[0]
    near = cdist(queries, points).argsort(axis=1)[:, :8]
    weights = affine_weights(queries, points, near)
    assert np.allclose(weights.sum(axis=1), 1)
    assert weights[0, 0] == pytest.approx(1)
    assert np.allclose(interpolate(points, near, weights), queries, atol=0.003)


def test_a_flat_net_gives_the_distances_between_any_points():
    rng = np.random.default_rng(0)
    centres, points = rng.random((100, 2)), rng.uniform(0.1, 0.9, (40, 2))
    apart = cdist(centres, centres)
    found = Net(centres, apart > 0, apart.argsort(axis=1)[:, :8], 2, apart).between(points, points)
    assert np.allclose(found, found.T, atol=1e-6)
    assert np.allclose(found, cdist(points, points), atol=0.01)


def test_only_data_between_two_centres_links_them_and_the_rest_is_bridged():
    centres, points = np.array([[0.0, 0], [1, 0], [3, 0]]), np.array([[0.5, 0.1], [3.2, 0]])
    links = dense_links(centres, points, cdist(points, centres).argsort(axis=1)[:, :2])
    assert np.argwhere(np.triu(links)).tolist() == [[0, 1]]
    assert np.argwhere(np.triu(connected(links, cdist(centres, centres)))).tolist() == [
        [0, 1],
        [1, 2],
    ]
