"""A baseline's stages. It maps the points that EnergyMap would, and is scored in the same way.

Under `evaluate=probes`, the codec and the method are fitted to the training rows alone, as an
autoencoder is, and then place the others.
"""

from dataclasses import replace

import numpy as np

from energymap.context import Context
from energymap.data.codecs.encoding import as_scored, encoding_notes
from energymap.data.dataset import Dataset, Source
from energymap.evaluation.baselines import Baseline
from energymap.evaluation.probes import Probes
from energymap.evaluation.scores import Scoring
from energymap.stages.energy_map import Encoded, encode, load
from energymap.stages.outcome import Outcome
from energymap.stages.plan import Plan
from energymap.stages.runner import Runner

STAGES = ("load", "encode", "embed", "evaluate", "report")
GROUPS = ("model", "encode", "embed", "evaluate")  # of `embed`, it reads only n_components


def run_experiment(source: Source, plan: Plan, run: Runner) -> Outcome:
    seed = plan.seed
    dataset = run("load", load, source=source, seed=seed)
    seen = dataset.unlabelled()
    held_out = np.zeros(seen.features.shape[0], dtype=bool)
    if isinstance(plan.evaluate, Probes):
        train = plan.evaluate.divide(dataset, seed).train
        dataset, held_out = dataset.prepared_on(train), ~np.isin(np.arange(len(held_out)), train)
        seen = replace(seen, features=dataset.features[train])
    encoded = run("encode", encode, encoding=plan.encode, dataset=seen)
    embedding = run(
        "embed",
        embed,
        model=plan.model,
        encoded=encoded,
        unseen=dataset.features[held_out],
        held_out=held_out,
        n_components=plan.embed.n_components,
        seed=seed,
    )
    scored = dataset
    if not held_out.any():  # probes read only the labels
        scored = as_scored(dataset, encoded.codec, encoded.cloud.points, encoded.node_of_row)
    scores = run(
        "evaluate",
        evaluate,
        scoring=plan.evaluate,
        dataset=scored,
        embedding=embedding,
        seed=seed,
        is_code=bool(held_out.any()) or embedding.shape[1] != plan.embed.n_components,
    )
    notes = [*dataset.notes, *encoding_notes(dataset, encoded.codec)]
    return Outcome(dataset, embedding, scores, notes)


def embed(
    context: Context,
    model: Baseline,
    encoded: Encoded,
    unseen: np.ndarray,
    held_out: np.ndarray,
    n_components: int,
    seed: int,
) -> np.ndarray:
    """The coordinates of every row. `unseen` are the rows that the mask `held_out` marks."""
    points = encoded.cloud.points
    others = encoded.codec.encode(unseen, context) if held_out.any() else None
    node_of_row = np.empty(len(held_out), dtype=np.int64)
    node_of_row[~held_out] = encoded.node_of_row
    node_of_row[held_out] = len(points) + np.arange(held_out.sum())
    return model.embed(points, n_components, seed, others)[node_of_row]


def evaluate(
    context: Context,
    scoring: Scoring | Probes,
    dataset: Dataset,
    embedding: np.ndarray,
    seed: int,
    is_code: bool,
) -> dict[str, float]:
    width = {"code_columns": embedding.shape[1]} if is_code else {}
    return scoring.score(dataset, embedding, seed) | width
