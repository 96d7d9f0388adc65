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
import torch
from map_cases import named
from matplotlib.figure import Figure
from measuring import timed
from scipy.sparse.csgraph import dijkstra

from energymap import EnergyMap, catalog
from energymap.data.codecs.pca import Pca
from energymap.data.dataset import Dataset
from energymap.data.datasets.swiss_roll import SwissRoll
from energymap.energies.calls import values
from energymap.evaluation.scores import unexplained
from energymap.neighbours.sampling import sample
from energymap.neighbours.search import Index
from energymap.report.figures import save, scatter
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
    row["map"] = z[::4], labels[::4]
    if name == "energymap, mds":
        points = Pca().fit(data.features, None).encode(data.features, None)
        row["recall"] = recall(points, Index(points))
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
    return row | {"unexplained": unexplained(fitted.embedding, truth)} | floors(fitted)


def floors(fitted):
    """The seconds that the libraries alone need, scaled up from samples."""
    graph, index = fitted.graph, Index(fitted.graph.points)
    some, matrix = sample(graph.points, 20_000, 0), graph.matrix()
    n, k = len(graph.points), fitted.linking.count(len(graph.points))
    search = timed(lambda: index.search(some, k + 1))[1] / len(some)
    energy = timed(lambda: values(fitted.metric, torch.tensor(some)))[1] / len(some)
    tree = timed(lambda: dijkstra(matrix, indices=fitted.routing.landmarks[:2]))[1] / 2
    return {
        "FAISS search": search * n,
        "one energy an edge and a point": energy * (n + len(graph.edges)),
        "one Dijkstra a landmark": tree * len(fitted.routing.landmarks),
        "recall": recall(graph.points, index),
    }


def recall(points, index):
    asked = sample(points, 500, 1)
    found, true = index.search(asked, 21), Index(points, "torch").search(asked, 21)
    return (found[:, :, None] == true[:, None]).any(axis=2).mean()


def draw_solvers(table):
    ours = table[table.index.str.startswith("energymap")]
    figure = Figure((4.4 * len(ours), 4), layout="constrained")
    for axes, (name, row) in zip(figure.subplots(1, len(ours)), ours.iterrows(), strict=True):
        scatter(axes, *row["map"], is_label=True)
        axes.set_title(f"embed={name.removeprefix('energymap, ')}")
    save(figure, Path("outputs/solvers.png"))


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
        if "map" in table:
            draw_solvers(table)
            del table["map"]
        print(part, table.to_string(float_format="%.4g", na_rep=""), sep="\n", flush=True)
