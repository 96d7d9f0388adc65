"""CPU seconds of each feature on one thread, through Python and through the command.

    python scripts/bench_features.py [readers] [map] [autoencoder]

The inputs are the first 1,000 and 20,000 images of Fashion-MNIST.
"""

import os
import resource
import subprocess
import sys
from contextlib import chdir
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import h5py
import numpy as np
import pandas as pd
import torch
from measuring import timed
from PIL import Image
from scipy.io import savemat
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from energymap import DualAutoencoder, EnergyMap, catalog
from energymap.context import Context
from energymap.data.readers.file import File
from energymap.stages.energy_map import fit_map
from energymap.stages.outcome import Outcome, write_outcome
from energymap.stages.plan import Plan
from energymap.stages.runner import Runner

SIZES = (1_000, 20_000)
NEW_ROWS = 1_000
EPOCHS = 2
ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")}


def python(work, *arguments):
    return timed(partial(work, *arguments))[1]


def command(*words):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    line = [sys.executable, "-m", "energymap", *words]
    done = subprocess.run(line, env=os.environ | ONE_THREAD, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def run(path, *words):
    return command("dataset=file", f"dataset.path={path}", *words)


def write_formats(images, labels):
    rows = images.reshape(len(images), -1)
    table = pd.DataFrame(rows).add_prefix("px").assign(label=labels)
    table.to_csv("rows.csv", index=False)
    table.to_parquet("rows.parquet")
    np.save("rows.npy", rows)
    savemat("rows.mat", {"X": rows, "label": labels})
    with h5py.File("rows.h5ad", "w") as file:
        matrix = csr_array(rows)
        file.update({f"X/{part}": getattr(matrix, part) for part in ("data", "indices", "indptr")})
        file["X"].attrs.update({"encoding-type": "csr_matrix", "shape": rows.shape})
        file.update({"obs/cell": list(map(str, range(len(rows)))), "obs/label": labels})
        file["obs"].attrs.update({"_index": "cell", "column-order": ["label"]})
    for row, (image, label) in enumerate(zip(images, labels, strict=True)):
        Path(f"pictures/{label}").mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(f"pictures/{label}/{row}.png")


def readers(images, labels):
    write_formats(images, labels)
    for path in (*sorted(map(str, Path().glob("rows.*"))), "pictures"):
        yield f"read {path}", python(File(path).load, 0), run(path, "stages=[load]")


def the_map(images, labels):
    dataset, new = File("rows.npz").load(0), File("new.npy").load(0).features
    (fitted, refined), seconds = timed(lambda: fit_map(dataset, Plan(), Runner(Context())))
    yield "fit", seconds, run("rows.npz", "hydra.run.dir=runs/mds")
    yield "the same again", None, run("rows.npz")
    outcome = Outcome(dataset, fitted.embedding, {}, [], fitted, refined)
    drawing = python(write_outcome, Context(), outcome, Path("report"), {})
    yield "figures and report", drawing, run("rows.npz", "force=[report]")
    measured = fitted.distances(), fitted.routing.landmarks, fitted.graph.matrix(), 0
    for name in catalog.names("embed"):
        words = f"embed={name}", "force=[embed]", f"hydra.run.dir=runs/{name}"
        seconds = python(catalog.create("embed", name).fit, *measured)
        yield f"embed={name}", seconds, run("rows.npz", *words)
    yield "compare", None, command("compare", "runs")

    model, seconds = timed(lambda: EnergyMap.load("runs/mds/model"))
    yield "load", seconds, None
    yield "save", python(model.save, "saved"), None
    placing = command("transform", "runs/mds", "new.npy", "-o", "placed.csv")
    yield "transform", python(model.transform, new), placing
    between = (model.embedding_[:NEW_ROWS] + model.embedding_[-NEW_ROWS:][::-1]) / 2
    yield "inverse_transform", python(model.inverse_transform, between), None
    yield "geodesic", python(model.geodesic, new[0], new[1]), None


def autoencoder(images, labels):
    rows, new = File("rows.npz").load(0).features, File("new.npy").load(0).features
    model = DualAutoencoder(epochs=EPOCHS).fit(rows[:64])  # imports Lightning
    words = "model=dual_ae", f"model.epochs={EPOCHS}", "hydra.run.dir=dual"
    yield "autoencoder: fit", python(model.fit, rows), run("rows.npz", *words)
    placing = command("transform", "dual", "new.npy", "-o", "codes.csv")
    yield "autoencoder: transform", python(model.transform, new), placing


PARTS = {"readers": readers, "map": the_map, "autoencoder": autoencoder}


def main(parts):
    torch.set_num_threads(1)
    data = catalog.create("dataset", "fashion_mnist").load(0)
    images = np.rint(255 * data.features).astype(np.uint8).reshape(-1, 28, 28)
    labels, table = data.columns["label"], {}
    for size in SIZES:
        with TemporaryDirectory() as folder, chdir(folder), threadpool_limits(1):
            np.savez("rows.npz", X=images[:size], label=labels[:size])
            np.save("new.npy", images[-NEW_ROWS:])
            for part in parts:
                for feature, *seconds in PARTS[part](images[:size], labels[:size]):
                    cells = ["" if value is None else f"{value:.2f}" for value in seconds]
                    table.setdefault(feature, []).extend(cells)
                    print(f"{size:,} rows, {feature}:", *cells, file=sys.stderr, flush=True)
    heads = [f"{way}, {size:,}" for size in SIZES for way in ("Python", "Command")]
    for cells in (["Feature", *heads], ["---"] * 5, *([k, *v] for k, v in table.items())):
        print("|", " | ".join(cells), "|")


if __name__ == "__main__":
    main(sys.argv[1:] or list(PARTS))
