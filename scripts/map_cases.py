"""The data of bench_quality.py. A case takes a seed, and gives rows and true coordinates."""

import os
from pathlib import Path

import manifolds
import numpy as np
from scipy.special import ellipeinc
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.preprocessing import scale

from energymap import catalog
from energymap.data.datasets.dsprites import DSprites
from energymap.data.datasets.spiral import Spiral
from energymap.data.datasets.swiss_roll import SwissRoll


def data_file(name):
    """A file under $ENERGYMAP_DATA, if it is there."""
    path = Path(os.environ.get("ENERGYMAP_DATA", "."), name)
    return str(path) if path.is_file() else None


def named(source):
    def load(seed):
        data = source.load(seed)
        return data.features, np.stack([data.columns[name] for name in data.truth], axis=1)

    return load


def holed_roll(seed):
    rows, truth = named(SwissRoll(2300, noise=0.3))(seed)
    kept = np.square((truth - [60, 10]) / [12, 5]).sum(axis=1) > 1
    return rows[kept], truth[kept]


def wide_roll(seed):
    """Turned into 200 dimensions, with noise in all of them."""
    rng = np.random.default_rng(seed)
    rows, truth = named(SwissRoll())(seed)
    turned = rows @ np.linalg.qr(rng.normal(size=(200, 3)))[0].T
    return turned + rng.normal(0, 0.25, turned.shape), truth


def uneven_waves(seed):
    """A corrugated sheet, five times as crowded at one end."""
    rng = np.random.default_rng(seed)
    x, y = 4 * np.pi * (np.sqrt(rng.uniform(1, 25, 3000)) - 1) / 4, rng.uniform(0, 12, 3000)
    rows = np.c_[x, y, 3 * np.sin(x)] + rng.normal(0, 0.2, (3000, 3))
    return rows, np.c_[10**0.5 * ellipeinc(x, 0.9), y]


def trefoil(seed):
    """A noisy knot, which should open into a circle."""
    rng = np.random.default_rng(seed)
    t = rng.uniform(0, 2 * np.pi, 1500)
    rows = np.c_[np.sin(t) + 2 * np.sin(2 * t), np.cos(t) - 2 * np.cos(2 * t), -np.sin(3 * t)]
    return rows + rng.normal(0, 0.2, rows.shape), np.c_[np.cos(t), np.sin(t)]


_GRID = data_file("dsprites/dsprites_grid46080.npz")
CASES = {
    "spiral-noisy": named(Spiral(noise=1)),
    "roll-clean": named(SwissRoll()),
    "roll-noisy": named(SwissRoll(noise=0.8)),
    "roll-outliers": named(SwissRoll(noise=0.3, outliers=0.03)),
    "sprites-upright": named(DSprites(_GRID)),
    "sprites-turned": named(DSprites(_GRID, orientation=None, subset=2000)),
}
FURTHER = {
    "roll-hole": holed_roll,
    "roll-200d": wide_roll,
    "waves-uneven": uneven_waves,
    "trefoil": trefoil,
}
# Data that the learned energy's settings were not chosen on.
UNSEEN = {
    "squares-upright": named(DSprites(_GRID, shape="square")),
    "hearts-turned": named(DSprites(_GRID, shape="heart", orientation=None, subset=2000)),
    **{f"manifold-{n}": lambda _, n=n: manifolds.draw(n)[:2] for n in manifolds.REPORTED[:4]},
}


def outlier_cases():
    """Usual rows, and a few odd ones."""
    rng = np.random.default_rng(0)
    digits, (tumours, benign) = load_digits().data, load_breast_cancer(return_X_y=True)
    mnist, fashion = (
        rng.permutation(catalog.create("dataset", name).load(0).features)[:3000]
        for name in ("mnist", "fashion_mnist")
    )
    clusters = np.r_[rng.normal(0, 0.1, (500, 5)), rng.normal(10, 2, (500, 5))]
    strays = rng.normal(size=(10, 5))
    return {
        "digits, noise": (digits, rng.uniform(0, 16, (20, 64))),
        "digits, shuffled pixels": (digits, rng.permuted(digits[:20], axis=1)),
        "benign, malignant": (scale(tumours)[benign == 1], scale(tumours)[benign == 0][:15]),
        "MNIST, Fashion-MNIST": (mnist, fashion[:30]),
        "Fashion-MNIST, MNIST": (fashion, mnist[:30]),
        "two clusters, strays": (clusters, strays / np.linalg.norm(strays, axis=1)[:, None]),
    }
