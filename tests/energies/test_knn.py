import numpy as np
import pytest
import torch

from energymap.context import Context
from energymap.energies.base import Cloud
from energymap.energies.knn import NearestNeighbours, neighbour_count
from energymap.neighbours.search import Index


def fit(points, **settings):
    return NearestNeighbours(**settings).fit(Cloud(points), 0, Context())


def line(places):
    return np.c_[places, np.zeros((len(places), 2))]


def test_a_given_bandwidth_is_the_width_of_the_valley():
    energy = fit(line(np.linspace(-5, 5, 200)), bandwidth=0.5)
    heights = torch.tensor([0, 0.5, 1, 2.0], dtype=torch.float64)
    found = energy(heights[:, None] * torch.tensor([0, 1, 0]))
    np.testing.assert_allclose(found, heights**2 / (2 * 0.5**2), atol=1e-3)


def test_the_floor_is_level_whatever_the_density():
    places = np.geomspace(1, 100, 400)
    assert fit(line(places))(torch.tensor(line(places[40:-40]))).abs().max() < 0.1


def test_it_does_not_depend_on_the_unit_or_the_offset():
    points = np.random.default_rng(0).normal(size=(200, 4))
    asked = torch.tensor(1.5 * points[:20])
    moved = fit(1e4 * points + 1e7)(1e4 * asked + 1e7)
    np.testing.assert_allclose(moved, fit(points)(asked), atol=1e-3)


def test_more_noise_averages_more_neighbours():
    turn = np.linspace(0, 6, 36)
    curve = np.concatenate([f(np.outer(turn, [1, 2, 3, 4])) for f in (np.cos, np.sin)], axis=1)
    noise = np.random.default_rng(0).normal(0, 0.3, (36 * 20, 8))
    assert neighbour_count(Index(curve)) == 2
    assert neighbour_count(Index(curve.repeat(20, axis=0) + noise)) > 10


@pytest.mark.parametrize("count", [2, 3, 6])
def test_a_few_rows_give_a_finite_energy(count):
    points = np.random.default_rng(0).normal(size=(count, 3))
    assert fit(points, neighbours=10)(torch.tensor(points + 1)).isfinite().all()
    assert fit(points)(torch.tensor(points + 1)).isfinite().all()
