"""`plot` and `report` of both estimators, and the example notebook."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

from energymap import DualAutoencoder, EnergyMap
from energymap.errors import InputError
from energymap.report import palette

NOTEBOOK = Path(__file__).parents[3] / "docs" / "example.ipynb"


@pytest.fixture(scope="module")
def cells():
    """Tiny RGB images whose red is the first value, under names that are not in order."""
    rng = np.random.default_rng(0)
    images = np.tile(rng.uniform(size=(80, 3)), 4 * 4)
    return pd.DataFrame(images, [f"cell {i}" for i in rng.permutation(80)]).add_prefix("x")


@pytest.fixture(scope="module", params=["map", "autoencoder"])
def model(request, cells):
    return (EnergyMap() if request.param == "map" else DualAutoencoder(epochs=1)).fit(cells)


def test_plot_colours_each_row_by_its_label_and_draws_paths_through_their_rows(model, cells):
    kinds = pd.Series(np.where(cells["x0"] > 0.5, "red", "dark"), cells.index)
    batch = cells.to_numpy()[:6].reshape(2, 3, -1)
    axes = model.plot(kinds.sort_index(), batch, Figure().subplots())
    dots, lines = axes.collections[0], np.concatenate([line.get_xydata() for line in axes.lines])
    apart = cdist(lines, dots.get_offsets())
    assert (len(axes.lines), apart.min(axis=1).max()) == (2, pytest.approx(0, abs=1e-4))
    colours = dict(zip(("dark", "red"), palette.class_colours(2), strict=True))
    seen = [to_hex(colour) for colour in dots.get_facecolor()[apart.argmin(axis=1)]]
    assert seen == list(kinds[:6].map(colours))


def test_the_report_takes_side_columns_and_an_image_shape(model, cells, chromium, tmp_path):
    side = pd.DataFrame(
        {
            "batch": pd.Categorical(["a", None, "b", "b"] * 20),
            "age": pd.array([None, *range(79)], "Int64"),
            "seen": pd.date_range("2020-01-01", periods=80),
        },
        cells.index,
    )
    report = model.report(tmp_path / "map.html", side[::-1], image_shape=(4, 4, 3))
    assert report.html == report.path.read_text(encoding="utf-8")
    with chromium(report.path) as page:
        assert page.title() == f"80 rows · {type(model).__name__} · seed 0"
        assert page.texts("#legend button") == ["a", "b", "(empty)"]
        assert page.find(cells.index[1]) == 1
        facts = dict(page.table("#row-sides"))
        assert (facts["batch"], facts["age"], facts["seen"][:10]) == ("(empty)", "0", "2020-01-02")
        assert page.shades("#row-picture") == pytest.approx([255 * cells["x0"].iloc[1]], abs=30)
        assert page.is_visible("[value=route]") == isinstance(model, EnergyMap)
        assert "knn_accuracy" in page.inner_text("#scores")


def test_a_loaded_model_plots_the_same_map(model, cells, tmp_path):
    model.save(tmp_path)
    loaded, given = type(model).load(tmp_path), {}
    if isinstance(model, DualAutoencoder):
        with pytest.raises(InputError, match="X="):
            loaded.report()
        given = {"X": cells}
    before, after = model.plot(ax=Figure().subplots()), loaded.plot(ax=Figure().subplots(), **given)
    np.testing.assert_allclose(*(axes.collections[0].get_offsets() for axes in (before, after)))


@pytest.mark.parametrize("distance", ["cosine", "precomputed"])
def test_sparse_rows_and_precomputed_distances_have_reports(distance, chromium, tmp_path):
    counts = np.random.default_rng(0).poisson(0.3, size=(60, 80)).astype(float)
    sparse = distance == "cosine"
    model = EnergyMap(distance=distance).fit(csr_array(counts) if sparse else cdist(counts, counts))
    with chromium(model.report(tmp_path / "map.html").path) as page:
        page.find(7)
        names, values = zip(*page.table("#row-features"), strict=True)
        if sparse:
            assert list(map(float, values)) == list(counts[7])
        else:
            assert names[0] == "MDS coordinate 1"
        page.join(7, 8)
        assert np.array(page.chips("#passed"))[[0, -1]].tolist() == [7, 8]


def test_mistakes_are_named(model, cells):
    for mistake, words in {
        lambda: model.plot([1, 2]): "color has 2 rows, and the map has 80",
        lambda: model.plot("x0"): "a value for each row",
        lambda: model.plot(path=cells.iloc[0]): r"path takes rows \(steps, features\)",
        lambda: model.report(image_shape=(5, 5)): "48 values in all",
        lambda: model.report(label="kind"): "none of the columns",
    }.items():
        with pytest.raises(InputError, match=words):
            mistake()


def test_the_example_notebook_runs_and_its_report_works_inside_a_page(
    chromium, tmp_path, monkeypatch
):
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    notebook = nbformat.read(NOTEBOOK, 4)
    nbclient.NotebookClient(notebook, timeout=300).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("image/png" in output.get("data", {}) for output in outputs)
    assert Path("tumours.html").is_file()
    shown = outputs[-1].data["text/html"]
    Path("notebook.html").write_text(f"<!doctype html><meta charset=utf-8>{shown}", "utf-8")
    with chromium(tmp_path / "notebook.html") as page:
        frame = page.frames[-1]
        frame.fill("#find", "row 7")
        assert "malignant" in frame.inner_text("#row-sides")
