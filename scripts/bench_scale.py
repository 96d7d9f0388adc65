"""Time and peak memory of whole maps beside their peers, and where the command's time goes.

    python scripts/bench_scale.py [roll] [digits] [mnist] [million] [profile]

Each map is made in a process of its own. `first` is the import and a first map of 5,000 rows at
most, with an empty compilation cache. `seconds` is the whole map after that.
"""

import json
import os
import resource
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
import pandas as pd
from peers import peer


def method(name):
    if name != "energymap":
        return peer(name)
    from energymap import EnergyMap

    return EnergyMap()


def clusters(n):
    """30 clusters in 50 columns, each spread along 10 directions of its own, with noise in all."""
    rng = np.random.default_rng(0)
    labels, rows = rng.integers(30, size=n), rng.standard_normal((n, 50), np.float32) / 3
    for label in range(30):
        own = labels == label
        rows[own] += rng.normal(size=(own.sum(), 10)) @ rng.normal(0, 0.3, (10, 50))
        rows[own] += rng.normal(size=50)
    return rows, labels


def load(part):
    if part == "million":
        return clusters(1_000_000)
    if part == "digits":
        from sklearn.datasets import load_digits

        return load_digits(return_X_y=True)
    from energymap import catalog

    source = catalog.create("dataset", {"roll": "swiss_roll", "mnist": "mnist"}[part])
    if part == "roll":
        source.n = 10_000
    data = source.load(0)
    known = [data.columns[name] for name in data.truth]
    return data.features, np.stack(known, axis=1) if known else data.columns[data.label]


def whole(name, folder):
    os.environ["NUMBA_CACHE_DIR"] = f"{folder}/{name}"
    rows, start = np.load(f"{folder}/rows.npy"), perf_counter()
    # UMAP compiles its approximate search only above 4,096 rows.
    method(name).fit_transform(rows[: 500 if name == "Isomap" else 5000])
    warm = perf_counter()
    z = method(name).fit_transform(rows)
    unit = 2**30 if sys.platform == "darwin" else 2**20
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit
    return z, {"first": warm - start, "seconds": perf_counter() - warm, "GiB": peak}


def side_by_side(part, *peers):
    from energymap.evaluation.scores import knn_accuracy, unexplained

    (rows, known), table = load(part), {}
    a, b, c = np.random.default_rng(0).integers(len(rows), size=(3, 50_000))

    def order(x):
        return np.linalg.norm(x[a] - x[b], axis=1) < np.linalg.norm(x[a] - x[c], axis=1)

    with TemporaryDirectory() as folder:
        np.save(f"{folder}/rows.npy", rows)
        for name in ("energymap", *peers):
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                z, table[name] = pool.submit(whole, name, folder).result()
            if known.ndim == 2:
                table[name]["unexplained"] = unexplained(z, known)
            else:
                table[name]["accuracy"] = knn_accuracy(z, known, np.unique(a), 10)
                table[name]["triplets"] = np.mean(order(z) == order(rows))
    return pd.DataFrame(table).T


def profile():
    """The seconds of each stage of the command, with an empty cache."""
    table = {}
    for n in (2_000, 70_000, 1_000_000):
        with TemporaryDirectory() as folder:
            np.save(f"{folder}/rows.npy", clusters(n)[0])
            words = ["dataset=file", "dataset.path=rows.npy", "hydra.run.dir=run"]
            start = perf_counter()
            command = [sys.executable, "-m", "energymap", *words]
            subprocess.run(command, cwd=folder, check=True, capture_output=True)
            stages = json.loads(Path(folder, "run/run.json").read_text())["stages"]
        table[n] = {name: stage["seconds"] for name, stage in stages.items()}
        table[n]["whole command"] = perf_counter() - start
    return pd.DataFrame(table).T


PARTS = {
    "roll": lambda: side_by_side("roll", "Isomap"),
    "digits": lambda: side_by_side("digits", "UMAP", "PaCMAP"),
    "mnist": lambda: side_by_side("mnist", "UMAP", "PaCMAP"),
    "million": lambda: side_by_side("million", "PaCMAP"),
    "profile": profile,
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        print(part, PARTS[part]().to_string(float_format="%.4g"), sep="\n", flush=True)
