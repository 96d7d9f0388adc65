"""The default map of real, clustered data beside UMAP's and PaCMAP's.

    python scripts/bench_real.py [FEATURES.npz]

FEATURES.npz holds X and y, and stands in for encoding 2,000 CIFAR-10 images with DINOv2.
Every method gets the same rows and no labels. The pictures go to outputs/real.png and mnist.png.
"""

import sys
import warnings

import numpy as np
import pandas as pd
from map_cases import data_file
from matplotlib.figure import Figure
from measuring import timed
from peers import peer
from scipy.io import loadmat
from sklearn.datasets import load_digits
from sklearn.metrics import silhouette_score
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors

from energymap import EnergyMap, catalog
from energymap.context import Context
from energymap.evaluation.scores import knn_accuracy
from energymap.neighbours.sampling import sample

METHODS = ("energymap", "UMAP", "PaCMAP")


def method(name, width=2):
    return EnergyMap(width) if name == "energymap" else peer(name, width)


def labelled(name):
    data = catalog.create("dataset", name).load(0)
    return data.features, data.columns[data.label]


def coil():
    content = loadmat(data_file("coil20/COIL20.mat"))
    return content["X"], content["Y"].ravel()


def blood_cells():
    from scanpy.datasets import pbmc68k_reduced

    cells = pbmc68k_reduced()
    return cells.obsm["X_pca"], cells.obs["bulk_labels"].cat.codes.to_numpy()


def image_embeddings():
    if len(sys.argv) > 1:
        return tuple(np.load(sys.argv[1])[name] for name in "Xy")
    source = catalog.create("dataset", "cifar10")
    source.subset = 2000
    data = source.load(0)
    codec = catalog.create("encode", "pretrained").fit(data.features, data.shape)
    return codec.encode(data.features, Context()), data.columns[data.label]


DATA = {
    "digits": lambda: load_digits(return_X_y=True),
    "COIL-20": coil,
    "USPS": lambda: labelled("usps"),
    "MNIST": lambda: labelled("mnist"),
    "Fashion-MNIST": lambda: labelled("fashion_mnist"),
    "blood cells": blood_cells,
    "CIFAR-10 by DINOv2": image_embeddings,
}


def scorer(rows, labels):
    """Against distances between the raw rows."""
    asked = sample(np.arange(len(rows)), 3000, 0)
    a, b, c = np.random.default_rng(0).integers(len(rows), size=(3, 50_000))

    def nearest(x):
        return NearestNeighbors().fit(x).kneighbors(x[asked], 11)[1][:, 1:]

    def order(x):
        return np.linalg.norm(x[a] - x[b], axis=1) < np.linalg.norm(x[a] - x[c], axis=1)

    near, ordered = nearest(rows), order(rows)
    return lambda z: {
        "accuracy": knn_accuracy(z, labels, np.arange(len(z)), 10),
        "recall": (nearest(z)[:, :, None] == near[:, None]).any(axis=2).mean(),
        "triplets": np.mean(order(z) == ordered),
        "silhouette": silhouette_score(z[asked], labels[asked]),
    }


def new_rows(name, rows, labels):
    """The last fifth of the rows, placed on a map of the others."""
    cut = len(rows) * 4 // 5
    model = method(name).fit(rows[:cut])
    model.transform(rows[cut : cut + 50])  # compiles UMAP's
    placed, seconds = timed(lambda: model.transform(rows[cut:]))
    votes = KNeighborsClassifier(10).fit(model.embedding_, labels[:cut])
    return {"accuracy": votes.score(placed, labels[cut:]), "seconds": seconds}


def draw(axes, z, colours, title):
    palette = "tab20" if colours.max() > 9 else "tab10"
    axes.scatter(*z.T, 200 / len(z) ** 0.55, colours, cmap=palette, linewidths=0)
    axes.set(xticks=[], yticks=[], title=title)


def main():
    pair = Figure((8, 3.6), layout="constrained")
    beside = dict(zip(METHODS, pair.subplots(1, 2), strict=False))
    warnings.simplefilter("ignore")
    usps = labelled("usps")
    for name in METHODS:  # UMAP compiles its approximate search only above 4,096 rows
        method(name).fit_transform(usps[0][:5000])
    figure, table = Figure((2.6 * len(DATA), 2.6 * len(METHODS)), layout="constrained"), {}
    for column, (title, load) in zip(
        figure.subplots(len(METHODS), len(DATA)).T, DATA.items(), strict=True
    ):
        rows, labels = load()
        score, colours = scorer(rows, labels), np.unique(labels, return_inverse=True)[1]
        for axes, name in zip(column, METHODS, strict=True):
            z, seconds = timed(lambda name=name, rows=rows: method(name).fit_transform(rows))
            table[title, name] = score(z) | {"seconds": seconds}
            draw(axes, z, colours, f"{title}: {name}")
            if title == "MNIST" and name in beside:
                draw(beside[name], z, colours, f"MNIST: {name}, {seconds:.0f} s")
    pair.savefig("outputs/mnist.png", dpi=90)
    figure.savefig("outputs/real.png", dpi=90)
    table = pd.DataFrame(table).T
    print(table.round(3).to_string(), table.groupby(level=1).mean().round(3).to_string(), sep="\n")
    placed = {name: new_rows(name, *usps) for name in METHODS[:2]}
    print("New rows of USPS", pd.DataFrame(placed).T.round(3).to_string(), sep="\n")
    wide = {name: scorer(*usps)(method(name, 10).fit_transform(usps[0])) for name in METHODS[:2]}
    print("USPS in 10 columns", pd.DataFrame(wide).T.round(3).to_string(), sep="\n")


if __name__ == "__main__":
    main()
