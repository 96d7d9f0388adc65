"""Classifiers fitted to a frozen code on training rows, and scored on the others."""

import warnings
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from energymap.data.dataset import Dataset
from energymap.data.splits import names_the_split, parts
from energymap.errors import InputError, require_choice
from energymap.evaluation.scores import has_class
from energymap.records import Record

TEST_SHARE = 0.2  # of a random split, where no official one gives the size
VALIDATION_SHARE = 0.15  # of the training rows
MOST_TRIAL_ROWS = 7_500  # on which a probe's settings are chosen
MOST_KERNEL_ROWS = 10_000  # an SVM's cost grows with the square of its rows


class Split(NamedTuple):
    train: np.ndarray  # row numbers
    taught: np.ndarray  # those of them that have a class
    test: np.ndarray  # all have one
    classes: np.ndarray  # of all rows: the training rows' classes count from 0, and others are -1


@dataclass(eq=False)
class Probes(Record):
    split: str = "official"  # the data's `split` column, or random: the same sizes, by the seed
    rows: str = "test"  # or validation: the data's own, or else some training rows

    def __post_init__(self) -> None:
        require_choice("evaluate.split", self.split, ["official", "random"])
        require_choice("evaluate.rows", self.rows, ["test", "validation"])

    def divide(self, dataset: Dataset, seed: int) -> Split:
        if not (classed := has_class(dataset)).any() or names_the_split(dataset.label):
            raise InputError("evaluate=probes needs classes: name their column in dataset.label")
        if (part := parts(dataset)) is None:
            if self.split != "random":
                raise InputError(
                    "these rows are not split into train and test: evaluate.split=random"
                )
            part = np.where(np.arange(len(classed)) < TEST_SHARE * len(classed), "test", "train")
        if self.split == "random":
            part = np.random.default_rng(seed).permutation(part)
        labels = dataset.columns[str(dataset.label)].astype(str)
        train, validation, test = (
            np.flatnonzero(part == name) for name in ("train", "validation", "test")
        )
        if self.rows == "validation" and not len(validation):
            train, validation = _hold_out(train, labels, seed)
        if self.rows == "validation" or not classed[test].any():
            test = validation
        taught, test = train[classed[train]], test[classed[test]]
        known = np.unique(labels[taught])
        classes = np.where(np.isin(labels, known), np.searchsorted(known, labels), -1)
        if len(known) < 2 or np.bincount(classes[taught]).max() < 2:
            raise InputError("a classifier needs two classes in the training rows, and more rows")
        if not len(test):
            raise InputError(f"no held-out row has a {dataset.label} to score a classifier by")
        return Split(train, taught, test, classes)

    def score(self, dataset: Dataset, embedding: np.ndarray, seed: int) -> dict[str, float]:
        """`linear_` is logistic regression, and `probe_` whichever probe validates best."""
        from sklearn.exceptions import ConvergenceWarning

        _, train, test, classes = self.divide(dataset, seed)
        trial = np.random.default_rng(seed).permutation(train)[:MOST_TRIAL_ROWS]
        fit, check = _hold_out(trial, classes, seed)
        rest = np.setdiff1d(train, check)
        linear = _linear()
        # Voters cost nothing to fit, and would look too weak among a sample of the rows.
        trials = dict.fromkeys(linear, fit) | dict.fromkeys(_voters(len(rest)), rest)
        trials |= dict.fromkeys(_kernels() if len(train) <= MOST_KERNEL_ROWS else [], fit)
        scores: dict[str, float] = {}
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            merit = {
                probe: probe.fit(embedding[rows], classes[rows]).score(
                    embedding[check], classes[check]
                )
                for probe, rows in trials.items()
            }
            chosen = {"linear": max(linear, key=merit.__getitem__)}
            chosen["probe"] = max(merit, key=merit.__getitem__)
            votes = {
                probe: _votes(probe.fit(embedding[train], classes[train]), embedding[test])
                for probe in set(chosen.values())
            }
        for name, probe in chosen.items():
            scores |= graded(name, votes[probe], classes[test])
        return scores


def graded(name: str, votes: np.ndarray, classes: np.ndarray) -> dict[str, float]:
    """Accuracy, and the mean AUC of each class against the rest, from votes (n, classes)."""
    from sklearn.metrics import roc_auc_score

    scores = {f"{name}_accuracy": float(np.mean(votes.argmax(axis=1) == classes))}
    present = np.unique(classes[classes >= 0])
    if len(present) > 1:
        areas = [roc_auc_score(classes == kind, votes[:, kind]) for kind in present]
        scores[f"{name}_auc"] = float(np.mean(areas))
    return scores


def _hold_out(rows: np.ndarray, labels: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows kept and those held out: a share of each class, but never its last row."""
    rows = np.random.default_rng(seed).permutation(rows)
    held = np.zeros(len(rows), dtype=bool)
    for kind in np.unique(labels[rows]):
        members = np.flatnonzero(labels[rows] == kind)
        held[members[1 : 1 + int(np.ceil(VALIDATION_SHARE * len(members)))]] = True
    return np.sort(rows[~held]), np.sort(rows[held])


def _linear() -> list[Any]:
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    return [
        make_pipeline(StandardScaler(), LogisticRegression(C=C, max_iter=200, tol=3e-4))
        for C in (0.003, 0.05, 1, 20)
    ]


def _voters(rows: int) -> list[Any]:
    from sklearn.neighbors import KNeighborsClassifier

    counts = [k for k in (1, 5, 15) if k <= rows]
    return [KNeighborsClassifier(k, weights="distance", algorithm="brute") for k in counts]


def _kernels() -> list[Any]:
    from sklearn.svm import SVC

    return [SVC(C=C, random_state=0) for C in (3, 30, 300)]


def _votes(probe: Any, code: np.ndarray) -> np.ndarray:
    if hasattr(probe, "predict_proba"):
        return probe.predict_proba(code)
    margins = probe.decision_function(code)
    return margins if margins.ndim == 2 else np.stack([-margins, margins], axis=1)
