"""Selecting many rows."""

import io

import numpy as np
import pandas as pd
import pytest
from matplotlib.path import Path
from scipy.sparse import csr_array

from energymap.data.dataset import Dataset

# Catches what the page would hand to the browser to save.
SAVED = """() => new Promise((done) => {
    HTMLAnchorElement.prototype.click = () => {};
    URL.createObjectURL = (file) => done(file.text());
    document.querySelector("#save").click();
})"""


@pytest.fixture
def shop():
    rng = np.random.default_rng(0)
    plane = rng.uniform(size=(400, 2))
    columns = {
        "name": np.array([f'=item "{i}",\né' for i in range(400)], object),
        "side": np.where(plane[:, 0] > 0.5, "east", "west").astype(object),
    }
    features = np.c_[1e4 * rng.normal(size=400), -1500 - 100 * plane[:, 0]].round(2)
    return Dataset(features, columns, "side", feature_names=["noise", "price"]), plane


def outline(places):
    """A concave shape over the map's right half."""
    corners = np.array([[0.55, 0.02], [0.98, 0.02], [0.8, 0.5], [0.98, 0.98], [0.55, 0.98]])
    return (places.min(axis=0) + corners * np.ptp(places, axis=0)).round()


def assert_caught(page, dataset, inside, csv):
    assert page.inner_text("#caught-count") == f"{inside.sum()} rows"
    table, price = page.table("#differences"), dataset.features[:, 1]
    assert [row[0] for row in table] == ["side is east", "price", "noise"]
    assert table[0][1] == "100%"
    means = [price[inside].mean(), price[~inside].mean()]
    assert list(map(float, table[1][1:])) == pytest.approx(means, abs=0.51)
    saved = pd.read_csv(csv, float_precision="round_trip")
    assert list(saved["row"]) == list(np.flatnonzero(inside))
    assert list(saved["name"]) == [f"'{name}" for name in dataset.columns["name"][inside]]
    np.testing.assert_array_equal(saved[["noise", "price"]], dataset.features[inside])


def test_a_lasso_selects_explains_and_saves_the_rows_inside_it(shop, visit, page_of):
    with visit(page_of(*shop)) as page:
        page.click("[value=lasso]")
        places = page.places()
        page.drag(outline(places))
        inside = Path(outline(places)).contains_points(places)
        assert_caught(page, shop[0], inside, io.StringIO(page.evaluate(SAVED)))


def test_a_finger_draws_a_lasso_on_a_phone_and_the_file_downloads(shop, chromium, page_of):
    with chromium(page_of(*shop), phone=True) as page:
        page.tap("[value=lasso]")
        places = page.places()
        page.touch(*([corner] for corner in outline(places)))
        with page.expect_download() as download:
            page.tap("#save")
        inside = Path(outline(places)).contains_points(places)
        assert_caught(page, shop[0], inside, download.value.path())


def test_of_many_sparse_features_those_that_vary_most_are_compared(chromium, page_of):
    plane = np.random.default_rng(0).uniform(size=(300, 2))
    east = np.flatnonzero(plane[:, 0] > 0.55)
    cells = np.r_[east, np.arange(300)], np.r_[np.full(len(east), 29_000), np.arange(300)]
    counts = csr_array((np.ones(len(cells[0])), cells), shape=(300, 30_000))
    with chromium(page_of(Dataset(counts), plane)) as page:
        page.click("[value=lasso]")
        page.drag(outline(page.places()))
        assert page.table("#differences")[0][:2] == ["feature 29000", "1"]
        assert "no room for 28,000 more columns" in page.inner_text("#limits")
