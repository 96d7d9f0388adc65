import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_matrix
from scipy.spatial.distance import cdist
from scipy.stats import spearmanr
from sklearn.datasets import make_swiss_roll

from energymap import EnergyMap
from energymap.errors import InputError

PIXELS = np.arange(240)


def bumps(places):
    """A narrow bump at each place. 50 principal components do not hold them all."""
    return np.exp(-(((PIXELS - np.asarray(places)[:, None]) / 2) ** 2))


def fit(rows, **settings):
    return EnergyMap(**settings).fit(rows)


def off(path, truth):
    return cdist(path, truth).min(axis=1).mean()


ROWS = bumps(np.arange(5.0, 235))


@pytest.fixture(scope="module")
def model():
    return fit(ROWS)


def test_a_path_moves_the_bump_that_a_line_would_fade(model):
    path, length, converged = model.geodesic(ROWS[40], ROWS[60])
    truth = bumps(np.linspace(45, 65, 400))
    assert converged is True
    assert isinstance(length, float)
    assert off(path, truth) < 0.2 * off(np.linspace(ROWS[40], ROWS[60], 100), truth)
    assert path.min() >= 0


@pytest.mark.parametrize(
    "settings", [{}, {"distance": "cosine"}, {"encode": "identity"}, {"refine": "none"}]
)
def test_paths_start_and_end_exactly_at_the_rows_given(settings):
    model = fit(ROWS, **settings)
    starts, ends = np.stack([ROWS[3], 3 * bumps([20.5])[0], ROWS[9]]), ROWS[[30, 8, 9]]
    paths = model.geodesic(starts, ends).path
    np.testing.assert_array_equal(paths[:, 0], starts)
    np.testing.assert_array_equal(paths[:, -1], ends)
    np.testing.assert_allclose(paths[2], np.broadcast_to(ROWS[9], paths[2].shape), atol=1e-12)


def test_a_batch_gives_each_pairs_own_path_in_either_direction(model):
    starts, ends = ROWS[[10, 90, 150]], ROWS[[25, 80, 160]]
    batch = model.geodesic(starts, ends)
    assert batch.path.shape == (3, 128, 240)
    for pair in range(3):
        back = model.geodesic(ends[pair], starts[pair])
        assert back.length == pytest.approx(batch.length[pair], rel=1e-3)
        np.testing.assert_allclose(back.path[::-1], batch.path[pair], atol=0.05)
    assert model.geodesic(starts[0], ends).length[0] == pytest.approx(batch.length[0], rel=1e-3)
    assert model.geodesic(starts[:1], ends[:1]).path.shape == (1, 128, 240)
    with pytest.raises(InputError, match="3 starts cannot be paired with 2 ends"):
        model.geodesic(starts, ends[:2])


def test_refinement_removes_the_noise_that_a_route_keeps():
    rng = np.random.default_rng(0)
    turn = np.sort(rng.uniform(0, 5, 600))
    basis = np.linalg.qr(rng.normal(size=(80, 2)))[0].T
    truth = 3 * np.c_[np.cos(turn), np.sin(turn)] @ basis
    rows = truth + rng.normal(0, 0.1, truth.shape)
    refined, route = (fit(rows, refine=x).geodesic(rows[20], rows[-20]) for x in ("newton", "none"))
    assert refined.converged
    assert off(refined.path, truth) < 0.5 * off(route.path, truth)


def test_a_path_on_a_clean_arc_converges_and_stays_on_it():
    turn = np.sort(np.random.default_rng(0).uniform(0, 5, 1000))
    rows = np.c_[np.cos(turn), np.sin(turn)]
    found = fit(rows).geodesic(rows[0], rows[-1])
    assert found.converged
    np.testing.assert_allclose(np.linalg.norm(found.path, axis=1), 1, atol=0.03)


def test_paths_follow_a_noisy_swiss_roll():
    rows, turn = make_swiss_roll(1500, noise=0.4, random_state=0)
    model, order = fit(rows), np.argsort(turn)
    found = model.geodesic(rows[order[10:15]], rows[order[-15:-10]])
    assert found.converged.all()
    for passed in model.nearest_rows(found):
        assert np.abs(np.diff(turn[passed])).max() < 1.5  # the next layer is 6.3 further


def test_nearest_rows_are_those_passed_in_order(model):
    passed = model.nearest_rows(model.geodesic(ROWS[60], ROWS[40]).path)
    np.testing.assert_array_equal(passed, np.arange(60, 39, -1))


def test_changes_are_ranked_and_placed():
    t = np.linspace(0, 1, 300)
    step, pulse = 3 * np.tanh(12 * (t - 0.25)), 4 * np.exp(-(((t - 0.6) / 0.15) ** 2))
    frame = pd.DataFrame({"still": 0 * t, "drift": -3 * t, "pulse": pulse, "step": step})
    model = fit(frame)
    with pytest.warns(UserWarning, match="1 of 1 paths did not converge"):  # it keeps its route
        path = model.geodesic(frame.iloc[0], frame.iloc[-1]).path
    table = model.changes_along(path)
    assert list(table.index) == ["step", "pulse", "drift", "still"]
    np.testing.assert_allclose(table["change"], [6, 0, -3, 0], atol=0.02)
    assert table.loc["step", "position"] < 0.3 < 0.6 < table.loc["pulse", "peak"] < 0.8
    other = model.changes_along(path, pd.DataFrame({"time": t, "name": "x", "double": 2 * t}))
    assert list(other.index) == ["double", "time"]
    with pytest.raises(InputError, match="a row for each"):
        model.changes_along(path, frame[:5])
    for reversed_columns in (frame.iloc[0, ::-1], frame.iloc[:2, ::-1]):
        with pytest.raises(ValueError, match="feature names"):
            model.geodesic(reversed_columns, frame.iloc[-1])


def test_sparse_rows_give_the_dense_rows_path():
    rows = np.where(ROWS > 1e-3, ROWS, 0)
    sparse = csr_matrix(rows)
    path = fit(sparse).geodesic(sparse[40], sparse[50]).path
    assert off(path, fit(rows).geodesic(rows[40], rows[50]).path) < 0.05


def test_a_codec_without_a_decoder_gives_real_rows(model, monkeypatch):
    monkeypatch.setattr(type(model.map_.codec), "has_decoder", False, raising=False)
    path = model.geodesic(ROWS[40], ROWS[60]).path
    placed = model.inverse_transform(model.embedding_[:5] + 0.01)
    assert off(np.concatenate([path, placed]), ROWS) == 0
    assert len(np.unique(path, axis=0)) > 15


def test_inverse_transform_keeps_the_detail_that_pca_dropped(model):
    np.testing.assert_array_equal(model.inverse_transform(model.embedding_[:20]), ROWS[:20])
    between = model.inverse_transform((model.embedding_[50:60] + model.embedding_[51:61]) / 2)
    codec, context = model.map_.codec, model._context
    coarse = codec.decode(codec.encode(between, context), context)
    truth = bumps(np.linspace(50, 70, 400))
    assert off(between, truth) < 0.5 * off(coarse, truth)


def test_inverse_transform_maps_back_as_near_as_the_nearest_row():
    rng = np.random.default_rng(0)
    model = fit(rng.uniform(size=(500, 10)))
    wanted = model.embedding_[:60] + rng.normal(0, 0.1 * model.embedding_.std(), (60, 2))
    miss = np.linalg.norm(model.transform(model.inverse_transform(wanted)) - wanted, axis=1)
    assert (miss <= cdist(wanted, model.embedding_).min(axis=1) + 1e-6).all()


def test_inverse_transform_fills_the_space_between_the_rows_of_a_sheet():
    rows = np.random.default_rng(0).uniform(size=(500, 2))
    model = fit(rows)
    new = np.random.default_rng(1).uniform(0.1, 0.9, (50, 2))
    miss = np.linalg.norm(model.inverse_transform(model.transform(new)) - new, axis=1)
    assert np.median(miss) < 0.3 * np.median(cdist(new, rows).min(axis=1))


def test_distances_from_a_row_follow_a_noisy_arc():
    rng = np.random.default_rng(0)
    turn = np.sort(rng.uniform(0, 5, 800))
    rows = np.pad(3 * np.c_[np.cos(turn), np.sin(turn)], [(0, 0), (0, 30)])
    rows += rng.normal(0, 0.2, rows.shape)
    model = fit(rows)
    distances = model.distances_from(rows[0])
    assert distances.shape == (800,)
    assert distances[0] == 0
    assert spearmanr(distances, turn)[0] > 0.995
    both = model.distances_from(rows[[0, 400]])
    np.testing.assert_allclose(both[0], distances)
    assert both[1, 0] == pytest.approx(distances[400])
    assert 14 < distances.max() < 1.4 * 15  # the arc is 15 long


def test_distances_on_a_clean_sheet_are_true():
    rows = np.random.default_rng(0).uniform(size=(800, 2))
    found = fit(rows).distances_from([0.5, 0.5])
    np.testing.assert_allclose(found, np.linalg.norm(rows - 0.5, axis=1), atol=0.06)
