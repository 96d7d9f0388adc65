import numpy as np
import pytest
import torch

from energymap import catalog
from energymap.context import Context
from energymap.errors import InputError
from energymap.metrics.barrier import Barrier
from energymap.metrics.forms import Affine, Inverse

ANGLES = np.random.default_rng(0).uniform(0, 2 * np.pi, 600)
RING = np.stack([np.cos(ANGLES), np.sin(ANGLES)], 1)
RING *= 1 + np.random.default_rng(1).normal(0, 0.01, (600, 1))


def valley(x):
    return 200 * (x.norm(dim=1) - 1).square()


def calibrated(form, energy):
    return form.calibrate(energy, RING, 0, Context())


@pytest.mark.parametrize("name", catalog.names("metric"))
def test_every_form_is_positive_finite_and_never_falls_off_the_data(name):
    metric = calibrated(catalog.create("metric", name), valley)
    away = torch.tensor([[1.0, 0.0], [1.2, 0.0], [2.0, 0.0], [1e3, 0.0]], dtype=torch.float64)
    g = metric(away)
    assert ((g > 0) & g.isfinite()).all()
    assert (g.diff() >= -1e-9 * g[1:]).all()


@pytest.mark.parametrize("form", [Affine(), Inverse()])
def test_published_forms_are_1_at_the_datas_level_and_the_contrast_at_the_midpoints(form):
    def two_levels(x):
        return 40.0 * ((x.norm(dim=1) - 1).abs() > 0.06).double()

    metric = calibrated(form, two_levels)
    g = metric(torch.tensor([[1.0, 0.0], [0.0, 0.0]], dtype=torch.float64))
    assert g.tolist() == pytest.approx([1, 1000], rel=0.01)


@pytest.mark.parametrize("form", [Affine(), Inverse()])
def test_published_forms_refuse_an_energy_that_is_lower_between_the_points(form):
    with pytest.raises(InputError, match="no higher between"):
        calibrated(form, lambda x: x.square().sum(1))


@pytest.mark.parametrize("scale", [1e-3, 1, 1e3])
def test_the_barrier_is_flat_on_the_data_though_the_level_drifts(scale):
    metric = calibrated(Barrier(), lambda x: scale * (valley(x) + 50 * x[:, 0]))
    assert metric(torch.tensor(RING)).sqrt().max() < 1.05
    assert metric(torch.tensor(RING * 0.2)).sqrt().median() > 100
