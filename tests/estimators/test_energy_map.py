import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import safetensors.numpy
import torch
from scipy.sparse import csr_array
from scipy.spatial import procrustes
from scipy.spatial.distance import cdist
from sklearn.datasets import make_s_curve
from sklearn.manifold import Isomap
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from energymap import EnergyMap, records
from energymap.context import Context
from energymap.energies.kde import KernelDensity
from energymap.errors import InputError

CURVE = make_s_curve(400, noise=0.02, random_state=0)[0]
QUICK = {"anchors": 6, "landmarks": 60}


@pytest.fixture(scope="module")
def model():
    return EnergyMap(**QUICK).fit(CURVE)


def test_scikit_learns_estimator_checks():
    results = check_estimator(EnergyMap(anchors=3), on_fail=None, on_skip=None)
    assert len(results) > 30
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []


def test_it_works_in_a_pipeline_and_a_search():
    steps = make_pipeline(StandardScaler(), EnergyMap(refine="none", landmarks=30))
    search = GridSearchCV(steps, {"energymap__n_components": [1, 3]}, cv=2).fit(CURVE)
    assert search.best_params_ == {"energymap__n_components": 3}


def test_a_constant_metric_without_refinement_is_isomap():
    ours = EnergyMap(metric="constant", refine="none", n_neighbors=8).fit(CURVE)
    theirs = Isomap(n_neighbors=8).fit(CURVE)
    assert np.allclose(ours.distances_, theirs.dist_matrix_)
    signs = np.sign((ours.embedding_ * theirs.embedding_).sum(axis=0))
    assert np.allclose(ours.embedding_ * signs, theirs.embedding_, atol=1e-6)


@pytest.mark.parametrize("refine", ["none", "newton"])
def test_pieces_are_bridged_and_counted(refine):
    line = np.array([0.0, 1, 2, 100, 101, 102])
    fitted = EnergyMap(1, metric="constant", n_neighbors=2, refine=refine).fit(line[:, None])
    assert fitted.n_pieces_ == 2
    assert np.allclose(fitted.distances_[0], line)
    assert np.allclose(np.abs(fitted.embedding_[:, 0] - fitted.embedding_[0, 0]), line)


def test_copies_share_coordinates_at_distance_zero():
    rows = np.concatenate([CURVE[:60], np.tile(CURVE[0], (12, 1))])
    fitted = EnergyMap(n_neighbors=5, anchors=6).fit(rows)
    assert (fitted.embedding_[60:] == fitted.embedding_[0]).all()
    assert not fitted.distances_[0, 60:].any()
    assert fitted.geodesic(rows[0], rows[61]).length == 0


@pytest.mark.parametrize("width", [3, 80])
@pytest.mark.parametrize(("unit", "offset"), [(1, 0), (1e-6, 0), (1e5, 0), (1, 1e5)])
def test_order_unit_and_offset_leave_the_picture_unmirrored(width, unit, offset):
    rng = np.random.default_rng(0)
    rows = CURVE @ np.linalg.qr(rng.normal(size=(width, 3)))[0].T
    order = rng.permutation(len(rows))
    first = EnergyMap(**QUICK).fit_transform(rows)[order]
    second = EnergyMap(**QUICK).fit_transform(rows[order] * unit + offset) / unit
    assert procrustes(first, second)[2] < 1e-3
    assert np.square(first - second).sum() < 1e-3 * np.square(first).sum()


@pytest.mark.parametrize("rows", [2, 3, 5])
def test_few_rows_and_a_constant_column_give_a_map(rows):
    found = EnergyMap(n_neighbors=10).fit_transform(np.c_[CURVE[:rows], np.ones(rows)])
    assert found.shape == (rows, 2)
    assert len(np.unique(found, axis=0)) == rows


@pytest.mark.parametrize(
    ("rows", "settings", "cause"),
    [
        (CURVE[:1], {}, "1 sample"),
        (np.ones((9, 3)), {}, "all 9 rows are equal"),
        (np.where(CURVE[7, 2] == CURVE, np.nan, CURVE), {}, "row 7, column 2.*NaN"),
        (np.where(CURVE[7, 2] == CURVE, np.inf, CURVE), {}, "row 7, column 2.*infinite"),
        (np.zeros((27_000, 1)), {"landmarks": 27_000}, "729,000,000 distances, 16.3 GiB"),
        (CURVE, {"energy": "kdee"}, "must be one of .*kde"),
        (CURVE, {"energy": "isomap"}, "not an energy"),
        (CURVE, {"refine": False}, "refine must be"),
        (CURVE, {"metric": "cosine"}, 'distance="cosine"'),
        (CURVE, {"n_components": 0}, "n_components"),
        (CURVE, {"device": "gpu"}, "device"),
    ],
)
def test_mistakes_are_named(rows, settings, cause):
    with pytest.raises(InputError, match=cause):
        EnergyMap(**settings).fit(rows)


def test_many_rows_get_landmarks():
    rows = np.random.default_rng(0).uniform(size=(27_000, 2)) * [2, 1]
    fitted = EnergyMap(anchors=4, n_neighbors=8).fit(rows)
    assert fitted.distances_.shape == (37, 27_000)
    assert procrustes(rows, fitted.embedding_)[2] < 0.01


def test_new_rows_land_beside_their_neighbours_whatever_their_batch(model):
    new = CURVE[:50] + 1e-3
    placed = model.transform(new)
    assert np.abs(placed - model.embedding_[:50]).max() < 0.02 * np.ptp(model.embedding_)
    assert np.allclose(placed[:2], model.transform(new[:2]), atol=1e-6)


def test_the_inverse_is_on_the_data_and_no_lookup(model):
    near = cdist(model.embedding_, model.embedding_[:20]).argsort(axis=0)[3]
    wanted = (model.embedding_[:20] + model.embedding_[near]) / 2
    rows = model.inverse_transform(wanted)
    assert cdist(rows, CURVE).min() > 1e-3
    assert np.median(np.linalg.norm(model.transform(rows) - wanted, axis=1)) < 0.06
    assert model.outlier_scores(rows).max() < model.outlier_scores(CURVE).max()


def test_a_geodesic_follows_the_data(model):
    start, end = CURVE[CURVE[:, 2].argmin()], CURVE[CURVE[:, 2].argmax()]
    path = model.geodesic(start, end).path
    assert np.array_equal(path[[0, -1]], [start, end])
    line = np.linspace(start, end, 50)
    assert cdist(path, CURVE).min(axis=1).max() < 0.5 * cdist(line, CURVE).min(axis=1).max()
    assert model.geodesic(end, start).length == model.geodesic(start, end).length


@pytest.mark.parametrize("kind", [pd.DataFrame, torch.tensor, csr_array, np.ndarray.tolist])
def test_every_kind_of_table_gives_the_same_map(model, kind):
    assert np.allclose(EnergyMap(**QUICK).fit_transform(kind(CURVE)), model.embedding_)


def test_the_cosine_distance_ignores_each_rows_length():
    rows, lengths = CURVE + 5, np.random.default_rng(0).uniform(0.1, 10, (len(CURVE), 1))
    plain, stretched = (
        EnergyMap(distance="cosine", **QUICK).fit(x) for x in (rows, rows * lengths)
    )
    assert np.allclose(plain.embedding_, stretched.embedding_, atol=1e-4)
    assert stretched.score(rows * lengths) > 0.95


def test_fitting_leaves_no_trace(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    rows = CURVE.copy()
    rows.flags.writeable = False
    states = torch.get_rng_state(), pickle.dumps(np.random.get_state())  # noqa: NPY002
    EnergyMap(**QUICK).fit(rows).transform(rows[:3])
    assert torch.equal(states[0], torch.get_rng_state())
    assert states[1] == pickle.dumps(np.random.get_state())  # noqa: NPY002
    assert not list(tmp_path.iterdir())
    assert capfd.readouterr() == ("", "")


def test_the_seed_decides(model):
    assert np.array_equal(EnergyMap(**QUICK).fit_transform(CURVE), model.embedding_)
    assert not np.allclose(
        EnergyMap(**QUICK, random_state=1).fit_transform(CURVE), model.embedding_
    )


class Ring(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.inside = torch.nn.Linear(2, 2, bias=False)
        torch.nn.init.eye_(self.inside.weight)

    def forward(self, x):
        return 50 * (self.inside(x).norm(dim=1, keepdim=True) - 1).square()


@pytest.mark.parametrize("energy", [Ring(), lambda x: 50 * (x.norm(dim=1) - 1).square()])
def test_your_own_energy_holds_the_paths_and_is_asked_for_on_loading(energy, tmp_path):
    angles = np.linspace(0, 5, 150)
    arc = np.c_[np.cos(angles), np.sin(angles)]
    fitted = EnergyMap(1, energy=energy, metric="density", anchors=5).fit(arc)
    assert fitted.geodesic(arc[0], arc[-1]).length == pytest.approx(5, rel=0.02)
    fitted.save(tmp_path)
    with pytest.raises(InputError, match="your own energy"):
        EnergyMap.load(tmp_path)
    loaded = EnergyMap.load(tmp_path, energy=energy)
    assert np.array_equal(loaded.transform(arc * 1.01), fitted.transform(arc * 1.01))


def test_a_saved_map_places_its_rows_in_a_new_process(tmp_path):
    table = pd.DataFrame(CURVE, columns=["a", "b", "c"])
    fitted = EnergyMap(energy=KernelDensity(centres=200), **QUICK).fit(table)
    before = records.fingerprint(fitted.map_)
    fitted.save(tmp_path / "model")
    table.to_parquet(tmp_path / "rows.parquet")
    code = (
        "import numpy, pandas; from energymap import EnergyMap\n"
        "numpy.save('z', EnergyMap.load('model').transform(pandas.read_parquet('rows.parquet')))"
    )
    subprocess.run(
        [sys.executable, "-W", "error::UserWarning", "-c", code], cwd=tmp_path, check=True
    )
    assert np.array_equal(np.load(tmp_path / "z.npy"), fitted.embedding_)
    assert records.fingerprint(fitted.map_) == before
    assert EnergyMap.load(tmp_path / "model").energy.centres == 200


def test_a_damaged_or_newer_map_is_refused(model, tmp_path, monkeypatch):
    model.save(tmp_path)
    [file] = tmp_path.iterdir()
    whole = file.read_bytes()
    for damaged in (whole[: len(whole) // 2], whole[:-1] + bytes([whole[-1] ^ 1])):
        file.write_bytes(damaged)
        with pytest.raises(InputError, match="damaged"):
            EnergyMap.load(tmp_path)
    with monkeypatch.context() as later:
        later.setattr(records, "FORMAT", records.FORMAT + 1)
        model.save(tmp_path)
    with pytest.raises(InputError, match="upgrade"):
        EnergyMap.load(tmp_path)


@pytest.mark.parametrize("name", ["default", "wide", "paper", "learned"])
def test_maps_saved_in_format_1_still_open(name):
    """These files are never rewritten: a new format needs a migration."""
    folder = Path(__file__).parent / "saved_maps" / name
    expected = np.load(folder / "expected.npz")
    loaded = EnergyMap.load(folder)
    stored = safetensors.numpy.load_file(folder / "map.safetensors").values()
    assert any(np.array_equal(array, loaded.map_.embedded.coordinates) for array in stored)
    # The rows are fitted ones, nudged, so each belongs beside its own on the stored map.
    points = loaded.map_.encode(expected["rows"], Context())
    own = loaded.map_.embedded.coordinates[cdist(points, loaded.map_.graph.points).argmin(axis=1)]
    assert np.abs(loaded.transform(expected["rows"]) - own).max() < 0.1 * loaded.embedding_.std()
    assert np.isfinite(loaded.outlier_scores(expected["rows"])).all()
    assert loaded.geodesic(*expected["rows"][:2]).length == pytest.approx(expected["length"], 0.02)
