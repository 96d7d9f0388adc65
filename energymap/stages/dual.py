"""The autoencoder's stages and their order. The command and the estimator both run this."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from energymap.autoencoder.fitted import FittedAutoencoder, Scaling
from energymap.context import Context
from energymap.data.codecs.pca import Pca
from energymap.data.dataset import Dataset, Source
from energymap.data.loading import dense
from energymap.data.splits import parts
from energymap.errors import InputError
from energymap.evaluation.probes import Probes, Split, graded
from energymap.neighbours.heat import Neighbours
from energymap.neighbours.search import EXACT_UP_TO
from energymap.records import Record
from energymap.stages.energy_map import load
from energymap.stages.outcome import Outcome
from energymap.stages.plan import Plan
from energymap.stages.runner import Runner
from energymap.training.autoencoder.options import Autoencoder, FineTuning

STAGES = ("load", "graph", "train", "embed", "finetune", "evaluate", "report")
GROUPS = ("model", "evaluate")  # the fields of the plan that it reads
SEARCH_WIDTH = 64  # beyond an exact search's size, neighbours are found on so many components


@dataclass(eq=False)
class Linked(Record):
    scaling: Scaling
    neighbours: Neighbours


def run_experiment(source: Source, plan: Plan, run: Runner) -> Outcome:
    model: Any = plan.model
    seed, trained = plan.seed, model.epochs != 0
    dataset = run("load", load, source=source, seed=seed)
    scorers, split, seen, notes = _protocol(dataset, plan.evaluate, seed)
    dataset = dataset if seen is None else dataset.prepared_on(seen)
    dataset = replace(dataset, features=dense(dataset.features))
    rows = dataset.features if seen is None else dataset.features[seen]
    fitted = fit_autoencoder(rows, dataset.shape, model, seed, run)
    fitted = replace(fitted, feature_names=dataset.feature_names, preparation=dataset.preparation)
    embedding = run("embed", embed, fitted=fitted, rows=dataset.features)
    tuned = run(
        "finetune",
        finetune,
        settings=model.finetune,
        fitted=fitted,
        rows=dataset.features,
        split=split and tuple(split),
        seed=seed,
    )
    scores = run(
        "evaluate",
        evaluate,
        scorers=scorers if trained else [],  # an untrained code has nothing to show
        dataset=dataset,
        embedding=embedding,
        seed=seed,
        known=tuned | (fitted.health if trained else {}),
    )
    size = fitted.architecture.code_size
    each = f", {size} for each branch" if size < fitted.code_width else ""
    notes.append(f"The code has {fitted.code_width} columns{each}.")
    notes += remarks(fitted.health) if trained else []
    notes += [f"After fine-tuning: {note}" for note in remarks(tuned, "finetuned_")]
    notes = [*dataset.notes, *notes]
    return Outcome(dataset, embedding, scores, notes, autoencoder=fitted, trained_on=seen)


def _protocol(
    dataset: Dataset, scoring: Any, seed: int
) -> tuple[list[Any], Split | None, np.ndarray | None, list[str]]:
    """The scorers, the classifiers' split, the training rows unless all are, and what to say."""
    if isinstance(scoring, Probes):
        scorers, split = [scoring], scoring.divide(dataset, seed)
    elif (part := parts(dataset)) is None:
        return [scoring], None, None, []
    else:
        try:
            scorers, split = [Probes(), scoring], Probes().divide(dataset, seed)
        except InputError as error:  # nobody asked for a classifier, and the split still holds
            seen = np.flatnonzero(part == "train")
            note = f"Trained on the {len(seen):,} training rows, with no classifier: {error}."
            return [scoring], None, seen, [note]
    note = f"Trained on {len(split.train):,} rows. Classifiers met {len(split.test):,} others."
    return scorers, split, split.train, [note]


def fit_autoencoder(
    rows: np.ndarray, shape: tuple[int, ...] | None, model: Autoencoder, seed: int, run: Runner
) -> FittedAutoencoder:
    model.architecture(rows.shape[1], shape)  # refuse what cannot fit before any work
    rows = dense(rows)
    linked = run("graph", link, rows=rows, k=model.n_neighbors, distance=model.distance)
    unsupervised = model.without_finetuning()  # so that its settings stay out of the cache key
    return run("train", train, model=unsupervised, rows=rows, shape=shape, linked=linked, seed=seed)


def remarks(health: dict[str, float], prefix: str = "") -> list[str]:
    notes = []
    if (clipped := health.get(f"{prefix}clipped_share", 0)) > 0.01:
        notes.append(
            f"{clipped:.0%} of the rows reach the ball's edge. "
            "Lower the curvature or the learning rate."
        )
    if health.get(f"{prefix}code_spread", 1) < 0.01:
        notes.append("The code has collapsed. Lower the learning rate or the neighbour weights.")
    return notes


def link(context: Context, rows: np.ndarray, k: int, distance: str) -> Linked:
    scaling = Scaling.fit(rows, directions=distance == "cosine")
    points = scaling.apply(rows)
    if len(points) > EXACT_UP_TO:
        points = Pca(SEARCH_WIDTH).fit(points, None).encode(points, context)
    return Linked(scaling, Neighbours.find(points, k, context.device))


def train(
    context: Context,
    model: Autoencoder,
    rows: np.ndarray,
    shape: tuple[int, ...] | None,
    linked: Linked,
    seed: int,
) -> FittedAutoencoder:
    from energymap.training.autoencoder import (
        loop as autoencoder_loop,  # Lightning takes seconds to import
    )

    plan = model.architecture(rows.shape[1], shape)
    return autoencoder_loop.train(
        model, plan, linked.scaling, rows, linked.neighbours, seed, context
    )


def embed(context: Context, fitted: FittedAutoencoder, rows: np.ndarray) -> np.ndarray:
    return fitted.transform(rows, context)


def finetune(
    context: Context,
    settings: FineTuning,
    fitted: FittedAutoencoder,
    rows: np.ndarray,
    split: tuple[np.ndarray, ...] | None,
    seed: int,
) -> dict[str, float]:
    if split is None or settings.epochs == 0:
        return {}
    from energymap.training.autoencoder.loop import fine_tune

    _, seen, unseen, classes = Split(*split)
    votes, health = fine_tune(
        settings, fitted, rows[seen], classes[seen], rows[unseen], seed, context
    )
    scores = graded("finetuned", votes, classes[unseen])
    return scores | {f"finetuned_{name}": value for name, value in health.items()}


def evaluate(
    context: Context,
    scorers: list[Any],
    dataset: Dataset,
    embedding: np.ndarray,
    seed: int,
    known: dict[str, float],
) -> dict[str, float]:
    scores: dict[str, float] = {}
    for scorer in scorers:
        scores |= scorer.score(dataset, embedding, seed)
    return scores | known | {"code_columns": embedding.shape[1]}
