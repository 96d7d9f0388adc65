import numpy as np
import pandas as pd
import pytest

from energymap.data import loading
from energymap.data.readers import tables
from energymap.data.readers.file import File
from energymap.errors import InputError
from energymap.records import fingerprint

POINTS = np.random.default_rng(0).normal(size=(24, 3)).round(4)
KINDS = ["ash", "elm", "NA"] * 8
FRAME = pd.DataFrame(POINTS, columns=["a", "b", "c"]).assign(kind=KINDS)
PLAIN = FRAME.to_csv(index=False)
BARE = pd.DataFrame(POINTS).to_csv(index=False, header=False)


@pytest.fixture
def load(tmp_path):
    def load(text, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        data = File(str(path), **options).load(0)
        fingerprint(data)  # the stage cache can hold it
        return data

    return load


SPELLINGS = {
    "plain": PLAIN,
    "tabs": FRAME.to_csv(index=False, sep="\t"),
    "spaces": FRAME.to_string(index=False),
    "decimal commas": FRAME.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": FRAME.to_csv(index=False, decimal=","),
    "all quoted": FRAME.to_csv(index=False, quoting=1),
    "excel": "\ufeffsep=,\r\n" + PLAIN.replace("\n", "\r\n"),
    "title": "Trees, measured in May\n\n" + PLAIN,
    "padded title": "Trees,,,\n,,,\n" + PLAIN,
    "empty rows": PLAIN.replace("elm\n", "elm\n\n,,,\n  \n"),
    "padding": PLAIN.replace(",", " , "),
    "trailing separator": PLAIN.replace("\n", ",\n"),
    "unnamed index": FRAME.to_csv(),
    "index as R writes it": FRAME.to_csv(index_label=False),
    "index saved twice": FRAME.rename_axis("Unnamed: 0").to_csv(),
    "no header": FRAME.to_csv(index=False, header=False),
    "title and no header": "Trees\n" + FRAME.to_csv(index=False, header=False),
    "pandas' header": FRAME.set_axis(range(4), axis=1).to_csv(index=False),
    "pandas' header and index": FRAME.set_axis(range(4), axis=1).to_csv(),
    "numpy's header": "# " + PLAIN,
    "typographic minus": PLAIN.replace("-", "\u2212"),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_same_rows(load, spelling):
    data = load(SPELLINGS[spelling])
    np.testing.assert_array_equal(data.features, POINTS)
    assert list(data.columns[data.label]) == KINDS


def test_parquet_gives_the_same_rows(tmp_path):
    path = tmp_path / "table.parquet"
    vectors = pd.DataFrame({"kind": KINDS, "vector": list(POINTS)})
    for frame in (FRAME, FRAME.set_axis(pd.Index(np.arange(24) % 7, name="plot")), vectors):
        frame.to_parquet(path)
        data = File(str(path), label="kind").load(0)
        np.testing.assert_array_equal(data.features, POINTS)
        assert list(data.columns["kind"]) == KINDS


@pytest.mark.parametrize("header", ["", "0,1,2\n"])
def test_a_table_of_numbers_keeps_its_first_row(load, header):
    np.testing.assert_array_equal(load(header + BARE).features, POINTS)


@pytest.mark.parametrize(
    "text", ["0,1,2\n4,4,1\n7,3,3\n", "400,410,420\n" + BARE.replace("-", "").replace(",", ",-")]
)
def test_a_doubtful_first_row_is_the_users_to_decide(load, text):
    with pytest.raises(InputError, match=r"dataset\.header"):
        load(text)
    assert len(load(text, header=False).features) == len(load(text, header=True).features) + 1


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("id", np.arange(24) % 5),
        ("PatientID", np.arange(24) % 20 * 7),
        ("case", np.arange(1, 25)),
        ("record", np.arange(24) ** 2 + 8000),
        (" Target", np.linspace(0, 1, 24)),
        ("true_class", np.arange(24) % 2),
        ("y", np.arange(24) % 2),
        ("quality", np.arange(24) % 3),
        ("zip", [f"{i:05}" for i in range(24)]),
        ("serial", [str(10**20 + i) for i in range(24)]),
        ("day", [f"{i + 1}.05.2024" for i in range(24)]),
    ],
)
def test_identifiers_and_labels_are_carried_and_never_features(load, name, values):
    frame = FRAME.drop(columns="kind")
    frame.insert(0, name, values)
    data = load(frame.to_csv(index=False))
    np.testing.assert_array_equal(data.features, POINTS)
    assert list(data.columns[name.strip()]) == list(values)
    assert f"Not features: {name.strip()}" in data.notes[0]
    assert "Features (3): a, b, c." in data.notes


def test_a_nameless_column_that_may_be_a_label_is_pointed_out(load):
    data = load("".join(f"{i * 7 % 23},{i * 5 % 19},{i % 2}\n" for i in range(20)))
    assert "column3 is a feature. If it is a label, set dataset.label=column3." in data.notes


def test_measurements_stay_features(load):
    frame = pd.DataFrame({"x": range(24), "y": np.arange(24) % 3, "refractive index": POINTS[:, 0]})
    assert load(frame.to_csv(index=False)).feature_names == list(frame)
    assert load("0\n1\n2\n100\n101\n102\n").features.ravel().tolist() == [0, 1, 2, 100, 101, 102]


def test_columns_are_chosen_whatever_their_case_and_spaces(load):
    text = FRAME.assign(id=range(24)).to_csv(index=False).replace("kind", " Tree  Kind ")
    data = load(text, label="tree kind", truth=["A"])
    assert (data.label, data.truth, data.feature_names) == ("Tree  Kind", ["a"], ["b", "c"])
    np.testing.assert_array_equal(data.columns["a"], POINTS[:, 0])
    assert load(text, drop=["B "]).feature_names == ["a", "c"]
    assert load(text, features=["c", "I*"]).feature_names == ["c", "id"]
    with pytest.raises(InputError, match="features, and in label"):
        load(text, features=["A", "b"], truth=["a"])
    with pytest.raises(InputError, match="Did you mean kind"):
        load(PLAIN, label="knid")
    with pytest.raises(InputError, match="may mean Ab or aB"):
        load("Ab,aB\n1,2\n", label="ab")


@pytest.mark.parametrize("cell", ["", "NaN", "inf", "n/a", "?", "oops", "12%", "1,5", "007x"])
@pytest.mark.parametrize("row", [0, 9])
def test_a_bad_cell_is_named_by_its_row_in_the_file(load, cell, row):
    frame = FRAME.astype(object)
    frame.loc[row, "b"] = cell
    with pytest.raises(InputError, match=f"row {row + 4}, column b"):
        load("Title\n\n" + frame.to_csv(index=False))


def test_a_bad_first_row_is_not_taken_for_a_header(load):
    with pytest.raises(InputError, match="row 1, column column2"):
        load("1.5,,2.5\n" + BARE)
    with pytest.raises(InputError, match=r"dataset\.header"):
        load("1.5,oops,2.5\n" + BARE)


def test_thousands_are_read_only_where_the_file_or_the_user_settles_them(load):
    assert load("a;b\n1.234,5;2\n3;1.000\n").features.tolist() == [[1234.5, 2], [3, 1000]]
    text = "a;b\n1,234;2\n3;4\n"
    with pytest.raises(InputError, match=r"1,234 .*dataset\.decimal"):
        load(text)
    assert load(text, decimal="comma").features[0, 0] == 1.234
    assert load(text, decimal="point").features[0, 0] == 1234


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no data"),
        ("a,b\n", "no data"),
        ("a,b\nx,y\nz,w\n", "no feature column"),
        ("a,b\né,1\n".encode("cp1252"), "dataset.encoding"),
        ("n,a,b\nx,1,2\ny,3,4\nTotal,4,6\n", "row 4 .*summary"),
        (PLAIN + "1.5,2.5\n", "row 26, column c"),
        ("a,b\n" + "1.5,2.5\n" * 9 + "1,5,2.5\n", "row 11 has 3 cells"),
    ],
)
def test_unusable_tables_name_the_cause(load, text, cause):
    with pytest.raises(InputError, match=cause):
        load(text)


def test_a_subset_says_which_rows_it_drew(load):
    data = load(FRAME.to_csv(), subset=7)
    np.testing.assert_array_equal(data.features, POINTS[data.columns["input_row"]])
    assert len(data.features) == 7


def test_size_limits(load, tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "MAX_TEXT_BYTES", 100)
    monkeypatch.setattr(loading, "MAX_VALUES", 50)
    with pytest.raises(InputError, match="limit of 100"):
        load(PLAIN)
    FRAME.to_parquet(tmp_path / "table.parquet")
    with pytest.raises(InputError, match="limit of 50"):
        File(str(tmp_path / "table.parquet")).load(0)
