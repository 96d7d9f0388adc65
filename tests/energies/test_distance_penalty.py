import numpy as np
import pytest
import torch

from energymap.energies.distance_penalty import Fence


def sheet(count, seed):
    """A plane in 8 dimensions, much denser at one end."""
    flat = np.random.default_rng(seed).uniform(size=(count, 2)) ** [2, 1]
    return np.pad(flat, [(0, 0), (0, 6)])


def test_it_is_low_among_new_data_and_quadratic_far_away():
    fence = Fence.around(sheet(500, 0), steepness=3, seed=0)
    new, up = torch.tensor(sheet(200, 1)), torch.eye(8, dtype=torch.float64)[7]
    assert fence(new).quantile(0.9) < fence(new + 0.1 * up).quantile(0.1)
    assert fence(new + 2 * up).median().item() == pytest.approx(3 * 2**2, rel=0.01)


def test_copies_do_not_move_it():
    points, probes = sheet(50, 0), torch.tensor(sheet(20, 1) + 0.05)
    once, often = (Fence.around(np.tile(points, (n, 1)), 1, 0)(probes) for n in (1, 12))
    assert torch.equal(once, often)
