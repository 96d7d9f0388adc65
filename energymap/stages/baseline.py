"""A baseline's stages. It maps the points that EnergyMap would, and is scored in the same way."""

import numpy as np

from energymap.context import Context
from energymap.data.dataset import Source
from energymap.evaluation.baselines import Baseline
from energymap.stages.energy_map import encode, evaluate, load
from energymap.stages.outcome import Outcome
from energymap.stages.plan import Plan
from energymap.stages.runner import Runner

STAGES = ("load", "encode", "embed", "evaluate", "report")
GROUPS = ("model", "encode", "embed", "evaluate")  # the fields of the plan that it reads


def run_experiment(source: Source, plan: Plan, run: Runner) -> Outcome:
    seed = plan.seed
    dataset = run("load", load, source=source, seed=seed)
    encoded = run("encode", encode, encoding=plan.encode, dataset=dataset.unlabelled())
    coordinates = run(
        "embed",
        embed,
        model=plan.model,
        points=encoded.cloud.points,
        n_components=plan.embed.n_components,
        seed=seed,
    )
    embedding = coordinates[encoded.node_of_row]
    scores = run(
        "evaluate", evaluate, scoring=plan.evaluate, dataset=dataset, embedding=embedding, seed=seed
    )
    return Outcome(dataset, embedding, scores, list(dataset.notes))


def embed(
    context: Context, model: Baseline, points: np.ndarray, n_components: int, seed: int
) -> np.ndarray:
    return model.embed(points, n_components, seed)
