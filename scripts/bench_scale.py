"""Time and peak memory of whole maps beside their peers, and of each stage at n and 10 n.

    python scripts/bench_scale.py [roll] [mnist] [million]

Each map is made in a process of its own, after its imports and a warm-up on a few rows.
"""

import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
from map_cases import named
from measuring import timed

from energymap import EnergyMap, catalog
from energymap.data.dataset import Dataset
from energymap.data.swiss_roll import SwissRoll
from energymap.evaluation.scores import unexplained
from energymap.stages.energy_map import fit_map
from energymap.stages.plan import Plan
from energymap.stages.runner import Runner


def peak_gib():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2 ** (
        30 if sys.platform == "darwin" else 20
    )


def method(name):
    if name == "Isomap":
        from sklearn.manifold import Isomap

        return Isomap(n_neighbors=10)
    if name == "UMAP":
        from umap import UMAP

        return UMAP()  # without a seed, which would hold it to one thread
    if name == "PaCMAP":
        from pacmap import PaCMAP

        return PaCMAP()
    return EnergyMap(embed=name.removeprefix("energymap, "))


def whole(name, rows, warm_up):
    method(name).fit_transform(rows[:warm_up])
    z, seconds = timed(lambda: method(name).fit_transform(rows))
    return z, {"seconds": seconds, "GiB": peak_gib()}


def roll(name):
    rows, truth = named(SwissRoll(10_000))(0)
    z, row = whole(name, rows, 300)
    return row | {"unexplained": unexplained(z, truth)}


def mnist(name):
    from sklearn.neighbors import KNeighborsClassifier

    data = catalog.create("dataset", "mnist").load(0)
    # UMAP compiles its approximate search only above 4,096 rows.
    z, row = whole(name, data.features, 5000)
    labels = data.columns[data.label]
    votes = KNeighborsClassifier(10).fit(z[:60_000], labels[:60_000])
    a, b, c = np.random.default_rng(0).integers(len(z), size=(3, 50_000))
    before, after = (
        np.linalg.norm(x[a] - x[b], axis=1) < np.linalg.norm(x[a] - x[c], axis=1)
        for x in (data.features, z)
    )
    return row | {
        "10-NN": votes.score(z[60_000:], labels[60_000:]),
        "triplets": np.mean(before == after),
    }


class Stopwatch(Runner):
    def __init__(self):
        super().__init__()
        self.row = {}

    def __call__(self, name, stage, /, **inputs):
        if sys.platform == "linux":
            Path("/proc/self/clear_refs").write_text("5")  # restarts the peak
        result, seconds = timed(lambda: stage(self.context, **inputs))
        self.row[name] = seconds, peak_gib()
        return result


def million(n):
    rows, truth = named(SwissRoll(n))(0)
    fit_map(Dataset(rows[:300]), Plan(), Runner())
    watch = Stopwatch()
    fitted = fit_map(Dataset(rows), Plan(), watch)[0]
    seconds, gib = np.array(list(watch.row.values())).T
    shown = watch.row | {"all": (seconds.sum(), gib.max())}
    row = {stage: f"{s:.1f} s, {g:.1f} GiB" for stage, (s, g) in shown.items()}
    return row | {"unexplained": unexplained(fitted.embedding, truth)}


PARTS = {
    "roll": (roll, ["energymap, mds", "Isomap"]),
    "mnist": (
        mnist,
        [*(f"energymap, {s}" for s in ("mds", "stress", "neighbour")), "UMAP", "PaCMAP"],
    ),
    "million": (million, [100_000, 1_000_000]),
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        work, settings = PARTS[part]
        with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
            table = pd.DataFrame(pool.map(work, settings), settings)
        print(part, table.to_string(float_format="%.4g"), sep="\n", flush=True)
