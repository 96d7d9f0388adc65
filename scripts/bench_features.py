"""CPU seconds of each feature on one thread, through Python and through the command.

    python scripts/bench_features.py [readers] [map] [autoencoder] [single]

The inputs are the first 1,000 and 20,000 images of Fashion-MNIST. `single` has the cases with
an input of their own.
"""

import os
import resource
import subprocess
import sys
from contextlib import chdir
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

import anndata
import numba
import numpy as np
import pandas as pd
import torch
from measuring import timed
from PIL import Image
from scipy.io import savemat
from scipy.sparse import csr_array, random_array
from sklearn.datasets import load_digits
from threadpoolctl import threadpool_limits

from energymap import DualAutoencoder, EnergyMap, catalog
from energymap.context import Context
from energymap.data.codecs.encoding import encode_distinct
from energymap.data.codecs.pca import Pca
from energymap.data.codecs.pretrained import Pretrained
from energymap.data.readers.file import File

SIZES = (1_000, 20_000)
NEW_ROWS = 1_000
EPOCHS = 2
ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA")}


def python(work, *arguments):
    return timed(partial(work, *arguments))[1]


def command(*words, environment=ONE_THREAD):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    line = [sys.executable, "-m", "energymap", *words]
    done = subprocess.run(line, env=os.environ | environment, capture_output=True, text=True)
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
    table.to_csv("rows.csv.gz", index=False, compression={"method": "gzip", "compresslevel": 1})
    cells = pd.DataFrame({"label": labels}, index=list(map(str, range(len(rows)))))
    anndata.AnnData(csr_array(rows), obs=cells).write_h5ad("rows.h5ad")
    if len(rows) == min(SIZES):  # writing the larger workbook would take minutes
        table.to_excel("rows.xlsx", index=False)
    for row, (image, label) in enumerate(zip(images, labels, strict=True)):
        Path(f"pictures/{label}").mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(f"pictures/{label}/{row}.png")


def readers(images, labels):
    write_formats(images, labels)
    for path in (*sorted(map(str, Path().glob("rows.*"))), "pictures"):
        yield f"read {path}", python(File(path).load, 0), None
    yield "start, and read rows.npy", None, run("rows.npy", "stages=[load]")


def the_map(images, labels):
    rows, new = File("rows.npz").load(0).features, File("new.npy").load(0).features
    EnergyMap(embed="neighbour").fit(rows[:200]).report()  # imports, and compiles
    model = EnergyMap()
    yield "fit", python(model.fit, rows), run("rows.npz", "hydra.run.dir=runs/default")
    yield "the same again", None, run("rows.npz")
    yield "report", python(model.report, "map.html"), run("rows.npz", "force=[report]")
    for name in ("mds", "stress", "neighbour"):
        words = f"embed={name}", "force=[embed]", f"hydra.run.dir=runs/{name}"
        yield f"embed={name}", python(EnergyMap(embed=name).fit, rows), run("rows.npz", *words)
    yield "compare", None, command("compare", "runs")

    yield "save", python(model.save, "saved"), None
    yield "load", python(EnergyMap.load, "saved"), None
    placing = command("transform", "runs/default", "new.npy", "-o", "placed.csv")
    yield "transform", python(model.transform, new), placing
    yield "outlier_scores", python(model.outlier_scores, new), None
    between = (model.embedding_[:NEW_ROWS] + model.embedding_[-NEW_ROWS:][::-1]) / 2
    yield "inverse_transform", python(model.inverse_transform, between), None
    yield "geodesic", python(model.geodesic, new[0], new[1]), None
    yield "distances_from", python(model.distances_from, new[0]), None


def autoencoder(images, labels):
    rows, new = File("rows.npz").load(0).features, File("new.npy").load(0).features
    model = DualAutoencoder(epochs=EPOCHS).fit(rows[:64])  # imports Lightning
    words = "model=dual_ae", f"model.epochs={EPOCHS}", "hydra.run.dir=dual"
    yield "autoencoder: fit", python(model.fit, rows), run("rows.npz", *words)
    placing = command("transform", "dual", "new.npy", "-o", "codes.csv")
    yield "autoencoder: transform", python(model.transform, new), placing


def single_cases():
    """Each case's name and CPU seconds."""
    load_digits(as_frame=True).frame.to_csv("digits.csv", index=False)
    words = "dataset=file", "dataset.path=digits.csv"
    command(*words)  # compiles
    walls = []
    for attempt in range(3):
        start = perf_counter()
        command(*words, f"outputs=attempt{attempt}", environment={})
        walls.append(perf_counter() - start)
    yield "digits.csv through the command: wall seconds on all cores", median(walls)
    yield "digits.csv through the command", command(*words, "outputs=alone")

    rng = np.random.default_rng(0)
    sparse = random_array((100_000, 30_000), density=0.01, format="csr", dtype="f4", rng=rng)
    for name, rows in {
        "70,000 x 784": catalog.create("dataset", "fashion_mnist").load(0).features,
        "1,000,000 x 50": rng.standard_normal((1_000_000, 50), np.float32),
        "100,000 x 30,000, 1% non-zero": sparse,
    }.items():
        yield f"encode {name}", python(encode_distinct, Pca(), rows, None, Context())

    photos = rng.random((100, 3 * 154 * 154), np.float32)
    codec = Pretrained().fit(photos, (3, 154, 154))
    yield "encode=pretrained, 100 images", python(codec.encode, photos, Context())


PARTS = {"readers": readers, "map": the_map, "autoencoder": autoencoder}


def by_size(parts):
    data = catalog.create("dataset", "fashion_mnist").load(0)
    images = np.rint(255 * data.features).astype(np.uint8).reshape(-1, 28, 28)
    labels, table = data.columns["label"], {}
    for place, size in enumerate(SIZES):
        with TemporaryDirectory() as folder, chdir(folder):
            np.savez("rows.npz", X=images[:size], label=labels[:size])
            np.save("new.npy", images[-NEW_ROWS:])
            for part in parts:
                for feature, *seconds in PARTS[part](images[:size], labels[:size]):
                    cells = list(map(cell, seconds))
                    table.setdefault(feature, [""] * 4)[2 * place : 2 * place + 2] = cells
                    print(f"{size:,} rows, {feature}:", *cells, file=sys.stderr, flush=True)
    heads = [f"{way}, {size:,}" for size in SIZES for way in ("Python", "Command")]
    show(["Feature", *heads], [[feature, *cells] for feature, cells in table.items()])


def cell(seconds):
    return "" if seconds is None else "<0.01" if seconds < 0.005 else f"{seconds:.2f}"


def show(heads, lines):
    for cells in (heads, ["---", *["--:"] * (len(heads) - 1)], *lines):
        print("|", " | ".join(cells), "|")
    print(flush=True)


def main(parts):
    torch.set_num_threads(1)
    numba.set_num_threads(1)
    with threadpool_limits(1):
        if sized := [part for part in parts if part != "single"]:
            by_size(sized)
        if "single" in parts:
            with TemporaryDirectory() as folder, chdir(folder):
                show(["Case", "Seconds"], [[name, cell(value)] for name, value in single_cases()])


if __name__ == "__main__":
    main(sys.argv[1:] or [*PARTS, "single"])
