"""How true the default map is, beside its peers and without its own parts.

    python scripts/bench_quality.py [--gallery FILE.png]

Scores are the unexplained share of the true coordinates' variance, as the median of three seeds.
Each peer gets its best setting for each case. The peers' maps are kept under outputs/.
"""

import argparse
import warnings

import numpy as np
import pandas as pd
from joblib import Memory
from map_cases import CASES, FURTHER, data_file
from matplotlib.figure import Figure
from scipy.io import loadmat
from sklearn.manifold import Isomap

from energymap import EnergyMap
from energymap.data.codecs.pca import Pca
from energymap.evaluation.scores import recovery
from energymap.metrics.forms import Constant

SEEDS = (0, 1, 2)
KS = (5, 10, 20, 50)
OURS = {
    "energymap": {},
    "no refinement": {"refine": "none"},
    "no energy": {"metric": Constant(measure="surface"), "refine": "none"},
}
PEERS = {"Isomap": KS, "UMAP": (15, 50), "t-SNE": (0,), "PHATE": (0,), "PaCMAP": (0,)}
SAME_POINTS = "Isomap after our PCA"


@Memory("outputs/bench", verbose=0).cache
def peer_map(name, k, rows, width, seed):
    if name == SAME_POINTS:
        return peer_map("Isomap", k, Pca().fit(rows, None).encode(rows, None), width, seed)
    if name == "Isomap":
        return Isomap(n_neighbors=k, n_components=width).fit_transform(rows)
    if name == "UMAP":
        from umap import UMAP

        return UMAP(n_neighbors=k, n_components=width, random_state=seed).fit_transform(rows)
    if name == "t-SNE":
        from openTSNE import TSNE

        return np.array(TSNE(width, random_state=seed).fit(rows))
    if name == "PHATE":
        from phate import PHATE

        return PHATE(width, random_state=seed, verbose=0).fit_transform(rows)
    from pacmap import PaCMAP

    return PaCMAP(width, random_state=seed).fit_transform(rows)


def measure(case, peers):
    """For each method, its median score, and its score and map on the first seed."""
    data = [case(seed) for seed in SEEDS]

    def judge(draw):
        maps = [
            draw(rows, truth.shape[1], seed)
            for seed, (rows, truth) in zip(SEEDS, data, strict=True)
        ]
        scores = [
            recovery(z, truth)["unexplained"] for z, (_, truth) in zip(maps, data, strict=True)
        ]
        return np.median(scores), scores[0], maps[0]

    def ours(settings):
        return judge(lambda x, d, s: EnergyMap(d, random_state=s, **settings).fit_transform(x))

    def peer(name, k):
        return judge(lambda x, d, s: peer_map(name, k, x, d, s))

    found = {name: ours(settings) for name, settings in OURS.items()}
    for name, ks in peers.items():
        found[name] = min((peer(name, k) for k in ks), key=lambda result: result[0])
    return found, data[0][1]


def draw_gallery(results, path):
    names = ["energymap", *PEERS]
    figure = Figure((2 * len(names), 1.7 * len(results)), layout="constrained")
    grid = figure.subplots(len(results), len(names))
    for row, (case, (found, truth)) in zip(grid, results.items(), strict=True):
        known = np.isfinite(truth[:, 0])
        for axes, name in zip(row, names, strict=True):
            _, score, z = found[name]
            second = z[:, 1] if z.shape[1] > 1 else truth[:, 0]
            axes.scatter(z[known, 0], second[known], 2, truth[known, 0], linewidths=0)
            axes.set(xticks=[], yticks=[])
            axes.set_title(f"{name}: {score:.2g}", fontsize=9)
        row[0].set_ylabel(case)
    figure.savefig(path, dpi=75)


def coil_loops(path):
    """How many of COIL-20's objects come out as a loop with 90% of the turns in order."""

    def in_order(z):
        z = z - z.mean(axis=0)
        angle = np.arctan2(z[:, 1], z[:, 0])
        steps = np.angle(np.exp(1j * (np.roll(angle, -1) - angle)))
        return round(abs(steps.sum()) / (2 * np.pi)) == 1 and bool(
            abs(np.sign(steps).mean()) >= 0.8
        )

    objects = loadmat(path)["X"].reshape(20, 72, -1)
    counts = {"energymap": sum(in_order(EnergyMap().fit_transform(rows)) for rows in objects)}
    for k in (3, 5, 10):
        counts[f"Isomap, k={k}"] = sum(in_order(peer_map("Isomap", k, x, 2, 0)) for x in objects)
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--gallery", default="outputs/gallery.png")
    gallery = parser.parse_args().gallery
    warnings.simplefilter("ignore")  # the peers warn about seeds and graphs in pieces
    results = {name: measure(case, PEERS | {SAME_POINTS: KS}) for name, case in CASES.items()}
    draw_gallery(results, gallery)
    results |= {
        name: measure(case, {"Isomap": KS, "UMAP": (15, 50)}) for name, case in FURTHER.items()
    }
    table = {case: {k: v[0] for k, v in found.items()} for case, (found, _) in results.items()}
    print(pd.DataFrame(table).T.to_string(float_format="%.2g", na_rep=""))
    if coil := data_file("coil20/COIL20.mat"):
        print("COIL-20 objects, of 20, drawn as an ordered loop:", coil_loops(coil))


if __name__ == "__main__":
    main()
