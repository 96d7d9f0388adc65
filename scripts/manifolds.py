"""Random manifolds with known flat coordinates. Each property is drawn independently.

Seeds below 2000 are for developing the method. Seeds from 2000 are for reporting only.
"""

from typing import NamedTuple

import numpy as np
from scipy.interpolate import make_interp_spline

REPORTED = range(2000, 2064)
DENSITIES = ("even", "graded", "patch", "replicates")


class Case(NamedTuple):
    rows: np.ndarray
    truth: np.ndarray  # NaN for an outlier
    name: str


def line(rng, t):
    return np.c_[6 * t, 0 * t]


def spiral(rng, t):
    angle = 2 * np.pi * (0.6 + rng.uniform(1.2, 2.2) * t)
    return np.c_[np.cos(angle), np.sin(angle)] * angle[:, None] / (2 * np.pi)


def folds(rng, t):
    """Two to four straight runs, joined by half circles."""
    run, count = rng.uniform(1, 3), rng.integers(2, 5)
    fold, along = np.divmod(t * (count * (run + np.pi / 2) - np.pi / 2), run + np.pi / 2)
    turned = 2 * (along - run).clip(min=0)
    x = along.clip(max=run) + np.sin(turned) / 2
    return np.c_[np.where(fold % 2, run - x, x), fold + (1 - np.cos(turned)) / 2]


def waves(rng, t):
    x = rng.uniform(1.5, 3) * t
    return np.c_[2 * x, rng.uniform(0.4, 1) * np.sin(2 * np.pi * x)]


def horseshoe(rng, t):
    radius = rng.uniform(0.8, 2)
    angle = (2 * np.pi - 2 * np.arcsin(0.5 / radius)) * t
    return radius * np.c_[np.cos(angle), np.sin(angle)]


def helix(rng, t):
    turns, radius = rng.uniform(2, 5) * t, rng.uniform(0.7, 2)
    return np.c_[radius * np.cos(2 * np.pi * turns), radius * np.sin(2 * np.pi * turns), turns]


PROFILES = (line, spiral, folds, waves, horseshoe, helix)  # each has its folds 1 apart


def bend(rng, profile, sheet):
    """The flat size, and the isometry from flat coordinates into three dimensions."""
    points = profile(rng, np.linspace(0, 1, 2000))
    arc = np.r_[0, np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum()]
    points = np.pad(points, [(0, 0), (0, 3 - points.shape[1])])
    if not sheet:
        return arc[-1:], lambda flat: make_interp_spline(arc, points)(flat[:, 0])
    if profile is not helix:
        size = np.array([arc[-1], min(rng.uniform(2.5, 5), 0.7 * arc[-1])])
        return size, lambda flat: np.c_[
            make_interp_spline(arc, points)(flat[:, 0])[:, :2], flat[:, 1]
        ]
    # A ribbon wound on a cylinder, with a gap of 1 between its turns.
    radius, width = rng.uniform(1, 1.4), rng.uniform(2, 3)
    slope = np.arcsin((width + 1) / (2 * np.pi * radius))
    turn = np.array([[np.cos(slope), np.sin(slope)], [-np.sin(slope), np.cos(slope)]])

    def wound(flat):
        around, up = (flat @ turn).T
        return np.c_[radius * np.cos(around / radius), radius * np.sin(around / radius), up]

    return np.array([2 * np.pi * radius * rng.uniform(1.5, 2.2), width]), wound


def spread(rng, count, dimension, density, hole):
    """Points of the unit interval or square."""
    places = rng.random((40 * count, dimension))
    if density == "graded":
        places = places[rng.random(len(places)) < rng.uniform(2, 15) ** -places[:, 0]]
    if hole:
        places = places[np.linalg.norm(places - 0.5, axis=1) > rng.uniform(0.12, 0.25)]
    places = places[:count]
    if density == "patch":
        side = 0.01 ** (1 / dimension)
        corner = rng.random(dimension) * (1 - side) * ([0.1, 1] if hole else 1)
        places[: count // 2] = corner + side * rng.random((count // 2, dimension))
    return places


def draw(seed):
    rng = np.random.default_rng(seed)
    profile, density = PROFILES[rng.integers(len(PROFILES))], rng.choice(DENSITIES)
    kind = rng.choice(["curve", "sheet", "holed"], p=[0.35, 0.45, 0.2])
    count, width = rng.integers(1500, 3001), round(3 * 20 ** rng.random())
    noise, outliers = rng.uniform(0, 0.09), rng.choice([0, 0.03])
    copies = rng.integers(3, 7) if density == "replicates" else 1

    size, embed = bend(rng, profile, kind != "curve")
    truth = size * spread(rng, count // copies, len(size), density, kind == "holed")
    scales = noise * np.r_[1, 1, 1, np.full(width - 3, rng.uniform(0.1, 0.6))]
    rows = np.pad(embed(truth), [(0, 0), (0, width - 3)])
    rows += scales * rng.normal(size=rows.shape)
    if copies > 1:
        truth, rows = truth.repeat(copies, axis=0), rows.repeat(copies, axis=0)
        rows += 10 ** rng.uniform(-4, -2.5) * rng.normal(size=rows.shape)

    # In the shape's own box outliers lie between its folds. In the turned box most lie far away.
    turn, turned_first = np.linalg.qr(rng.normal(size=(width, width)))[0], rng.random() < 0.5
    rows = rows @ turn if turned_first else rows
    strays = rng.uniform(rows.min(axis=0), rows.max(axis=0), (int(outliers * len(rows)), width))
    rows = np.r_[rows, strays] if turned_first else np.r_[rows, strays] @ turn
    truth = np.r_[truth, np.full((len(strays), len(size)), np.nan)]
    name = f"{profile.__name__} {kind}, {density}, noise {noise:.2f}, {width} columns"
    return Case(rows * 10 ** rng.uniform(-2, 2), truth, name + ", outliers" * len(strays[:1]))
