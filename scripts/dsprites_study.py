"""The dSprites ablation and the scores of decoded paths, through the stage cache.

Writes results.csv and tables.md beside the sweep. Rows that are not run keep their results.
"""

import re
from argparse import ArgumentParser
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from energymap.context import Context
from energymap.data.datasets.dsprites import DSprites
from energymap.evaluation.sprites import centre_of, path_scores
from energymap.geometry.solver import Unrefined
from energymap.pipeline.cache.runner import CachingRunner
from energymap.pipeline.cache.store import Cache
from energymap.pipeline.config.composer import compose, composer
from energymap.pipeline.config.request import Request
from energymap.pipeline.tracking.loggers import Tracker
from energymap.pipeline.workers import Workers
from energymap.records import replacing
from energymap.stages.image_figures import interpolate

LEAST_APART = 16  # pixels between the centres of a pair
KEY = ["row", "seed", "path"]
MAP = "map"  # in the column `path`: the row holds the map's scores


def factors(dataset):
    return np.stack([dataset.columns[name] for name in ("x", "y", "scale")], axis=1)


def held_out_pairs(pool, seen, count, seed):
    """Images (count, 2, pixels) that are not among the `seen`, each pair far apart."""
    unseen = np.flatnonzero(np.abs(factors(pool)[:, None] - factors(seen)).max(2).min(1) > 1e-3)
    if len(unseen) == 0:
        raise SystemExit("--held-out has no upright ellipse that the map was not fitted to")
    pairs = np.random.default_rng(seed).choice(unseen, (100 * count, 2))
    gaps = np.diff(centre_of(factors(pool)[pairs, :2]), axis=1)[:, 0]
    return pool.features[pairs[np.linalg.norm(gaps, axis=1) >= LEAST_APART][:count]]


def score_paths(outcome, kinds, pool, sweep, seed, context):
    fitted = outcome.fitted
    images = held_out_pairs(pool, outcome.dataset, sweep["pairs"], seed)
    vae = replace(fitted.codec.vae, size=8 * fitted.codec.latent_shape[1])
    ends = vae.fit(images, pool.shape).encode(images.reshape(2 * len(images), -1), context)
    decoder = replace(vae, precision="bfloat16").fit(images, pool.shape)
    for kind in kinds:
        points = interpolate(
            fitted, ends.reshape(len(images), 2, -1), kind, sweep["frames"], context
        )
        frames = decoder.decode(points.reshape(-1, ends.shape[1]), context)
        yield {"path": kind, **path_scores(frames.reshape(*points.shape[:2], -1))}


def run_map(config):
    """The outcome, and its scores beside that of the same map without refinement."""
    request = Request.from_config(config)
    with Workers(request.hardware) as workers:
        runner = CachingRunner(Cache(Path(config["cache"])), workers, Tracker())
        outcome = request.run(runner)
        kept = ("unexplained", "converged_share", "midpoint_auc")
        scores = {name: outcome.scores.get(name) for name in kept}
        if outcome.fitted:
            request.plan.refine = Unrefined()
            scores["graph_only"] = request.run(runner).scores["unexplained"]
    return outcome, {"path": MAP, **scores}, Context(request.hardware.device_type())


def cell(values):
    """The median over seeds, and their range."""
    if values.empty:
        return ""
    middle, low, high = (f"{x:#.2g}".rstrip(".") for x in np.quantile(values, [0.5, 0, 1]))
    return middle if low == high else f"{middle} ({low} to {high})"


def table(results, labels, columns):
    lines = [[*labels, *columns], ["---"] * (len(labels) + len(columns))]
    for names, seeds in results.groupby(labels, sort=False):
        found = seeds.reindex(columns=columns)
        lines.append([*names, *(cell(found[column].dropna()) for column in columns)])
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def store(folder, sweep, fresh):
    file = folder / "results.csv"
    stored = pd.read_csv(file).to_dict("records") if file.exists() else []
    results = pd.DataFrame([*stored, *fresh])
    results = results.drop_duplicates(KEY, keep="last")
    results = results[results["row"].isin(list(sweep["rows"]))]
    order = {name: place for place, name in enumerate(sweep["rows"])}
    results = results.iloc[np.lexsort((results["seed"], results["row"].map(order)))]
    with replacing(file) as partial:
        results.to_csv(partial, index=False, float_format="%.5g")
    is_map = results["path"] == MAP
    maps = table(results[is_map], ["row"], ["graph_only", "unexplained", "converged_share"])
    paths = table(
        results[~is_map], ["row", "path"], ["ellipse_error", "end_error", "jump", "swerve"]
    )
    (folder / "tables.md").write_text(
        f"# dSprites\n\nMedian and range over seeds. docs/learned-energies.md explains the "
        f"columns.\n\n## Maps\n\n{maps}\n## Decoded paths\n\n{paths}",
        encoding="utf-8",
    )


def main(argv=None):
    parser = ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("overrides", nargs="*", metavar="KEY=VALUE", help="for every row, such as dataset.path")
    add("--only", default="", metavar="REGEX", help="run only what matches 'ROW: SEED'")
    add(
        "--held-out", metavar="FILE", help="dSprites with odd positions; default: the official file"
    )
    add("--no-paths", action="store_true", help="score the maps alone, which needs no decoder")
    add("--folder", type=Path, default=Path("experiments/dsprites"), help="holds sweep.yaml")
    arguments = parser.parse_intermixed_args(argv)
    sweep = yaml.safe_load((arguments.folder / "sweep.yaml").read_text(encoding="utf-8"))
    pool = None if arguments.no_paths else DSprites(arguments.held_out, position_step=1).load(0)

    with composer():
        for seed in sweep["seeds"]:
            for row, overrides in sweep["rows"].items():
                if not re.search(arguments.only, f"{row}: {seed}"):
                    continue
                words = ["experiment=dsprites", *overrides.split(), *arguments.overrides]
                outcome, scores, context = run_map(compose([*words, f"seed={seed}"]))
                found = [scores]
                if pool and row in sweep["paths"]:
                    found += score_paths(outcome, sweep["paths"][row], pool, sweep, seed, context)
                print(f"{row}: {seed}", *found, sep="\n  ", flush=True)
                store(arguments.folder, sweep, [{"row": row, "seed": seed, **x} for x in found])


if __name__ == "__main__":
    main()
