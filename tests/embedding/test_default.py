"""The default, on kinds of data that are hard for one fixed graph or one fixed layout."""

import runpy
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.spatial import procrustes
from scipy.spatial.distance import cdist, pdist
from scipy.stats import spearmanr
from sklearn.datasets import load_digits, make_blobs, make_swiss_roll
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV

from energymap import EnergyMap
from energymap.embedding.forces import gradient
from energymap.errors import InputError
from energymap.evaluation.scores import knn_accuracy, recovery, unexplained

draw = runpy.run_path(str(Path(__file__).parents[2] / "scripts/manifolds.py"))["draw"]
DIGITS, LABELS = load_digits(return_X_y=True)
pytestmark = pytest.mark.filterwarnings("ignore:The neighbour graph had")


def patch(rng):
    return np.r_[rng.random((200, 2)), 0.3 + 0.1 * rng.random((400, 2))]


def replicates(rng):
    return rng.random((100, 2)).repeat(6, axis=0) + rng.normal(0, 1e-4, (600, 2))


def rating(rng):
    return np.c_[rng.normal(size=500), rng.integers(1, 6, 500)]


def blobs(rng):
    return rng.normal(size=(600, 2)) + 8 * np.array([[0, 0], [0, 1], [1, 0], [1, 1]] * 150)


def few(rng):
    return rng.random((60, 2))


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("plane", [patch, replicates, rating, blobs, few])
def test_flat_data_keeps_its_shape_whatever_its_density(plane, seed):
    rng = np.random.default_rng(seed)
    truth = plane(rng)
    rows = truth @ np.linalg.qr(rng.normal(size=(5000 if plane is few else 5, 2)))[0].T
    with warnings.catch_warnings(action="error"):
        model = EnergyMap().fit(rows)
    assert procrustes(truth, model.embedding_)[2] < 0.005
    assert (model.layout_, model.keeps_distances_) == ("mds", True)


@pytest.mark.parametrize(("width", "noise"), [(10, 0.1), (50, 0.06)])
def test_a_plane_in_much_noise_is_mapped_as_well_as_by_pca(width, noise):
    rng = np.random.default_rng(1)
    truth = rng.random((1000, 2))
    rows = np.pad(truth, [(0, 0), (0, width - 2)]) + rng.normal(0, noise, (1000, width))
    ours, pca = (unexplained(m.fit_transform(rows), truth) for m in (EnergyMap(), PCA(2)))
    assert ours < 1.1 * pca


def test_heavy_tails_are_not_drawn_into_the_map():
    rows = np.random.default_rng(2).lognormal(0, 1.5, (1500, 3)) * [1, 1, 0.05]
    assert unexplained(EnergyMap().fit_transform(rows), rows[:, :2]) < 0.02


def test_a_coil_too_fine_for_the_usual_nets_gets_a_finer_one():
    t = np.random.default_rng(0).random(4000)
    found = EnergyMap(1).fit_transform(np.c_[np.cos(100 * t), np.sin(100 * t), 8 * t])
    assert unexplained(found, t[:, None]) < 1e-3


def test_separate_clusters_are_not_strung_on_a_line():
    rows, labels = make_blobs(1000, 3, centers=10, cluster_std=0.4, random_state=1)
    found = EnergyMap().fit_transform(rows)
    assert found.std(axis=0).min() > 0.3 * found.std(axis=0).max()
    assert knn_accuracy(found, labels, np.arange(1000), 10) > 0.98


def test_random_manifolds_are_unrolled():
    cases = [draw(seed) for seed in range(300, 308)]
    scores = [
        recovery(EnergyMap(truth.shape[1]).fit_transform(rows), truth)["unexplained"]
        for rows, truth, _ in cases
    ]
    assert np.median(scores) < 0.005
    assert np.sort(scores)[-2] < 0.03


def test_a_helix_with_half_its_points_in_one_spot_costs_no_refinement(monkeypatch):
    rng = np.random.default_rng(0)
    t = 6 * np.pi * np.r_[rng.random(1500), 0.4 + 0.01 * rng.random(1500)]
    monkeypatch.setattr("energymap.geometry.newton.Newton.solve", None)
    found = EnergyMap(1).fit_transform(np.c_[np.cos(t), np.sin(t), t / 8])
    assert unexplained(found, t[:, None]) < 1e-3


def test_a_roll_is_unrolled_with_a_column_to_spare():
    rows, t = make_swiss_roll(1500, noise=0.3, random_state=1)
    assert abs(spearmanr(EnergyMap(3).fit_transform(rows)[:, 0], t).statistic) > 0.99


def test_local_spacings_open_a_fishbowl():
    """A plane seen through a conformal map, with points uniform in the plane."""
    rng = np.random.default_rng(0)
    radius, angle = 1.6 * np.sqrt(rng.uniform(size=1200)), rng.uniform(0, 2 * np.pi, 1200)
    disc = np.c_[radius * np.cos(angle), radius * np.sin(angle)]
    bowl = EnergyMap().fit_transform(np.c_[2 * disc, radius**2 - 1] / (1 + radius[:, None] ** 2))
    assert spearmanr(np.linalg.norm(bowl - bowl.mean(axis=0), axis=1), radius).statistic > 0.95


@pytest.fixture(scope="module")
def digits():
    return EnergyMap().fit(DIGITS[::2])


def test_clusters_get_the_neighbour_layout_and_new_rows_land_in_theirs(digits):
    assert (digits.layout_, digits.keeps_distances_) == ("neighbour", False)
    placed = digits.transform(DIGITS)
    assert np.array_equal(placed[::2], digits.embedding_)
    assert knn_accuracy(placed, LABELS, np.arange(1, len(DIGITS), 2), 10) > 0.95


def test_another_seed_or_a_few_rows_less_neither_turn_nor_flip_the_picture(digits):
    other = EnergyMap(random_state=1).fit_transform(DIGITS[::2][:-20])
    for axis in range(2):
        assert np.corrcoef(digits.embedding_[:-20, axis], other[:, axis])[0, 1] > 0.8


def test_the_neighbour_layout_takes_many_columns_and_any_count_of_threads(monkeypatch):
    monkeypatch.setattr("energymap.embedding.neighbour._POINTS_A_THREAD", 100)
    maps = []
    for threads in (1, 3):
        monkeypatch.setattr(torch, "get_num_threads", lambda threads=threads: threads)
        maps.append(EnergyMap(10).fit_transform(DIGITS[:600]))
    assert np.allclose(*maps, atol=1e-3)
    assert knn_accuracy(maps[0], LABELS[:600], np.arange(600), 10) > 0.95


def test_the_layouts_gradient_is_that_of_its_loss():
    rng, n = np.random.default_rng(0), 9
    z, wanted = rng.normal(size=(3, n)).astype("f4"), rng.random((2, n)).astype("f4")
    near, anchors = np.roll(np.arange(n, dtype="i4"), 2), rng.normal(size=(3, 2)).astype("f4")
    found, starts = np.empty_like(z), np.arange(n + 1, dtype="i4")
    links = starts, near, np.ones(n, "f4")
    terms = np.array([4]), np.float32(3), anchors, wanted, np.float32(0.5)
    gradient(found, 0, n, np.tile(z, 2), *links, *terms)
    own, fixed = torch.tensor(z.T, requires_grad=True), torch.tensor(z.T)
    loss = (own - fixed[near]).square().sum(1).log1p().sum()
    loss += (3 / (1 + (own - fixed.roll(-4, 0)).square().sum(1))).sum()
    loss += 0.5 * (torch.cdist(torch.tensor(anchors.T), own) - torch.tensor(wanted)).square().sum()
    assert np.allclose(found.T, torch.autograd.grad(loss / 2, own)[0], atol=1e-4)


@pytest.mark.parametrize("embed", ["auto", "neighbour"])
def test_one_hot_categories_get_a_spot_each(embed):
    found = EnergyMap(embed=embed).fit_transform(np.eye(7).repeat(100, axis=0))[::100]
    assert pdist(found).min() > 0.1 * pdist(found).max()


@pytest.mark.filterwarnings("ignore:The distances do not fit")
@pytest.mark.parametrize("embed", ["auto", "mds", "stress"])
def test_new_rows_land_among_the_fitted_ones(embed):
    fitted, new = np.random.default_rng(0).random((2, 300, 32))
    model = EnergyMap(embed=embed).fit(fitted)
    before, after = (
        np.linalg.norm(z - model.embedding_.mean(axis=0), axis=1)
        for z in (model.embedding_, model.transform(new))
    )
    assert np.mean(after > np.quantile(before, 0.95)) < 0.12
    assert np.median(after) > 0.5 * np.median(before)


@pytest.mark.parametrize("metric", ["auto", "constant"])
@pytest.mark.parametrize("nudge", [1e-2, 1e-3])
def test_a_nudged_row_moves_about_as_far_as_the_nudge(metric, nudge):
    rows = make_swiss_roll(1000, random_state=0)[0]
    model = EnergyMap(metric=metric, n_neighbors=8, refine="none").fit(rows)
    moved = np.linalg.norm(model.transform(rows + nudge / 3**0.5) - model.embedding_, axis=1)
    assert 0.3 * nudge < np.median(moved) < 2 * nudge


def test_python_warns_of_pieces_and_of_distances_that_do_not_fit():
    rows = make_blobs(38 * 25, 10, centers=38, cluster_std=0.1, random_state=0)[0]
    with pytest.warns(UserWarning, match="38 pieces"):
        EnergyMap().fit(rows)
    with pytest.warns(UserWarning, match="do not fit"):
        assert not EnergyMap(embed="mds").fit(DIGITS[:300]).keeps_distances_


def test_scores_and_searches_work_with_pandas_output():
    table = pd.DataFrame(make_swiss_roll(200, random_state=0)[0], columns=list("abc"))
    model = EnergyMap().set_output(transform="pandas")
    assert 0.5 < GridSearchCV(model, {"n_components": [2]}, cv=2).fit(table).best_score_ <= 1


def test_float32_stays_float32():
    rows = DIGITS[:200].astype(np.float32)
    model = EnergyMap().fit(rows)
    assert model.embedding_.dtype == model.transform(rows + 1).dtype == np.float32


def test_precomputed_distances_give_the_map_of_their_rows(tmp_path):
    rows = make_swiss_roll(900, random_state=0)[0]
    fitted, new = rows[:800], rows[800:]
    plain = EnergyMap().fit(fitted)
    EnergyMap(distance="precomputed").fit(cdist(fitted, fitted)).save(tmp_path)
    placed = EnergyMap.load(tmp_path).transform(cdist(rows, fitted))
    assert procrustes(np.r_[plain.embedding_, plain.transform(new)], placed)[2] < 0.01


@pytest.mark.parametrize(
    ("matrix", "cause"),
    [
        (np.ones((5, 4)), "square"),
        (np.eye(5), "similarities"),
        (np.triu(np.ones((5, 5)), 1), "symmetric"),
        (np.eye(5) - 1, "below 0"),
    ],
)
def test_what_is_no_matrix_of_distances_is_refused(matrix, cause):
    with pytest.raises(InputError, match=cause):
        EnergyMap(distance="precomputed").fit(matrix)
