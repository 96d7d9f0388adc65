import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.manifold import trustworthiness
from sklearn.model_selection import LeaveOneOut, cross_val_score
from sklearn.neighbors import KNeighborsClassifier

from energymap.data.dataset import Dataset
from energymap.evaluation.scores import Scoring, knn_accuracy, recovery

POINTS = np.random.default_rng(0).normal(size=(200, 3))


def test_unexplained_is_one_minus_r_squared_over_the_known_rows():
    truth = POINTS[:, :2] ** 3 + POINTS[:, 2:]
    fit = LinearRegression().fit(POINTS[5:, :2], truth[5:]).score(POINTS[5:, :2], truth[5:])
    truth[:5] = np.nan
    assert recovery(POINTS[:, :2], truth) == {"unexplained": pytest.approx(1 - fit)}


def test_knn_accuracy_leaves_each_row_out():
    labels = POINTS[:, 0] + POINTS[:, 2] > 0
    true = cross_val_score(KNeighborsClassifier(5), POINTS[:, :2], labels, cv=LeaveOneOut())
    assert knn_accuracy(POINTS[:, :2], labels, np.arange(200), 5) == pytest.approx(true.mean())


def test_a_faithful_map_scores_1_and_a_shuffled_one_a_half():
    data = Dataset(POINTS, {"t": np.exp(POINTS[:, 0])}, truth=["t"])
    good, bad = (Scoring().score(data, z, 0) for z in (-2 * POINTS, POINTS[::-1]))
    for name in ("trustworthiness", "continuity", "triplet_accuracy"):
        assert good[name] == pytest.approx(1)
        assert bad[name] == pytest.approx(0.5, abs=0.05)
    assert good["spearman"] == pytest.approx(1)


def test_a_folded_map_is_less_trustworthy_than_continuous():
    scores = Scoring().score(Dataset(POINTS), np.abs(POINTS), 0)
    assert scores["trustworthiness"] < scores["continuity"] - 0.05


@pytest.mark.parametrize("distance", ["euclidean", "cosine", "correlation"])
def test_trustworthiness_and_continuity_are_scikit_learns(distance):
    rows = np.random.default_rng(0).normal(size=(150, 6))
    scores = Scoring(distance=distance).score(Dataset(rows), rows[:, :2], 0)
    expected = trustworthiness(rows, rows[:, :2], n_neighbors=10, metric=distance)
    assert scores["trustworthiness"] == pytest.approx(expected, abs=1e-12)
    if distance == "euclidean":
        expected = trustworthiness(rows[:, :2], rows, n_neighbors=10)
        assert scores["continuity"] == pytest.approx(expected, abs=1e-12)


def test_ties_neither_flatter_a_collapsed_map_nor_harm_a_true_one():
    collapsed = Scoring().score(Dataset(POINTS), np.zeros((200, 2)), 0)
    assert max(collapsed.values()) < 0.65  # chance is a half, and ten rows are all its neighbours
    grid = np.indices((12, 12)).reshape(2, -1).T.astype(float)
    assert min(Scoring().score(Dataset(grid), 3 * grid, 0).values()) == 1
