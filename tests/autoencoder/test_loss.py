import numpy as np
import pytest
import torch
from scipy.spatial.distance import cdist

from energymap.autoencoder.loss import Loss
from energymap.autoencoder.model import Network
from energymap.training.autoencoder.options import Autoencoder


def test_the_terms_are_those_of_equation_5():
    torch.manual_seed(0)
    network = Network(Autoencoder(curvature=2.0, hidden=[6], code_size=3).architecture(5, None))
    rows, weights = torch.randn(8, 5).double(), torch.rand(4).double()
    with torch.no_grad():
        terms = Loss().terms(network.double(), rows, weights)
        codes = network.encoder(rows)
        errors = [decode(z) - rows for decode, z in zip(network.decoders, codes, strict=True)]
    u, z = (code.numpy() for code in codes)
    r = np.sqrt(2) * np.linalg.norm(u, axis=1, keepdims=True)
    x = u * np.tanh(r) / r
    room = 1 - 2 * (x**2).sum(axis=1)
    curved = np.arccosh(1 + 4 * cdist(x, x) ** 2 / np.outer(room, room)) / np.sqrt(2)
    flat = cdist(z, z)
    expected = {
        "reconstruction": sum(np.linalg.norm(error, axis=1).mean() for error in errors),
        "geodesic": np.mean(weights.numpy() * np.diag(curved, 4)),
        "euclidean": np.mean(weights.numpy() * np.diag(flat, 4)),
        "alignment": np.linalg.norm((np.exp(-curved) - np.exp(-flat))[:4, :4]) / 4,
    }
    assert {name: term.item() for name, term in terms.items()} == pytest.approx(expected)
    total = np.dot(list(expected.values()), [1, 0.1, 0.1, 0.001])
    assert Loss().total(terms).item() == pytest.approx(total)


@pytest.mark.parametrize(
    ("features", "widths"), [(256, [256, 64, 32, 16]), (3072, [512, 256, 64, 16])]
)
def test_the_papers_widths_and_a_flat_control_of_the_same_size(features, widths):
    dual, flat = (
        Network(Autoencoder(branches=[first, "euclidean"]).architecture(features, None))
        for first in ("hyperbolic", "euclidean")
    )
    assert [layer.out_features for layer in list(dual.encoder.heads[0])[::2]] == widths
    assert [p.shape for p in dual.parameters()] == [p.shape for p in flat.parameters()]
