"""The default without each of its steps, on random manifolds and on the data that a step is for.

    python scripts/bench_ablation.py [STEP ...]

These are development seeds: scripts/bench_quality.py reports on others.
"""

import sys
import warnings

import manifolds
import numpy as np
import pandas as pd
from bench_quality import BAD, judge
from map_cases import CASES

from energymap.embedding.multiscale import Multiscale

WITHOUT = {
    "nothing": {},
    "scales": {"scales": [160]},
    "replicates": {"replicates": 0},
    "strays": {"strays": None},
    "averaging": {"averaging": False},
    "dense links": {"links": ["near"]},
    "near links": {"links": ["dense"]},
    "turning": {"turning": 0},
    "folds": {"folds": 0},
    "closing": {"closing": 0},
    "finer": {"finer": False},
    "trim": {"trim": 0},
    "noise": {"noise": False},
    "spacings": {"spacings": False},
    "any net": {"links": [], "tolerance": 0, "noise": False},
}


def special_cases():
    rng = np.random.default_rng(0)
    t, plane = rng.random((4000, 1)), rng.random((1500, 2))
    circle = np.c_[np.cos(2 * np.pi * t[:500]), np.sin(2 * np.pi * t[:500])]
    return {
        "noisy roll": CASES["roll-noisy"](10),
        "circle": (circle, circle),
        "fine coil": (np.c_[np.cos(100 * t), np.sin(100 * t), 8 * t], t),
        "noisy plane": (np.pad(plane, [(0, 0), (0, 48)]) + rng.normal(0, 0.06, (1500, 50)), plane),
        "sprites": CASES["sprites-upright"](10),
    }


def main():
    warnings.simplefilter("ignore")
    cases, special, table = list(map(manifolds.draw, range(400, 448))), special_cases(), {}
    for step in sys.argv[1:] or WITHOUT:
        graph = Multiscale(**WITHOUT[step])
        scores = pd.Series([judge(case, graph=graph)["ours"] for case in cases])
        table[step] = {"mean": scores.mean(), "median": scores.median(), "bad": sum(scores > BAD)}
        for name, (rows, truth) in special.items():
            table[step][name] = judge(manifolds.Case(rows, truth, name), graph=graph)["ours"]
    print(pd.DataFrame(table).T.to_string(float_format="%.2g"))


if __name__ == "__main__":
    main()
