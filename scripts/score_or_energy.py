"""How near a score's norm comes to the energy itself, on the dSprites MLP.

Trains `model=eqm_mlp` on ready latents, without the fence, so that the energy is the network alone.
Its gradient then stands for a network that gives only the score. The rest is `experiment=dsprites`.
"""

from argparse import ArgumentParser
from dataclasses import replace

import numpy as np
import pandas as pd
import torch

from energymap import catalog
from energymap.context import Context
from energymap.energies.base import Cloud
from energymap.energies.own import OwnEnergy, Score
from energymap.evaluation.scores import unexplained
from energymap.metrics.forms import energies
from energymap.pipeline.config.composer import compose, composer, quote
from energymap.pipeline.config.request import Request
from energymap.stages.energy_map import fit_map
from energymap.stages.image_figures import interpolate
from energymap.stages.runner import Runner

PAIRS, FRAMES = 8, 13


def score_of(energy):
    def score(x):
        differentiable = x.requires_grad  # the solver differentiates the score's norm
        with torch.enable_grad():
            x = x if differentiable else x.clone().requires_grad_()
            return -torch.autograd.grad(energy(x).sum(), x, create_graph=differentiable)[0]

    return score


def trial(request, context):
    """A line for each thing that the metric is made from."""
    plan = request.plan
    dataset = request.source.load(plan.seed)
    rows = dataset.features
    truth = np.stack([dataset.columns[name] for name in dataset.truth], axis=1)
    energy = plan.model.fit(Cloud(rows), plan.seed, context)
    plan = replace(plan, model=OwnEnergy(energy), refine=catalog.create("refine", "none"))
    plans = {
        "energy": plan,
        "score": replace(plan, model=OwnEnergy(Score(score_of(energy)))),
        "neither": replace(plan, metric=catalog.create("metric", "constant")),
    }
    ends = np.random.default_rng(plan.seed).choice(rows, (PAIRS, 2), replace=False)
    on_data = energies(energy, rows, context).mean()
    straight = np.linspace(ends[:, 0], ends[:, 1], FRAMES, axis=1)
    paths = {}
    for name, variant in plans.items():
        fitted = fit_map(dataset, variant, Runner(context))[0]
        refining = replace(fitted, solver=request.plan.refine)
        paths[name] = interpolate(refining, ends, "graph start", FRAMES, context)
        rise, straight_rise = (
            energies(energy, path, context).mean() - on_data for path in (paths[name], straight)
        )
        away, straight_away = (
            np.linalg.norm(path - paths["energy"], axis=2).mean()
            for path in (paths[name], straight)
        )
        yield {
            "metric from": name,
            "unexplained": unexplained(fitted.embedding, truth),
            "path's rise": rise / straight_rise,
            "from the energy's path": away / straight_away,
        }


def main(argv=None):
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("latents", help="an .npz for dataset=latents")
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE")
    parser.add_argument("--seeds", type=int, default=3, help="default: %(default)s")
    arguments = parser.parse_intermixed_args(argv)
    words = ["experiment=dsprites", "dataset=latents", f"dataset.path={quote(arguments.latents)}"]
    words += ["encode=identity", "model=eqm_mlp", "model.fence=0", *arguments.overrides]
    lines = []
    for seed in range(arguments.seeds):
        with composer():
            request = Request.from_config(compose([*words, f"seed={seed}"]))
        lines += trial(request, Context())
    table = pd.DataFrame(lines).groupby("metric from", sort=False).agg(["median", "min", "max"])
    print(table.to_string(float_format="{:.2g}".format))


if __name__ == "__main__":
    main()
