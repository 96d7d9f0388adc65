import numpy as np
import pytest
from scipy.stats import spearmanr
from sklearn.manifold import Isomap
from sklearn.metrics import roc_auc_score

from energymap import EnergyMap
from energymap.data.datasets.spiral import Spiral
from energymap.data.datasets.swiss_roll import SwissRoll
from energymap.embedding.mds import ClassicalMds
from energymap.energies.mixture import Mixture
from energymap.evaluation.scores import recovery, unexplained
from energymap.graph.landmarks import Landmarks
from energymap.metrics.forms import Constant, Density
from energymap.stages.energy_map import run_experiment
from energymap.stages.plan import Plan
from energymap.stages.runner import Runner

QUICK = {"anchors": 6, "landmarks": 100}


def test_the_papers_spiral_unrolls_along_low_energy():
    plan = Plan(Mixture(), metric=Density(), embed=ClassicalMds(1))
    scores = run_experiment(Spiral(), plan, Runner()).scores
    assert scores["spearman"] > 0.999
    assert scores["refined_pairs"] == 24 * 23 / 2
    assert scores["converged_share"] > 0.9
    assert scores["energy_geodesic"] < scores["energy_data"] < scores["energy_straight"]


def test_refined_anchors_correct_the_distances_of_all_points():
    """On a grid with four neighbours, graph distances are city-block ones."""
    grid = np.stack(np.meshgrid(np.arange(20.0), np.arange(14.0)), axis=-1).reshape(-1, 2)
    true = np.linalg.norm(grid[:, None] - grid, axis=2)
    graph, refined = (
        EnergyMap(metric=Constant(), n_neighbors=4, refine=refine, anchors=40).fit(grid).distances_
        for refine in ("none", "newton")
    )
    assert np.abs(refined - true).mean() < np.abs(graph - true).mean() / 5
    assert np.allclose(refined, refined.T)


def test_straight_starts_are_selectable():
    plan = Plan(Mixture(), metric=Density(), route=Landmarks(50, 8, "straight"))
    scores = run_experiment(Spiral(), plan, Runner()).scores
    assert scores["energy_geodesic"] > scores["energy_route"] + 0.3


@pytest.mark.parametrize(
    "source", [Spiral(noise=1), SwissRoll(noise=0.8), SwissRoll(noise=0.3, outliers=0.03)]
)
def test_the_default_survives_the_shortcuts_that_ruin_isomap(source):
    data = source.load(40)
    truth = np.stack([data.columns[name] for name in data.truth], axis=1)
    ours = EnergyMap(len(data.truth), **QUICK).fit(data.features)
    isomap = Isomap(n_neighbors=10, n_components=len(data.truth)).fit_transform(data.features)
    assert ours.keeps_distances_
    assert recovery(ours.embedding_, truth)["unexplained"] < 0.03
    assert recovery(isomap, truth)["unexplained"] > 0.3


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("noise", [0, 0.04])
def test_a_true_loop_stays_closed(noise, seed):
    rng = np.random.default_rng(seed)
    angles = rng.uniform(0, 2 * np.pi, 500)
    circle = np.c_[np.cos(angles), np.sin(angles)]
    found = EnergyMap(**QUICK).fit_transform(circle + rng.normal(0, noise, circle.shape))
    assert unexplained(found, circle) < 0.02


def test_far_outliers_get_a_score_and_do_not_bend_the_map():
    rng = np.random.default_rng(0)
    sheet = np.c_[rng.uniform(size=(500, 2)) * [3, 1], np.zeros(500)]
    rows = np.concatenate([sheet, [[1, 0.5, 1], [2, 0, -300], [1e4, 1e4, 0]]])
    fitted = EnergyMap(anchors=6).fit(rows)
    assert np.isfinite(fitted.embedding_).all()
    assert unexplained(fitted.embedding_[:500], sheet[:, :2]) < 0.02
    assert roc_auc_score(np.arange(503) >= 500, fitted.outlier_scores(rows)) > 0.99


@pytest.mark.parametrize("count", [1, 25, 60])
def test_many_outliers_do_not_pass_for_data(count):
    rng = np.random.default_rng(0)
    sheet = np.c_[rng.uniform(size=(300, 2)), np.zeros(300)]
    rows = np.concatenate([sheet, rng.normal(0, 30, (count, 3))])
    fitted = EnergyMap(anchors=6).fit(rows)
    scores = fitted.outlier_scores(rows)
    assert unexplained(fitted.embedding_[:300], sheet[:, :2]) < 0.02
    assert scores[300:].min() > 2 * scores[:300].max()


def test_a_far_row_lands_about_as_far_as_it_is():
    square = np.random.default_rng(0).uniform(size=(300, 2))
    fitted = EnergyMap().fit(square)
    assert np.linalg.norm(fitted.transform([[1000, 0.5]])) == pytest.approx(1000, rel=0.2)


@pytest.mark.parametrize("metric", ["affine", "inverse"])
def test_the_papers_method_runs_with_its_own_defaults(metric):
    data = Spiral(n=500).load(0)
    model = EnergyMap(1, metric=metric, refine="algorithm2", landmarks=6, anchors=6, n_neighbors=10)
    found = model.fit_transform(data.features)
    assert abs(spearmanr(found[:, 0], data.columns["arc_length"]).statistic) > 0.95
