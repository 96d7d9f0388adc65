import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist
from sklearn.decomposition import PCA

from energymap import EnergyMap, catalog
from energymap.embedding.fit import stress_of
from energymap.embedding.mds import ClassicalMds, triangulate
from energymap.embedding.stress import Stress


def test_mds_of_euclidean_distances_is_pca():
    points = np.random.default_rng(0).normal(size=(60, 5)) * [5, 4, 3, 2, 1]
    between = cdist(points, points)
    found = triangulate(between, 3)
    assert np.allclose(np.abs(found.place(between)), np.abs(PCA(3).fit_transform(points)))
    assert found.negative_share < 1e-12


@pytest.mark.parametrize("solver", [ClassicalMds(3), Stress(3)])
def test_landmarks_place_flat_data_exactly(solver):
    points = np.random.default_rng(0).normal(size=(200, 3))
    layout = solver.fit(cdist(points[:10], points), np.arange(10), None, 0)
    assert np.allclose(pdist(layout.coordinates), pdist(points))


@pytest.mark.parametrize("solver", [ClassicalMds(3), Stress(3)])
def test_the_four_cycle_has_no_third_axis(solver):
    cycle = np.array([[0, 1, 2, 1], [1, 0, 1, 2], [2, 1, 0, 1], [1, 2, 1, 0]], dtype=float)
    layout = solver.fit(cycle, np.arange(4), None, 0)
    assert np.allclose(layout.triangulation.eigenvalues, [2, 2, 0, -1])
    assert layout.triangulation.negative_share == pytest.approx(0.2)
    assert np.isfinite(layout.coordinates).all()
    assert not layout.coordinates[:, 2].any()


def test_stress_minimisation_fits_distances_better_than_classical_mds():
    points = np.random.default_rng(0).normal(size=(300, 6))
    wanted = cdist(points[:50], points)
    maps = (s.fit(wanted, np.arange(50), None, 0).coordinates for s in (Stress(), ClassicalMds()))
    ours, classical = (stress_of(z, wanted, np.arange(50)) for z in maps)
    assert ours < 0.95 * classical


@pytest.mark.parametrize("name", catalog.names("embed"))
@pytest.mark.parametrize(("rows", "width"), [(2, 2), (5, 1), (40, 3)])
def test_every_solver_maps_few_rows(name, rows, width):
    points = np.random.default_rng(0).normal(size=(rows, 4))
    found = EnergyMap(width, embed=name, refine="none").fit_transform(points)
    assert found.shape == (rows, width)
    assert np.isfinite(found).all()
    assert np.ptp(found[:, 0]) > 0
