import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from scipy.stats import spearmanr
from sklearn.datasets import make_circles
from sklearn.manifold import spectral_embedding
from sklearn.metrics import roc_auc_score

from energymap.data.dataset import Dataset
from energymap.errors import InputError
from energymap.evaluation.probes import Probes, graded
from energymap.evaluation.projections import LPP, Eigenmaps
from energymap.neighbours.heat import Neighbours

POINTS, RINGS = make_circles(200, noise=0.05, factor=0.4, random_state=0)
SPLIT = np.array(["train"] * 150 + ["test"] * 50, dtype=object)
DATA = Dataset(POINTS, {"ring": RINGS, "split": SPLIT}, "ring")


def test_splits_are_disjoint_and_of_the_official_sizes():
    official = Probes().divide(DATA, 0)
    first, second = (Probes("random").divide(DATA, seed) for seed in (0, 1))
    inner = Probes("random", "validation").divide(DATA, 0)
    assert list(official.test) == list(range(150, 200))
    assert len(first.test) == 50
    assert sorted([*first.train, *first.test]) == list(range(200))
    assert list(first.test) != list(second.test)
    assert sorted([*inner.train, *inner.test]) == list(first.train)


def test_rows_without_a_split_or_classes_get_the_way_out():
    unsplit = Dataset(POINTS, {"ring": RINGS}, "ring")
    with pytest.raises(InputError, match="split=random"):
        Probes().divide(unsplit, 0)
    with pytest.raises(InputError, match="needs classes"):
        Probes().divide(Dataset(POINTS), 0)
    assert len(Probes("random").divide(unsplit, 0).test) == 40


def test_validation_finds_the_probe_that_rings_need():
    scores = Probes().score(DATA, POINTS, 0)
    assert scores["probe_accuracy"] == scores["probe_auc"] == 1
    assert scores["linear_accuracy"] < 0.7


def test_a_class_that_training_lacks_counts_as_wrong():
    labels = np.where(np.arange(200) >= 190, -5, RINGS)
    scores = Probes().score(Dataset(POINTS, {"ring": labels, "split": SPLIT}, "ring"), POINTS, 0)
    assert scores["probe_accuracy"] == 0.8


def test_macro_auc_is_scikit_learns():
    random = np.random.default_rng(0)
    votes, classes = random.dirichlet(np.ones(4), 90), random.integers(4, size=90)
    expected = roc_auc_score(classes, votes, multi_class="ovr", average="macro")
    assert graded("any", votes, classes)["any_auc"] == pytest.approx(expected)


def test_no_row_is_its_own_neighbour_even_among_copies():
    near = Neighbours.find(np.vstack([POINTS[[0] * 4], POINTS]), 6)
    assert (near.rows != np.arange(204)[:, None]).all()
    assert all(len(set(row)) == 6 for row in near.rows)


def test_eigenmaps_equal_scikit_learns_and_place_unseen_rows():
    points = np.random.default_rng(0).uniform(size=(300, 2)) * [3, 1]
    seen, squares = points[:200], cdist(points[:200], points[:200]) ** 2
    nearest = np.sort(squares)[:, 1:11]
    W = np.exp(-squares / nearest.mean()) * (squares <= nearest[:, -1:]) * (squares > 0)
    expected = spectral_embedding(np.maximum(W, W.T), n_components=2, random_state=0)
    model = Eigenmaps().estimator(200, 2, 0)
    assert_allclose(abs(model.fit_transform(seen)), abs(expected), atol=1e-6)
    assert abs(spearmanr(model.transform(points[200:])[:, 0], points[200:, 0]).statistic) > 0.98


def test_lpp_keeps_clusters_apart_where_pca_would_not():
    random = np.random.default_rng(0)
    side = np.repeat([-1, 1], 100)
    points = np.stack([random.normal(0, 3, 200), side + random.normal(0, 0.05, 200)], axis=1)
    assert abs(np.corrcoef(LPP().embed(points, 1, 0)[:, 0], side)[0, 1]) > 0.99
