"""A baseline under `evaluate=probes`. Like an autoencoder, it sees only the training rows."""

from typing import Any

import numpy as np

from energymap.context import Context
from energymap.data.dataset import Source
from energymap.errors import InputError
from energymap.evaluation.baselines import Baseline
from energymap.stages.dual import evaluate
from energymap.stages.energy_map import load
from energymap.stages.outcome import Outcome
from energymap.stages.plan import Plan
from energymap.stages.runner import Runner

STAGES = ("load", "embed", "evaluate", "report")
GROUPS = ("model", "embed", "evaluate")  # the fields of the plan that it reads


def run_experiment(source: Source, plan: Plan, run: Runner) -> Outcome:
    probes: Any = plan.evaluate
    dataset = run("load", load, source=source, seed=plan.seed)
    embedding = run(
        "embed",
        embed,
        model=plan.model,
        rows=dataset.features,
        train=probes.divide(dataset, plan.seed).train,
        n_components=plan.embed.n_components,
        seed=plan.seed,
    )
    scores = run(
        "evaluate",
        evaluate,
        scorers=[probes],
        dataset=dataset,
        embedding=embedding,
        seed=plan.seed,
        known={},
    )
    return Outcome(dataset, embedding, scores, list(dataset.notes))


def embed(
    context: Context,
    model: Baseline,
    rows: np.ndarray,
    train: np.ndarray,
    n_components: int,
    seed: int,
) -> np.ndarray:
    estimator, name = model.estimator(len(train), n_components, seed), type(model).__name__
    if not hasattr(estimator, "transform"):
        raise InputError(f"{name} cannot place unseen rows, which evaluate=probes needs")
    others = np.setdiff1d(np.arange(len(rows)), train)
    try:
        parts = estimator.fit_transform(rows[train]), estimator.transform(rows[others])
    except ValueError as error:
        raise InputError(f"{name} cannot map these rows: {error}") from error
    return np.concatenate(parts)[np.argsort(np.concatenate([train, others]))]
