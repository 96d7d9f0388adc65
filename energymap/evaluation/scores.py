"""How true a map is. No score forms an n x n array: large inputs are sampled."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import spearmanr
from sklearn.manifold import trustworthiness
from sklearn.metrics import euclidean_distances

from energymap.data.codecs.pca import DISTANCES, unit_rows
from energymap.data.dataset import Dataset
from energymap.errors import InputError, require_choice, require_count
from energymap.neighbours.sampling import sample
from energymap.neighbours.search import Index
from energymap.records import Record

_TRIPLETS = 50_000


@dataclass(eq=False)
class Scoring(Record):
    n_neighbors: int = 10
    sample: int = 2000  # rows among which neighbourhoods are compared
    distance: str | None = None  # between rows; None follows encode.distance
    votes: int = 10_000  # rows whose label their neighbours vote on

    def __post_init__(self) -> None:
        require_count("evaluate.n_neighbors", self.n_neighbors)
        require_count("evaluate.sample", self.sample, 3)
        if self.sample > 10_000:
            raise InputError("evaluate.sample compares all pairs of rows, so 10,000 is its limit")
        require_count("evaluate.votes", self.votes)
        if self.distance is not None:
            require_choice("evaluate.distance", self.distance, DISTANCES)

    def score(self, dataset: Dataset, embedding: np.ndarray, seed: int) -> dict[str, float]:
        """The scores that any method's map has."""
        scores: dict[str, float] = {}
        if dataset.truth:
            truth = np.stack([dataset.columns[name] for name in dataset.truth], 1).astype(float)
            scores |= recovery(embedding, truth)
        rows = sample(np.arange(len(embedding)), self.sample, seed)
        k = min(self.n_neighbors, (len(rows) - 1) // 2)
        if k > 0:
            features = dataset.features[rows]
            if self.distance and self.distance != "euclidean":
                features = unit_rows(features, self.distance)
            features = features - features.mean(axis=0, dtype=float)
            scores["trustworthiness"] = trustworthiness(features, embedding[rows], n_neighbors=k)
            scores["continuity"] = trustworthiness(embedding[rows], features, n_neighbors=k)
            scores["triplet_accuracy"] = triplet_accuracy(features, embedding[rows], seed)
        classed = np.flatnonzero(has_class(dataset))
        if (k := min(k, (len(classed) - 1) // 2)) > 0:
            labels = dataset.columns[str(dataset.label)][classed]
            voters = sample(np.arange(len(classed)), self.votes, seed)
            scores["knn_accuracy"] = knn_accuracy(embedding[classed], labels, voters, k)
        return {name: float(value) for name, value in scores.items()}


def is_categorical(column: np.ndarray) -> bool:
    """Classes, not a measurement: text, or whole numbers that repeat."""
    if column.dtype.kind not in "fiu":
        return True
    known = column[np.isfinite(column)]
    return bool((known % 1 == 0).all()) and len(np.unique(known)) <= max(len(known) // 3, 2)


def has_class(dataset: Dataset) -> np.ndarray:
    """For each row, whether its label is a class: it is neither missing nor a measurement."""
    if not dataset.label or not is_categorical(labels := dataset.columns[dataset.label]):
        return np.zeros(len(dataset.features), dtype=bool)
    return np.isfinite(labels) if labels.dtype.kind in "fiu" else labels.astype(str) != ""


def recovery(embedding: np.ndarray, truth: np.ndarray) -> dict[str, float]:
    """Against known coordinates (n, d). Rows with a NaN and constant columns are left out."""
    known = np.isfinite(truth).all(axis=1)
    embedding, truth = embedding[known], truth[known]
    if len(truth) < 3 or not (varies := np.ptp(truth, axis=0) > 0).any():
        return {}
    truth = truth[:, varies]
    scores = {"unexplained": unexplained(embedding, truth)}
    if truth.shape[1] == 1 and np.ptp(embedding[:, 0]) > 0:
        scores["spearman"] = abs(spearmanr(embedding[:, 0], truth[:, 0]).statistic)
    return scores


def unexplained(embedding: np.ndarray, truth: np.ndarray) -> float:
    """The mean share of each true coordinate's variance that no affine map of the map gives."""
    embedding, truth = embedding - embedding.mean(axis=0), truth - truth.mean(axis=0)
    residual = truth - embedding @ np.linalg.lstsq(embedding, truth, rcond=None)[0]
    return float(np.mean(residual.var(axis=0) / truth.var(axis=0)))


def knn_accuracy(embedding: np.ndarray, labels: np.ndarray, rows: np.ndarray, k: int) -> float:
    """The share of `rows` whose k nearest other rows in the map vote for their label."""
    codes = np.unique(labels.astype(str), return_inverse=True)[1]
    near = Index(embedding).search(embedding[rows], k + 1)
    # Among copies a row need not come first, or at all, so sort it to the end and cut there.
    others = np.argsort(near == rows[:, None], axis=1, kind="stable")[:, :-1]
    votes = codes[np.take_along_axis(near, others, axis=1)]
    support = (votes[:, :, None] == votes[:, None, :]).sum(axis=2)
    return float(np.mean(votes[np.arange(len(rows)), support.argmax(axis=1)] == codes[rows]))


def triplet_accuracy(features: np.ndarray, embedding: np.ndarray, seed: int) -> float:
    """The share of random triplets in which the map agrees on which of two rows is nearer."""
    anchor, a, b = np.random.default_rng(seed).integers(len(features), size=(3, _TRIPLETS))
    before, after = (euclidean_distances(points) for points in (features, embedding))
    return float(
        np.mean((before[anchor, a] < before[anchor, b]) == (after[anchor, a] < after[anchor, b]))
    )


def stress(distances: np.ndarray, mapped: np.ndarray) -> float:
    """Kruskal's stress-1 of the map's distances against the geodesic ones."""
    return float(np.linalg.norm(mapped - distances) / np.linalg.norm(distances))
