import ast
import doctest
import inspect
import logging
import os
import random
import re
import signal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from energymap import DualAutoencoder, records
from energymap.errors import InputError

DIGITS, LABELS = load_digits(return_X_y=True)
FEW = DIGITS[:60]
SAVED = Path(__file__).parent / "saved_autoencoder"


def small(**settings):
    return DualAutoencoder(**{"code_size": 2, "hidden": [8], "epochs": 2} | settings)


@pytest.fixture(scope="module")
def fitted():
    return DualAutoencoder(4, hidden=[64], epochs=25, learning_rate=0.02).fit(DIGITS[:1400] / 16)


@parametrize_with_checks([small(epochs=1)])
def test_estimator_checks(estimator, check):
    check(estimator)


def test_the_code_keeps_classes_and_stays_off_the_edge(fitted):
    code = fitted.transform(DIGITS / 16)
    voter = KNeighborsClassifier(3).fit(code[:1400], LABELS[:1400])
    assert code.shape == (len(DIGITS), 8)
    assert voter.score(code[1400:], LABELS[1400:]) > 0.85
    assert fitted.health_["clipped_share"] == 0
    assert 0.02 < fitted.health_["ball_radius"] < 0.9
    assert fitted.health_["code_rank"] > 2


def test_unseen_rows_decode_better_than_by_pca_of_a_branchs_size(fitted):
    unseen = DIGITS[1400:] / 16
    ours, linear = (
        np.mean((model.inverse_transform(model.transform(unseen)) - unseen) ** 2)
        for model in (fitted, PCA(4).fit(DIGITS[:1400] / 16))
    )
    assert ours < 0.9 * linear


def test_the_default_schedule_is_long_enough_for_few_rows():
    model = DualAutoencoder(hidden=[64]).fit(FEW)
    error = np.mean((model.inverse_transform(model.transform(FEW)) - FEW) ** 2) / FEW.var(0).mean()
    assert error < 1 - PCA(16).fit(FEW).explained_variance_ratio_.sum()
    assert model.health_["unreconstructed"] == pytest.approx(error, rel=1e-3)


def test_raw_pixels_a_blank_row_and_copies_train():
    rows = np.vstack([FEW * 15, np.zeros((1, 64)), FEW[[0] * 12] * 15]).astype(np.uint8)
    code = small(epochs=5).fit_transform(rows)
    assert np.isfinite(code).all()
    assert_allclose(code[-1], code[0])


def test_unit_and_offset_do_not_matter():
    assert_allclose(small().fit_transform(FEW * 1e6 + 1e12), small().fit_transform(FEW), atol=1e-4)


def test_cosine_sees_only_directions():
    model = small(distance="cosine").fit(FEW)
    assert_allclose(model.transform(FEW * np.arange(1, 61)[:, None]), model.transform(FEW))


def test_a_ball_too_small_for_the_rows_is_reported():
    with pytest.warns(UserWarning, match="reach the ball's edge"):
        model = small(curvature=100).fit(FEW)
    assert np.isfinite(model.transform(FEW)).all()


@pytest.mark.parametrize(
    "settings",
    [
        *({"curvature": c} for c in (-1, 0, float("nan"))),
        *({name: 0} for name in ("code_size", "epochs", "n_neighbors", "batch_size")),
        *({"hidden": 8}, {"hidden": [0]}, {"distance": "hamming"}, {"random_state": -1}),
        *({"neighbor_weight": -1}, {"alpha": -1}),
    ],
)
def test_bad_settings_are_named(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        small(**settings).fit(FEW)


def test_bad_rows_and_divergence_are_named():
    with pytest.raises(InputError, match="row 0, column 3"):
        small().fit(np.where(np.arange(64) == 3, np.nan, FEW))
    with pytest.raises(InputError, match="are equal"):
        small().fit(np.ones((5, 3)))
    with pytest.raises(InputError, match="diverged"):
        small(learning_rate=1e30, epochs=4).fit(FEW)


@pytest.mark.parametrize("kind", [pd.DataFrame, torch.tensor, sparse.csr_array])
def test_each_kind_of_input_gives_the_same_code(kind):
    assert_allclose(small().fit_transform(kind(FEW)), small().fit_transform(FEW), atol=1e-6)


def test_in_a_grid_search():
    pipeline = make_pipeline(small(epochs=10), KNeighborsClassifier(1))
    search = GridSearchCV(pipeline, {"dualautoencoder__code_size": [1, 8]}, cv=2)
    assert search.fit(DIGITS[:200], LABELS[:200]).best_params_["dualautoencoder__code_size"] == 8


def test_a_fit_leaves_no_trace(tmp_path, monkeypatch, capfd):
    def state():
        return (
            torch.get_rng_state().tolist(),
            np.random.get_state()[1].tolist(),  # noqa: NPY002
            random.getstate(),
            dict(os.environ),
            signal.getsignal(signal.SIGTERM),
            logging.getLogger("pytorch_lightning").level,
            torch.get_num_threads(),
            torch.is_grad_enabled(),
        )

    first = small().fit_transform(FEW)  # imports are not the fit's doing
    monkeypatch.chdir(tmp_path)
    with torch.no_grad():
        before, rows = state(), FEW.copy()
        assert_array_equal(small().fit_transform(rows), first)
        assert state() == before
    assert_array_equal(rows, FEW)
    assert not list(tmp_path.iterdir())
    assert tuple(capfd.readouterr()) == ("", "")
    assert not np.allclose(small(random_state=1).fit_transform(FEW), first)


def test_a_saved_model_keeps_its_code_settings_and_column_names(tmp_path):
    table = pd.DataFrame(FEW).add_prefix("pixel")
    model = small(curvature=0.5, distance="cosine", random_state=3).fit(table)
    model.save(tmp_path)
    opened = DualAutoencoder.load(tmp_path)
    assert_array_equal(opened.transform(table), model.transform(table))
    assert opened.get_params() == model.get_params()
    with pytest.raises(ValueError, match="feature names"):
        opened.transform(table.iloc[:, ::-1])


def test_a_model_of_the_first_format_still_opens():
    code = DualAutoencoder.load(SAVED).transform(FEW[:3])
    assert_allclose(code, np.loadtxt(SAVED / "code.txt"), atol=1e-6)


def test_missing_truncated_and_newer_models_are_refused(fitted, tmp_path, monkeypatch):
    with pytest.raises(InputError, match="not a saved autoencoder"):
        DualAutoencoder.load(tmp_path)
    with monkeypatch.context() as later:
        later.setattr(records, "FORMAT", records.FORMAT + 1)
        fitted.save(tmp_path)
    with pytest.raises(InputError, match="upgrade"):
        DualAutoencoder.load(tmp_path)
    (file,) = tmp_path.iterdir()
    file.write_bytes(file.read_bytes()[:-100])
    with pytest.raises(InputError, match="cut short"):
        DualAutoencoder.load(tmp_path)


def test_help_types_each_parameter_with_its_default_and_its_example_runs():
    text = inspect.getdoc(DualAutoencoder)
    documented = re.findall(r"(?m)^(\w+) : .+, default=(.+)$", text)
    assert {k: ast.literal_eval(v) for k, v in documented} == DualAutoencoder().get_params()
    example = doctest.DocTestParser().get_doctest(text, {}, "DualAutoencoder", None, None)
    assert doctest.DocTestRunner().run(example) == (0, 7)
