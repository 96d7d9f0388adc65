"""How true a map is. Scores that compare all pairs of rows do so in a sample."""

from dataclasses import dataclass

import numpy as np

from energymap.data.codecs.rows import DISTANCES, SparseRows, compared_rows
from energymap.data.dataset import Dataset
from energymap.errors import InputError, require_choice, require_count
from energymap.neighbours.blocks import Rows
from energymap.neighbours.sampling import sample
from energymap.neighbours.search import Index
from energymap.records import Record

_TRIPLETS = 50_000
_COLUMN_BITS = 14  # enough to number the largest sample's rows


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
            before = _distance_keys(dataset.features[rows], self.distance or "euclidean")
            after = _distance_keys(embedding[rows], "euclidean")
            scores["trustworthiness"] = _trustworthiness(before, after, k)
            scores["continuity"] = _trustworthiness(after, before, k)
            scores["triplet_accuracy"] = _triplet_accuracy(before, after, seed)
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
        return np.zeros(dataset.features.shape[0], dtype=bool)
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
        from scipy.stats import spearmanr  # slow to import, and rarely needed

        scores["spearman"] = abs(spearmanr(embedding[:, 0], truth[:, 0]).statistic)
    return scores


def unexplained(embedding: np.ndarray, truth: np.ndarray) -> float:
    """The mean share of each true coordinate's variance that no affine map of the map gives."""
    embedding, truth = embedding - embedding.mean(axis=0), truth - truth.mean(axis=0)
    residual = truth - embedding @ np.linalg.lstsq(embedding, truth, rcond=None)[0]
    return float(np.mean(residual.var(axis=0) / truth.var(axis=0)))


def nearest_others(points: np.ndarray, rows: np.ndarray, k: int) -> np.ndarray:
    """The k points (len(rows), k) nearest to each of `rows`, without itself."""
    near = Index(points).search(points[rows], k + 1)
    # Among copies a row need not come first, or at all, so sort it to the end and cut there.
    others = np.argsort(near == rows[:, None], axis=1, kind="stable")[:, :-1]
    return np.take_along_axis(near, others, axis=1)


def knn_accuracy(embedding: np.ndarray, labels: np.ndarray, rows: np.ndarray, k: int) -> float:
    """The share of `rows` whose k nearest other rows in the map vote for their label."""
    codes = np.unique(labels.astype(str), return_inverse=True)[1]
    votes = codes[nearest_others(embedding, rows, k)]
    support = (votes[:, :, None] == votes[:, None, :]).sum(axis=2)
    return float(np.mean(votes[np.arange(len(rows)), support.argmax(axis=1)] == codes[rows]))


def _distance_keys(rows: Rows, distance: str) -> np.ndarray:
    """Integers (n, n) that rank as the rows' distances do, with each row first in its own line.

    Non-negative doubles sort as their bits do. The last bits are replaced by the column, so no
    two keys in a line tie, and ranks can be counted without sorting.
    """
    compared = compared_rows(rows, distance)
    if isinstance(compared, SparseRows):
        squares = compared.gram()
    else:
        centred = compared - compared.mean(axis=0, dtype=np.float64)
        squares = centred @ centred.T
    lengths = squares.diagonal().copy()
    squares *= -2
    squares += lengths
    squares += lengths[:, None]
    keys = np.abs(squares, out=squares).view(np.int64)
    keys += 1 << (_COLUMN_BITS - 1)  # to nearest, so that whole distances tie despite rounding
    keys &= -1 << _COLUMN_BITS
    keys |= np.arange(len(keys))
    np.fill_diagonal(keys, -1)
    return keys


def _trustworthiness(judge: np.ndarray, judged: np.ndarray, k: int) -> float:
    """Venna and Kaski's: 1 less the scaled excess of rank, by `judge`, of `judged`'s neighbours."""
    n, excess = len(judge), 0
    for start in range(0, n, 32):  # these lines stay in the processor's cache
        lines = judge[start : start + 32]
        nearest = np.sort(np.partition(judged[start : start + 32], k)[:, : k + 1])[:, 1:]
        keys = np.take_along_axis(lines, nearest & ((1 << _COLUMN_BITS) - 1), axis=1)
        ranks = (lines[:, None, :] < keys[:, :, None]).sum(axis=2, dtype=np.int16)
        excess += int((ranks - k).clip(0).sum())
    return 1 - 2 * excess / (n * k * (2 * n - 3 * k - 1))


def _triplet_accuracy(before: np.ndarray, after: np.ndarray, seed: int) -> float:
    """The share of random triplets in which the map agrees on which of two rows is nearer."""
    anchor, a, b = np.random.default_rng(seed).integers(len(before), size=(3, _TRIPLETS))
    nearer = [
        keys[anchor, a] >> _COLUMN_BITS < keys[anchor, b] >> _COLUMN_BITS
        for keys in (before, after)
    ]
    return float(np.mean(nearer[0] == nearer[1]))
