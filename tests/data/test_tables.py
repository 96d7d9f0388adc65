import numpy as np
import pandas as pd
import pyarrow as pa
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
TOTAL = ",".join(map(str, POINTS.sum(axis=0)))
STATISTICS = FRAME[list("abc")].agg(["mean", "std"]).set_axis(["Mean", "SD"]).round(2)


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
    "units under the header": PLAIN.replace("kind\n", "kind\nmm,(g),%,\n"),
    "a unit in each cell": FRAME.assign(b=FRAME["b"].map("{} mm".format)).to_csv(index=False),
    "the header again": PLAIN.replace("elm\n", "elm\na,b,c,kind\n", 1),
    "a total": FRAME.to_csv() + "Total,30,30,30,\n",
    "a total after an empty cell": FRAME[["kind", *"abc"]].to_csv() + ",Total,30,30,30\n",
    "an unmarked total": PLAIN + TOTAL,
    "mean and deviation": FRAME.to_csv() + STATISTICS.to_csv(header=False),
    "a subtotal": PLAIN.replace("elm\n", "elm\n1,2,3,Subtotal\n", 1),
    "a footnote": PLAIN + "\nSource: a survey\n",
    "Excel's Unicode text": FRAME.to_csv(index=False, sep="\t").encode("utf-16"),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_same_rows(load, spelling):
    data = load(SPELLINGS[spelling])
    np.testing.assert_array_equal(data.features, POINTS)
    assert list(data.columns[data.label]) == KINDS


def test_parquet_gives_the_same_rows(tmp_path):
    path = tmp_path / "table.parquet"
    vectors = pd.DataFrame({"kind": KINDS, "vector": list(POINTS)})
    arrow = vectors.astype({"vector": pd.ArrowDtype(pa.list_(pa.float64()))})
    indexed = FRAME.set_axis(pd.Index(np.arange(24) % 7, name="plot"))
    tagged = FRAME.assign(tags=[["tall", str(i)] for i in range(24)])
    for frame in (FRAME, tagged, indexed, FRAME.set_axis(range(5, 29)), vectors, arrow):
        frame.to_parquet(path)
        data = File(str(path), label="kind").load(0)
        np.testing.assert_array_equal(data.features, POINTS)
        assert list(data.columns["kind"]) == KINDS


@pytest.mark.parametrize("name", ["t.csv.gz", "t.csv.bz2", "t.csv.xz", "t.zip", "t.xlsx"])
def test_packed_text_and_workbooks_give_the_same_rows(tmp_path, name):
    (FRAME.to_excel if name.endswith("xlsx") else FRAME.to_csv)(tmp_path / name, index=False)
    data = File(str(tmp_path / name)).load(0)
    np.testing.assert_array_equal(data.features, POINTS)
    assert list(data.columns[data.label]) == KINDS


def test_a_workbook_gives_its_fullest_sheet_or_the_one_named(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        pd.DataFrame({"About": ["Trees"]}).to_excel(book, sheet_name="Cover")
        FRAME.to_excel(book, sheet_name="May", index=False, startrow=2, startcol=1)
        book.sheets["May"]["B1"], book.sheets["May"]["H6"] = "Trees in May", 3.5
        FRAME[:9].to_excel(book, sheet_name="June")
    data = File(str(path)).load(0)
    np.testing.assert_array_equal(data.features, POINTS)
    assert "Sheet: May. dataset.sheet: Cover, May, June." in data.notes
    np.testing.assert_array_equal(File(str(path), sheet="june").load(0).features, POINTS[:9])
    with pytest.raises(InputError, match="no July among: Cover, May, June"):
        File(str(path), sheet="July").load(0)


def test_a_cell_merged_over_rows_holds_for_each(tmp_path):
    (table := FRAME.sort_values("kind").set_index(["kind", "a"])).to_excel(tmp_path / "book.xlsx")
    data = File(str(tmp_path / "book.xlsx")).load(0)
    assert list(data.columns["kind"]) == list(table.index.get_level_values("kind"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
def test_the_encodings_that_excel_writes(load, encoding):
    data = load(PLAIN.replace("elm", "érable €").replace("a,b", "µm,b").encode(encoding))
    assert (data.feature_names[0], data.columns["kind"][1]) == ("µm", "érable €")


def test_years_name_columns(load):
    table = pd.DataFrame(np.tile(POINTS, 3), columns=range(1990, 1999)).assign(country=KINDS)
    assert load(table.to_csv(index=False)).feature_names == list(map(str, range(1990, 1999)))


def test_seven_thousand_columns(load):
    rows = np.random.default_rng(0).normal(size=(6, 7000))
    np.testing.assert_array_equal(load(pd.DataFrame(rows).to_csv(index=False)).features, rows)


@pytest.mark.parametrize(
    ("cell", "value"),
    [("32%", 0.32), ("$1,808.55", 1808.55), ("-$5", -5), ("($1,200.50)", -1200.5), ("7 €", 7)],
)
def test_percentages_and_money(load, cell, value):
    assert load(f'a,b\n1.5,2\n2.5,"{cell}"\n').given()["b"].tolist() == [2, value]


def test_whole_dollars_have_thousands(load):
    assert load('a,b\n1,"$1,808"\n2,$5\n').given()["b"].tolist() == [1808, 5]


@pytest.mark.parametrize("last", ["Max", "SD", "Total Bran", "average"])
def test_a_row_that_is_only_named_like_a_summary_is_data(load, last):
    assert len(load(FRAME.assign(kind=["average", *KINDS[1:-1], last]).to_csv()).features) == 24


@pytest.mark.parametrize(
    "typed", [["1.1", "1.10", "2"], ["+1", "-1", "0"], ["1.0", "2.0", "3.0"], ["TRUE", "FALSE"]]
)
def test_labels_stay_as_typed(load, typed):
    typed = typed * (24 // len(typed))
    data = load(FRAME.drop(columns="kind").assign(group=typed).to_csv(index=False))
    assert (data.label, list(data.columns["group"])) == ("group", typed)


def test_identifiers_stay_as_typed_and_measurements_stay_numbers(load):
    ids, prices = ["1E1", "2.50", *map(str, range(22))], [f"{i / 4:.2f}" for i in range(24)]
    data = load(FRAME.assign(id=ids, price=prices).to_csv(index=False), carry=["price"])
    assert list(data.columns["id"]) == ids
    np.testing.assert_array_equal(data.columns["price"], np.arange(24) / 4)


def test_whole_numbers_at_either_end_are_features_if_they_have_a_name(load):
    frame = FRAME.drop(columns="kind").assign(rooms=np.arange(24) % 4 + 1)
    frame.insert(0, "age", np.arange(24) * 7 % 9 + 30)
    data = load(frame.to_csv(index=False))
    assert (data.label, data.feature_names) == (None, list(frame))
    assert load(frame.iloc[:, 1:].to_csv(index=False, header=False)).label == "column4"


def test_the_root_is_found_by_identifier_or_else_by_number(load):
    named = FRAME.assign(id=range(23, -1, -1)).to_csv(index=False)
    assert (load(named, root="3").root, load(PLAIN, root="3").root) == (20, 3)
    with pytest.raises(InputError, match="no row that is mapped has 24 in id"):
        load(named, root="24")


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
        ("well", [f"{i % 8 + 1}E{i // 8 + 1}" for i in range(24)]),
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


@pytest.mark.parametrize("cell", ["", "NaN", "inf", "n/a", "?", "oops", "<0.1", "1,5", "007x"])
@pytest.mark.parametrize("row", [0, 9])
def test_a_bad_cell_is_named_by_its_row_in_the_file(load, cell, row):
    frame = FRAME.astype(object)
    frame.loc[row, "b"] = cell
    with pytest.raises(InputError, match=f"row {row + 4}, column b"):
        load("Title\n\n" + frame.to_csv(index=False), missing="stop")


def test_a_bad_first_row_is_not_taken_for_a_header(load):
    with pytest.raises(InputError, match="row 1, column column2"):
        load("1.5,,2.5\n" + BARE, missing="stop")
    with pytest.raises(InputError, match=r"dataset\.header"):
        load("1.5,oops,2.5\n" + BARE)


def test_thousands_are_read_only_where_the_file_or_the_user_settles_them(load):
    assert load("a;b\n1.234,5;2\n3;1.000\n").features.tolist() == [[1234.5, 2], [3, 1000]]
    text = "a;b\n1,234;2\n3;4\n"
    with pytest.raises(InputError, match=r"1,234 .*dataset\.decimal"):
        load(text)
    assert load(text, decimal="comma").given()["a"][0] == 1.234
    assert load(text, decimal="point").given()["a"][0] == 1234


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no data"),
        ("a,b\n", "no data"),
        ("a,b\nx,y\nz,w\n", "no feature column"),
        (PLAIN.encode("utf-16-le"), "dataset.encoding"),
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
