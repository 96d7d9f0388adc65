import numpy as np
import pytest
import torch

from energymap import geodesics
from energymap.context import Context
from energymap.errors import InputError
from energymap.metrics.wall import Wall

ANGLES = np.random.default_rng(0).uniform(0, 2 * np.pi, 400)
RING = np.stack([np.cos(ANGLES), np.sin(ANGLES)], axis=1)


def off_ring(points):
    return (points.norm(dim=1) - 1) ** 2


def test_a_geodesic_follows_a_level_valley_at_about_its_plain_length():
    metric = Wall().calibrate(off_ring, RING, 0, Context())
    found = geodesics([[1.0, 0.0]], [[-0.6, 0.8]], metric, RING)
    assert found.paths.norm(dim=2).min() > 0.9
    assert found.lengths.item() == pytest.approx(np.arccos(-0.6), rel=0.04)


def test_the_energy_s_unit_and_level_do_not_matter():
    probes = torch.tensor(RING * np.linspace(0, 2, len(RING))[:, None])
    plain, moved = (
        Wall().calibrate(energy, RING, 0, Context())(probes)
        for energy in (off_ring, lambda x: 1e3 * off_ring(x) - 70)
    )
    torch.testing.assert_close(plain, moved)


def test_a_constant_energy_gives_a_constant_metric():
    metric = Wall().calibrate(lambda x: 0 * x[:, 0], RING, 0, Context())
    assert metric(torch.tensor(3 * RING)).tolist() == pytest.approx([1] * len(RING), abs=0.01)


def test_a_width_of_zero_is_refused():
    with pytest.raises(InputError, match="width"):
        Wall(width=0)
