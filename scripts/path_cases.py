"""Data whose true paths are known, and the score of a path against them."""

from typing import NamedTuple

import numpy as np
import torch
from scipy.io import loadmat
from scipy.ndimage import rotate

from energymap.data.datasets.mnist import MNIST
from energymap.neighbours.polylines import resample

SAMPLES = 200  # along a path and along the truth


class Case(NamedTuple):
    rows: np.ndarray
    pairs: np.ndarray  # (pairs, 2) rows to join
    truths: list  # the true curve (T, F) of each pair


def coil(file, seed):
    """Every second pose is fitted. A pair is 60 degrees apart, and its truth has all 13 poses."""
    poses = loadmat(file)["X"].reshape(20, 72, -1)
    poses = np.roll(poses, seed % 2, axis=1)
    starts = np.random.default_rng(seed).integers(36, size=20)
    pairs = 36 * np.arange(20)[:, None] + (starts[:, None] + [0, 6]) % 36
    truths = [turn[(2 * at + np.arange(13)) % 72] for turn, at in zip(poses, starts, strict=True)]
    return Case(poses[:, ::2].reshape(720, -1), pairs, truths)


def turning_digits(seed):
    """8 digits at 200 random angles each, with pixel noise 0.1. A pair is 60 places apart."""
    rng = np.random.default_rng(seed)
    digits = MNIST().read("test", seed)[0][rng.choice(10_000, 8, replace=False), 0] / 255

    def turned(digit, angles):
        return np.stack([rotate(digit, a, reshape=False, order=1).ravel() for a in angles])

    rows, pairs, truths = [], [], []
    for number, digit in enumerate(digits):
        angles = np.sort(rng.uniform(0, 360, 200))
        rows.append(turned(digit, angles) + rng.normal(0, 0.1, (200, 784)))
        for start in rng.integers(140, size=2):
            pairs.append(200 * number + start + np.array([0, 60]))
            truths.append(turned(digit, np.linspace(angles[start], angles[start + 60], 61)))
    return Case(np.concatenate(rows), np.array(pairs), truths)


def tree(seed, noise=0.12, count=3000, width=60):
    """7 bent branches of length 4 on three levels: the case, and each row's depth.

    A pair joins the row at the root to the row at a tip.
    """
    rng = np.random.default_rng(seed)
    t = np.linspace(0, 1, 401)[:, None]
    branches = []
    for number in range(7):
        heading, bend, wave = rng.normal(size=(3, width))
        velocity = heading + np.cos(np.pi * t) * bend + 0.5 * np.sin(2 * np.pi * t) * wave
        steps = 0.01 * velocity / np.linalg.norm(velocity, axis=1, keepdims=True)
        origin = branches[(number - 1) // 2][-1] if number else 0
        branches.append(origin + steps.cumsum(axis=0) - steps[0])
    branch, place = rng.integers(7, size=count), rng.integers(401, size=count)
    rows = np.stack(branches)[branch, place] + rng.normal(0, noise, (count, width))
    depth = 4 * np.floor(np.log2(branch + 1)) + place / 100
    tips = range(3, 7)
    pairs = [[depth.argmin(), np.where(branch == tip, depth, 0).argmax()] for tip in tips]
    truths = [np.concatenate([branches[b] for b in (0, (tip - 1) // 2, tip)]) for tip in tips]
    return Case(rows, np.array(pairs), truths), depth


def noisy_roll(seed, noise=0.4, count=2000):
    """A Swiss roll whose layers are 6.3 apart. The truth is straight on the unrolled sheet."""
    rng = np.random.default_rng(seed)

    def rolled(flat):
        angle = np.sqrt(2 * flat[:, 0])  # the first coordinate is close to the arc length
        return np.c_[angle * np.cos(angle), flat[:, 1], angle * np.sin(angle)]

    flat = rng.uniform([11, 0], [100, 21], (count, 2))
    rows = rolled(flat) + rng.normal(0, noise, (count, 3))
    pairs = rng.integers(count, size=(200, 2))
    pairs = pairs[np.abs(np.diff(flat[pairs, 0]))[:, 0] > 25][:12]
    return Case(rows, pairs, [rolled(np.linspace(*flat[pair], 200)) for pair in pairs])


def distance_between(path, truth):
    """The mean distance from even samples of each curve to the nearest sample of the other."""
    a, b = (resample(torch.tensor(curve[None]).double(), SAMPLES)[0] for curve in (path, truth))
    gaps = torch.cdist(a, b)
    return (gaps.amin(dim=0).mean() + gaps.amin(dim=1).mean()).item() / 2


def errors(case, paths):
    """Each path's distance from its truth, over the straight line's. A cross-fade scores 1."""
    found = zip(paths, case.rows[case.pairs], case.truths, strict=True)
    return np.array([distance_between(p, t) / distance_between(ends, t) for p, ends, t in found])
