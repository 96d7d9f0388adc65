import numpy as np
import pytest
import torch
from scipy.special import logsumexp
from scipy.stats import multivariate_normal
from sklearn.neighbors import KernelDensity as ReferenceDensity

from energymap.context import Context
from energymap.data.datasets.spiral import Spiral
from energymap.energies.base import Cloud
from energymap.energies.kde import KernelDensity
from energymap.energies.kernels import KernelSum
from energymap.energies.mixture import Mixture
from energymap.errors import InputError


def fit(model, points):
    return model.fit(Cloud(points), 0, Context())


@pytest.mark.parametrize("reach", [1, 1e4])
def test_a_kernel_sum_and_its_gradient_match_the_formula(reach):
    rng = np.random.default_rng(0)
    centres, weights = reach * rng.normal(size=(30, 3)), rng.normal(size=30)
    widths = rng.uniform(0.5, 2, 30)
    x = torch.tensor(centres[:20] + rng.normal(size=(20, 3)), requires_grad=True)
    squares = (x[:, None] - torch.tensor(centres)).square().sum(2)
    true = -torch.logsumexp(torch.tensor(weights) - squares / torch.tensor(0.98 * widths**2), 1)
    found = KernelSum(centres, weights, 0.7, widths)(x)
    assert torch.allclose(found, true, atol=1e-4)
    assert torch.allclose(*(torch.autograd.grad(e.sum(), x)[0] for e in (found, true)), atol=1e-4)


def test_the_mixture_is_the_papers():
    data = Spiral().load(0)
    energy = Mixture().fit(Cloud(data.features, None, data.curve, data.unit), 0, Context())
    steps = np.linalg.norm(np.diff(energy.centres, axis=0), axis=1)
    assert len(energy.centres) == 200
    assert steps.std() < 1e-3 * steps.mean()
    parts = [
        multivariate_normal(c, 0.5 * data.unit**2).logpdf(data.features) for c in energy.centres
    ]
    assert np.allclose(
        energy(torch.tensor(data.features)), -logsumexp(parts, 0, 1 / 200), atol=1e-3
    )
    with pytest.raises(InputError, match="known curve"):
        fit(Mixture(), data.features)


def test_a_given_bandwidth_gives_the_textbook_density():
    points = np.random.default_rng(0).normal(size=(300, 2))
    found = fit(KernelDensity(0.4), points)(torch.tensor(points + 0.1)).numpy()
    assert (
        np.ptp(found + ReferenceDensity(bandwidth=0.4).fit(points).score_samples(points + 0.1))
        < 1e-3
    )


def test_the_density_keeps_few_centres_and_still_sees_the_gap():
    points = Spiral(n=20_000).load(0).features
    energy = fit(KernelDensity(centres=256), points)
    assert len(energy.centres) <= 256
    gap = points[:500] * (1 + 0.46 / np.linalg.norm(points[:500], axis=1, keepdims=True))
    assert energy(torch.tensor(gap)).median() > energy(torch.tensor(points[:500])).median() + 3
