"""Scaling, filling and encoding a table's columns."""

import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import datasets
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale

from energymap import EnergyMap, records
from energymap.data.readers.file import File
from energymap.errors import InputError
from energymap.estimators.base import Estimator

RANDOM = np.random.default_rng(0)
WINE, TUMOURS = (f(as_frame=True).data for f in (datasets.load_wine, datasets.load_breast_cancer))
DIGITS = datasets.load_digits(as_frame=True).data[:300]
ROLL = pd.DataFrame(datasets.make_swiss_roll(200, random_state=0)[0], columns=list("xyz"))
COMPONENTS = pd.DataFrame(PCA(12).fit_transform(TUMOURS)).add_prefix("PC")
EMBEDDING = pd.DataFrame(RANDOM.normal(0.3, RANDOM.uniform(1, 5, 40), (50, 40))).add_prefix("e")
PEOPLE = pd.DataFrame(
    {
        "kind": ["a", "b"] * 4,
        "age": [20, 30, 40, 50, 60, 75, np.nan, 20],
        "pay": [1e3, 2e3, 5e3, 9e3, 1e3, 4e3, 2e3, 7e3],
        "city": ["Oslo", "Rome", "oslo ", "NA", "Rome", "Rome", "Oslo", "Oslo"],
        "owner": [True, False] * 4,
    }
)


@pytest.fixture
def load(tmp_path):
    def load(table, header=True, fitted=None, **options):
        table.to_csv(tmp_path / "table.csv", index=False, header=header)
        return File(str(tmp_path / "table.csv"), **options).load(0, fitted)

    return load


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("table", [WINE, TUMOURS], ids=["wine", "tumours"])
def test_columns_in_different_units_are_standardised(load, table, header):
    data = load(table, header, features=["*"])
    assert_allclose(data.features, scale(table), atol=1e-9)
    assert_array_equal(np.column_stack(list(data.given().values())), table)
    assert any(note.startswith("Standardised") for note in data.notes)


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize(
    "table",
    [DIGITS, ROLL, COMPONENTS, COMPONENTS[100:200], EMBEDDING],
    ids=["pixels", "coordinates", "components", "some rows of them", "an embedding"],
)
def test_columns_that_share_a_unit_stay_as_they_are(load, table, header):
    assert_array_equal(load(table, header).features, table)


def test_a_group_beside_another_unit_keeps_its_proportions(load):
    flat = ROLL * [1, 1, 0.001]
    features = load(flat.assign(mass=RANDOM.normal(4000, 900, 200))).features
    assert_allclose(
        features[:, :3].std(axis=0) / flat.std(), features[:, 0].std() / flat["x"].std()
    )
    assert_allclose([features[:, :3].var(axis=0).mean(), features[:, 3].var()], 1)


def test_the_user_may_choose_the_scale(load):
    assert_allclose(load(ROLL, scale="standard").features, scale(ROLL))
    data = load(WINE, scale="none")
    assert_array_equal(data.features, WINE)
    assert any(note.startswith("proline holds 99.8%") for note in data.notes)


def test_gaps_are_filled_and_marked_and_categories_are_features(load):
    data = load(PEOPLE)
    assert (data.label, data.feature_names[2:]) == ("kind", ["owner", "city=Oslo", "city=Rome"])
    age = PEOPLE["age"]
    assert_allclose(data.features[:, 0], (age.fillna(40) - age.mean()) / age.std(ddof=0))
    assert data.features[:4, 2:].tolist() == [[1, 1, 0], [0, 0, 1], [1, 1, 0], [0, 0, 0]]
    assert list(data.columns["filled"]) == ["", "", "", "city", "", "", "age", ""]
    assert_array_equal(data.given()["age"], age)


def test_rows_with_gaps_may_be_left_out_or_stop_the_run(load):
    data = load(PEOPLE, missing="drop")
    assert list(data.columns["input_row"]) == [0, 1, 2, 4, 5, 7]
    assert (len(data.features), list(data.columns["kind"])) == (6, list("abaabb"))
    with pytest.raises(InputError, match="row 5, column city is empty"):
        load(PEOPLE, missing="stop")


def test_a_row_with_no_feature_is_not_made_up(load):
    table = PEOPLE[["pay", "kind", "age"]].assign(pay=PEOPLE["pay"].mask(PEOPLE["age"].isna()))
    assert "Left out 1 row(s) with no feature: 8." in load(table).notes


def test_categories_and_their_dummies_are_the_same_features(load):
    table = pd.DataFrame(RANDOM.choice(["u", "v", "w"], (30, 3)), columns=["cap", "stem", "gill"])
    for spelled in (table, pd.get_dummies(table), pd.get_dummies(table, dtype=int)):
        assert_array_equal(load(spelled).features, pd.get_dummies(table))


def test_other_labels_and_free_text_are_no_features(load):
    table = PEOPLE.assign(cluster=list("xxyy") * 2, remark=list("abcdefgh"), split=["train"] * 8)
    table = table.assign(day=["2024-05-01", "2024-06-01"] * 4, note=["late", "wet", *[""] * 6])
    assert load(table, label="kind").feature_names == load(PEOPLE).feature_names


def test_only_training_rows_are_fitted_to(load):
    split = PEOPLE.assign(split=["train"] * 6 + ["test"] * 2)
    changed = split.assign(pay=[*PEOPLE["pay"][:6], 1e9, 0], city=[*PEOPLE["city"][:7], "Bern"])
    assert_array_equal(load(changed).features[:6], load(PEOPLE[:6]).features)


def test_a_stored_preparation_repeats_and_undoes_itself(load, tmp_path):
    data = load(PEOPLE)
    records.write(data.preparation, tmp_path / "stored")
    fitted = records.read(tmp_path / "stored")
    shuffled = PEOPLE.rename(columns=str.upper).iloc[:, ::-1]
    for rows in (shuffled, PEOPLE.drop(columns="kind").to_numpy()):
        assert_array_equal(fitted.apply(rows), data.features)
    assert_array_equal(load(shuffled[6:7], fitted=fitted).features, data.features[6:7])
    assert list(fitted.undo(data.features)[1]) == pytest.approx([30, 2e3, "Rome", 0])
    new = load(PEOPLE.assign(city="Bern"), fitted=fitted)
    assert not new.features[:, 3:].any()
    assert "New to the model, and treated as missing: city Bern." in new.notes


def test_drop_forgets_a_column_and_carry_keeps_it(load):
    data = load(PEOPLE, drop=["city"], carry=["pay"])
    assert (list(data.given()), list(data.columns)) == (["age", "owner"], ["kind", "pay", "filled"])
    with pytest.raises(InputError, match=r"dataset\.drop, and in dataset\.label"):
        load(PEOPLE, drop=["kind"], label="kind")


def test_python_scales_nothing_and_warns_of_a_column_that_rules():
    for rows, name in ((WINE, "proline"), (TUMOURS.to_numpy(), "Column 23")):
        with pytest.warns(UserWarning, match=f"{name}.* of the variance"):
            assert_array_equal(Estimator()._rows(rows, reset=True), rows)
    with warnings.catch_warnings(action="error"):
        for rows in (DIGITS, ROLL.to_numpy(), COMPONENTS.to_numpy(), scale(WINE)):
            Estimator()._rows(rows, reset=True)


def test_the_warning_of_a_ruling_column_points_at_the_user_s_line():
    with pytest.warns(UserWarning, match="proline") as warned:
        EnergyMap().fit(WINE[:30])
    assert warned[0].filename == __file__


def test_python_keeps_sparse_rows_sparse_and_names_a_bad_cell():
    rows = sparse.coo_matrix(([1.0, 2.0], ([0, 3], [5, 10**9])))
    assert Estimator()._rows(rows, reset=True).nnz == 2
    rows.data[1] = np.nan
    with pytest.raises(InputError, match=r"row 3, column 1000000000 .* NaN"):
        Estimator()._rows(rows, reset=True)
