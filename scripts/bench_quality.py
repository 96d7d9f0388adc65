"""How true the default is on data whose coordinates are known, beside its peers.

    python scripts/bench_quality.py [manifolds] [named] [learned] [outliers]

A map's score is the unexplained share of the true coordinates' variance. Isomap and UMAP get their
best setting for each case. The peers' maps are kept under outputs/bench.
"""

import sys
import warnings
from time import process_time

import manifolds
import numpy as np
import pandas as pd
from map_cases import CASES, FURTHER, UNSEEN, outlier_cases
from matplotlib.figure import Figure
from peers import peer_map
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import LocalOutlierFactor

from energymap import EnergyMap
from energymap.evaluation.scores import recovery

SEEDS = (0, 1, 2)
ISOMAP = [("Isomap", {"k": k}) for k in (5, 10, 20, 50)]
PEERS = {
    "Isomap": ISOMAP,
    "averaged Isomap": [("Isomap", {"k": k, "averaged": a}) for k in (10, 20) for a in (10, 30)],
    "UMAP": [("UMAP", {"k": k}) for k in (15, 50)],
}
AT_DEFAULTS = {name: [(name, {})] for name in ("t-SNE", "PHATE", "PaCMAP")}
BAD, GOOD = 0.05, 0.01  # scores above which a map should be flagged, and below which it should not


def score(z, truth):
    return recovery(z, truth)["unexplained"]


def show(title, table):
    print(title, pd.DataFrame(table).to_string(float_format="%.2g", na_rep=""), "", sep="\n")


def judge(case, **settings):
    """The default on one random manifold."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        start = process_time()
        model = EnergyMap(case.truth.shape[1], **settings).fit(case.rows)
        seconds = process_time() - start
    flagged = any("map" in str(w.message) for w in caught) or not model.keeps_distances_
    return {"ours": score(model.embedding_, case.truth), "flagged": flagged, "seconds": seconds}


def best_peer(case):
    rows, width = case.rows, case.truth.shape[1]
    maps = [peer_map("Isomap", rows, width, 0, k) for k in (6, 12, 24)]
    return min(score(z, case.truth) for z in [peer_map("PCA", rows, width, 0), *maps])


def random_manifolds():
    EnergyMap(embed="neighbour").fit(manifolds.draw(0).rows)  # a warm-up
    cases = [manifolds.draw(seed) for seed in manifolds.REPORTED]
    table = pd.DataFrame([{"case": c.name, "peer": best_peer(c)} | judge(c) for c in cases])
    lost = table.ours > 2 * table.peer + 0.01
    show("Random manifolds", table[["ours", "peer", "seconds"]].agg(["mean", "median", "max"]))
    show(f"Lost: {lost.sum()} of {len(table)}. The worst:", table.nlargest(8, "ours"))
    for name, kind in (("bad", table.ours > BAD), ("good", table.ours < GOOD)):
        print(f"Flagged: {table.flagged[kind].sum()} of {kind.sum()} {name} maps")


def compare(case, ours, peers, seeds=SEEDS):
    """For each method, its median score, and its map on the first seed; and that seed's truth."""
    data = [(*case(seed), seed) for seed in seeds]

    def median(draw):
        maps = [draw(rows, truth.shape[1], seed) for rows, truth, seed in data]
        return np.median([score(z, x[1]) for z, x in zip(maps, data, strict=True)]), maps[0]

    def best(options):
        tried = [median(lambda *x, o=o: peer_map(o[0], *x, **o[1])) for o in options]
        return min(tried, key=lambda result: result[0])

    found = {
        "energymap": median(lambda x, d, s: EnergyMap(d, random_state=s, **ours).fit_transform(x))
    }
    return found | {name: best(options) for name, options in peers.items()}, data[0][1]


def medians(results):
    return pd.DataFrame({c: {k: v[0] for k, v in r[0].items()} for c, r in results.items()}).T


def named_cases():
    results = {name: compare(case, {}, PEERS | AT_DEFAULTS) for name, case in CASES.items()}
    names = ["energymap", *PEERS, *AT_DEFAULTS]
    figure = Figure((2 * len(names), 1.7 * len(results)), layout="constrained")
    grid = figure.subplots(len(results), len(names))
    for row, (case, (found, truth)) in zip(grid, results.items(), strict=True):
        known = np.isfinite(truth[:, 0])
        for axes, name in zip(row, names, strict=True):
            median, z = found[name]
            second = z[:, 1] if z.shape[1] > 1 else truth[:, 0]
            axes.scatter(z[known, 0], second[known], 2, truth[known, 0], linewidths=0)
            axes.set(xticks=[], yticks=[])
            axes.set_title(f"{name}: {median:.2g}", fontsize=9)
        row[0].set_ylabel(case)
    figure.savefig("outputs/gallery.png", dpi=75)
    results |= {name: compare(case, {}, PEERS) for name, case in FURTHER.items()}
    show("Named cases", medians(results))


def learned_energy():
    learned, peers = {"energy": "eqm_mlp"}, {"Isomap": ISOMAP}
    results = {name: compare(case, learned, peers, [0]) for name, case in UNSEEN.items()}
    show("energy=eqm_mlp", medians(results))


def outliers():
    table = {}
    for name, (usual, odd) in outlier_cases().items():
        rows, is_odd = np.concatenate([usual, odd]), np.arange(len(usual) + len(odd)) >= len(usual)
        factor = -LocalOutlierFactor(50).fit(rows).negative_outlier_factor_
        half = np.random.default_rng(0).permutation(len(usual)) % 2 == 0
        model = EnergyMap().fit(usual[half])
        radius = np.linalg.norm(model.transform(usual) - model.embedding_.mean(axis=0), axis=1)
        table[name] = {
            "AUC": roc_auc_score(is_odd, EnergyMap().fit(rows).outlier_scores(rows)),
            "LOF's": roc_auc_score(is_odd, factor),
            "new against fitted": roc_auc_score(~half, model.outlier_scores(usual)),
            "beyond 95% radius": np.mean(radius[~half] > np.quantile(radius[half], 0.95)),
        }
    print("Outliers", pd.DataFrame(table).T.round(3).to_string(), sep="\n")


PARTS = {
    "manifolds": random_manifolds,
    "named": named_cases,
    "learned": learned_energy,
    "outliers": outliers,
}

if __name__ == "__main__":
    warnings.simplefilter("ignore")  # the peers warn about seeds and graphs in pieces
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
