"""Score the default's paths beside graph routes, and its pseudotime beside Scanpy's.

    python scripts/bench_paths.py [--coil COIL20.mat] [--only REGEX]

A path's error is its distance from the true curve over the straight line's: the median over all
pairs of all draws. The graph route is the best of 12, chosen against the truth.
"""

import os
import re
import warnings
from argparse import ArgumentParser
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import path_cases
from scipy.sparse.csgraph import dijkstra
from scipy.stats import spearmanr
from sklearn.neighbors import kneighbors_graph

from energymap import EnergyMap, annotate
from energymap.report import images


def graph_routes(case):
    """For each k and each power of the edges' lengths, the routes through the rows themselves."""
    for k, power in product((5, 10, 20), (1, 2, 4, 8)):
        if power == 1:
            graph = kneighbors_graph(case.rows, k, mode="distance")
        parents = dijkstra(graph.power(power), False, case.pairs[:, 0], True)[1]
        routes = []
        for parent, (start, end) in zip(parents, case.pairs, strict=True):
            nodes = [end]
            while nodes[-1] != start:  # a graph in pieces gives the straight line
                nodes.append(parent[nodes[-1]] if parent[nodes[-1]] >= 0 else start)
            routes.append(case.rows[nodes[::-1]])
        yield f"k = {k}, length^{power}", routes


def path_row(draw, seeds):
    ours, converged, routes = [], [], {}
    for case in map(draw, seeds):
        found = EnergyMap().fit(case.rows).geodesic(*case.rows[case.pairs.T])
        assert (found.path[:, [0, -1]] == case.rows[case.pairs]).all()
        ours.append(path_cases.errors(case, found.path))
        converged.append(found.converged)
        for name, paths in graph_routes(case):
            routes.setdefault(name, []).append(path_cases.errors(case, paths))
    best = min(routes, key=lambda name: np.median(routes[name]))
    return {
        "pairs": np.size(ours),
        "energymap": np.median(ours),
        "by draw": "{:.2f} to {:.2f}".format(*np.quantile(np.median(ours, axis=1), [0, 1])),
        "converged": np.mean(converged),
        "best route": np.median(routes[best]),
        "its setting": best,
    }


def blood_row(seed):
    """Scanpy's 700 blood cells have no true paths, so only convergence is scored."""
    import scanpy as sc

    cells = sc.datasets.pbmc68k_reduced().obsm["X_pca"]
    pairs = np.random.default_rng(seed).choice(len(cells), (2, 276), replace=False)
    return {
        "pairs": 276,
        "converged": EnergyMap().fit(cells).geodesic(*cells[pairs]).converged.mean(),
    }


def pseudotime_errors(adata, root, truth):
    """1 - Spearman against the truth: ours, and diffusion pseudotime at two values of k."""
    import scanpy as sc

    adata.uns["iroot"] = root
    annotate(adata)
    found = {"energymap": adata.obs["energymap_pseudotime"]}
    for k in (15, 30):
        sc.pp.neighbors(adata, n_neighbors=k, use_rep="X", transformer="sklearn")
        sc.tl.diffmap(adata)
        sc.tl.dpt(adata)
        found[f"diffusion, k = {k}"] = adata.obs["dpt_pseudotime"].copy()
    return {name: 1 - spearmanr(values, truth)[0] for name, values in found.items()}


def tree_row(noise, seeds):
    from anndata import AnnData

    draws = (path_cases.tree(seed, noise) for seed in seeds)
    found = [pseudotime_errors(AnnData(case.rows), depth.argmin(), depth) for case, depth in draws]
    return pd.DataFrame(found).mean()


def krumsiek_row():
    """Four simulated differentiations of 160 steps each. The truth is the step."""
    import scanpy as sc

    adata = sc.datasets.krumsiek11()
    adata.obs_names_make_unique()
    return pseudotime_errors(adata, 0, np.arange(adata.n_obs) % 160)


def draw_strip(coil, file):
    """The first object from its first pose: the truth, the path and the cross-fade."""
    case = path_cases.coil(coil, 0)
    truth = case.truths[0]
    path = EnergyMap().fit(case.rows).geodesic(truth[0], truth[-1]).path
    steps = np.linspace(0, len(path) - 1, len(truth)).round().astype(int)
    strips = {"geodesic": path[steps], "cross-fade": np.linspace(truth[0], truth[-1], len(truth))}
    frames = {
        name: rows[::2].reshape(1, -1, 1, 32, 32).swapaxes(3, 4) for name, rows in strips.items()
    }
    images.interpolations(frames, "").savefig(file, dpi=110)


def main():
    parser = ArgumentParser(description=__doc__.splitlines()[0])
    coil = Path(os.environ.get("ENERGYMAP_DATA", ""), "coil20", "COIL20.mat")
    parser.add_argument("--coil", type=Path, default=coil, help="scikit-feature's COIL20.mat")
    parser.add_argument("--only", default="", metavar="REGEX", help="run only the rows that match")
    parser.add_argument("--seed", type=int, default=200, help="of the first draw")
    parser.add_argument("--strip", type=Path, help="only draw the README's picture, to this file")
    options = parser.parse_args()
    if options.strip:
        return draw_strip(options.coil, options.strip)
    warnings.simplefilter("ignore")
    seeds = options.seed + np.arange(6)
    paths = {
        "COIL-20": partial(path_row, partial(path_cases.coil, options.coil), seeds),
        "Turning digits": partial(path_row, path_cases.turning_digits, seeds[:3]),
        "Tree": partial(path_row, lambda seed: path_cases.tree(seed)[0], seeds[:3]),
        "Noisy Swiss roll": partial(path_row, path_cases.noisy_roll, seeds[:2]),
        "Blood cells": partial(blood_row, options.seed),
    }
    if not options.coil.is_file():
        print(f"COIL-20 is left out: there is no {options.coil}")
        del paths["COIL-20"]
    times = {f"Root, noise {x}": partial(tree_row, x, seeds[:3]) for x in (0.12, 0.25, 0.35)}
    times["Root, krumsiek11"] = krumsiek_row
    for title, rows in (("Error of paths", paths), ("1 - Spearman of pseudotime", times)):
        table = {name: row() for name, row in rows.items() if re.search(options.only, name)}
        if table:
            text = pd.DataFrame(table).T.infer_objects().to_string(float_format="%.3g", na_rep="")
            print(f"\n{title}\n{text}", flush=True)


if __name__ == "__main__":
    main()
