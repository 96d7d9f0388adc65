import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import spearmanr
from sklearn.datasets import load_digits
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import LocalOutlierFactor

from energymap import EnergyMap
from energymap.evaluation.outliers import OutlierScorer

DIGITS = load_digits().data[:800]


def test_the_score_ranks_as_the_local_outlier_factor_for_fitted_and_new_rows():
    fitted, new = np.random.default_rng(0).standard_t(3, (2, 400, 4))
    scorer, oracle = (
        OutlierScorer(fitted, np.zeros(400), np.ones(400)),
        LocalOutlierFactor(50, novelty=True),
    )
    oracle.fit(fitted)
    for rows, factor in (
        (fitted, oracle.negative_outlier_factor_),
        (new, oracle.score_samples(new)),
    ):
        assert spearmanr(scorer(rows, np.zeros(400)), -factor).statistic > 0.9999


def test_what_pca_dropped_counts():
    rng = np.random.default_rng(0)
    rows = np.pad(rng.normal(size=(600, 55)), [(0, 0), (0, 200)])
    odd = rows[:10] + np.pad(rng.normal(size=(10, 200)), [(0, 0), (55, 0)])
    model = EnergyMap().fit(rows)
    assert model.outlier_scores(odd).min() > model.outlier_scores(rows).max()


def test_noise_among_digits_scores_highest():
    rows = np.r_[DIGITS, np.random.default_rng(0).uniform(0, 16, (15, 64))]
    model = EnergyMap().fit(rows)
    scores = model.outlier_scores(rows)
    assert roc_auc_score(np.arange(len(rows)) >= 800, scores) > 0.99
    assert np.allclose(scores, model.map_.fitted_outlier_scores, atol=1e-3)


@pytest.mark.parametrize("noise", [False, True])
def test_the_score_cannot_tell_fitted_rows_from_new_ones(noise):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(400, 1000)) if noise else rng.permutation(DIGITS)
    scores = EnergyMap().fit(rows[::2]).outlier_scores(rows)
    assert 0.4 < roc_auc_score(np.arange(len(rows)) % 2, scores) < 0.6


def test_the_commonest_row_is_no_outlier():
    rows = np.r_[np.random.default_rng(0).normal(size=(300, 2)), np.full((700, 2), 8.0)]
    common, lone = EnergyMap().fit(rows).outlier_scores([[8, 8], [-8, 8]])
    assert abs(common) < 1 < 6 < lone


def test_precomputed_distances_show_what_lies_outside_the_fitted_rows_span():
    plane = np.pad(np.random.default_rng(0).normal(size=(200, 2)), [(0, 0), (0, 1)])
    model, new = EnergyMap(distance="precomputed").fit(cdist(plane, plane)), [[0, 0, 9]]
    expected = EnergyMap().fit(plane).outlier_scores(new)
    assert model.outlier_scores(cdist(new, plane)) == pytest.approx(expected, rel=0.01)
