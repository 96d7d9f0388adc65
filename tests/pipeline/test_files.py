"""Users' files through the command: one map however they are spelled, and new rows read alike."""

from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy import sparse
from scipy.io import savemat
from scipy.spatial.distance import cdist
from sklearn.datasets import load_wine

from energymap import EnergyMap
from energymap.stages.fitted import FittedMap

PIXELS = np.random.default_rng(0).integers(0, 12, (40, 4, 4))
RANDOM = np.random.default_rng(1)
PATIENTS = pd.DataFrame(
    {
        "patient": [f"Secret {i}" for i in range(40)],
        "species": ["cat", "dog"] * 20,
        "age": [np.nan, *RANDOM.uniform(1, 15, 39).round(2)],
        "income": RANDOM.normal(5e4, 1e4, 40).round(2),
        "smoker": ["no", "no", "yes", "no"] * 10,
    }
)


def mapped(command, path, *words):
    run = command("dataset=file", f"dataset.path={path}", *words).run
    return run.folder, pd.read_csv(run.folder / "embedding.csv")[["z1", "z2"]].to_numpy()


def placed(command, folder, path):
    result = command.exactly("transform", folder, path, "-o", "placed.csv")
    assert result.code == 0, result.err
    return pd.read_csv("placed.csv")[["z1", "z2"]].to_numpy()


def test_each_spelling_of_a_table_gives_the_same_map(command):
    points = np.random.default_rng(0).normal(size=(50, 3))  # every digit of a double
    frame = pd.DataFrame(points, columns=["a", "b", "c"]).assign(kind=["ash", "elm"] * 25)
    plain = frame.to_csv(index=False)
    spellings = {
        "plain.csv": plain,
        "tabs.tsv": frame.to_csv(index=False, sep="\t"),
        "european.csv": frame.to_csv(index=False, sep=";", decimal=","),
        "excel.csv": "\ufeff" + plain.replace("\n", "\r\n"),
        "title.csv": "Trees\n\n" + plain.replace("elm\n", "elm\n,,,\n"),
        "bare.csv": frame.to_csv(index=False, header=False),
        "index.csv": frame.assign(id=range(100, 150)).to_csv(),
        "minus.csv": plain.replace("-", "\u2212"),
    }
    for name, text in spellings.items():
        Path(name).write_bytes(text.encode())
    frame.to_parquet("table.parquet")
    np.save("array.npy", points)
    _, expected = mapped(command, "array.npy")
    for name in (*spellings, "table.parquet"):
        np.testing.assert_array_equal(mapped(command, name)[1], expected, err_msg=name)


def test_a_published_table_with_gaps_gets_a_useful_map(command):
    wine = load_wine(as_frame=True).frame
    wine.loc[::30, "hue"] = np.nan
    wine.to_csv("wine.csv", index=False, na_rep="NA")
    result = command("dataset=file", "dataset.path=wine.csv")
    assert result.run.scores["knn_accuracy"] > 0.9  # 0.7 where proline rules
    for said in ("Standardised (dataset.scale): alcohol", "Filled empty cells in 6 row(s)"):
        assert said in result.out + result.err


def test_new_pixels_are_scaled_as_the_map_s_were(command):
    pixels = PIXELS.copy()
    pixels[-1, 0, 0] = 16  # brighter than any of the new rows
    np.save("all.npy", pixels)
    np.save("few.npy", pixels[:5])
    np.save("other.npy", 20 * pixels)
    folder, expected = mapped(command, "all.npy")
    assert "pixel_range" in command.exactly("transform", folder, "other.npy", "-o", "x.csv").err
    assert "pixel_range" in command("dataset=file", "dataset.path=few.npy", f"saved={folder}").err
    np.testing.assert_allclose(placed(command, folder, "few.npy"), expected[:5])


def test_one_new_picture_takes_the_size_and_colours_of_the_map_s(command):
    for name in ("all", "one"):
        Path(name).mkdir()
    for i, pixels in enumerate((20 * PIXELS).astype(np.uint8)):
        Image.fromarray(pixels).save(f"all/{i}.png")
    Image.new("RGB", (5, 3), "red").save("all/40.png")
    Image.open("all/0.png").save("one/0.png")
    folder, expected = mapped(command, "all", "dataset.image_size=8")
    np.testing.assert_allclose(placed(command, folder, "one"), expected[:1])


def test_new_cells_need_the_map_s_array_genes_and_axes(command):
    rows, genes = np.random.default_rng(0).random((40, 3)), ["CD4", "CD8", "LYZ"]
    for name, order in (("cells.h5ad", genes), ("other.h5ad", genes[::-1])):
        var = pd.DataFrame(index=order)
        anndata.AnnData(sparse.csr_matrix(rows), var=var, obsm={"X_pca": -rows}).write_h5ad(name)
    folder, expected = mapped(command, "cells.h5ad", "dataset.array=X")
    assert "LYZ, CD8" in command.exactly("transform", folder, "other.h5ad", "-o", "x.csv").err
    np.testing.assert_allclose(placed(command, folder, "cells.h5ad"), expected)
    folder, _ = mapped(command, "cells.h5ad")
    assert "axes" in command.exactly("transform", folder, "other.h5ad", "-o", "x.csv").err


def test_a_table_s_new_rows_are_treated_as_the_map_s_were(command):
    PATIENTS.to_csv("all.csv", index=False)
    folder, expected = mapped(command, "all.csv", "dataset.drop=[patient]")
    few = PATIENTS[PATIENTS["smoker"] == "no"].iloc[:12, ::-1]  # other medians, scales, categories
    few.rename(columns=str.upper).to_excel("few.xlsx", index=False)
    np.testing.assert_allclose(placed(command, folder, "few.xlsx"), expected[few.index])
    np.testing.assert_allclose(EnergyMap.load(folder / "model").transform(few), expected[few.index])
    again, _ = mapped(command, "few.xlsx", f"saved={folder}")
    points = [FittedMap.load(run / "model").graph.points for run in (again, folder)]
    assert cdist(*points).min(axis=1).max() < 1e-9
    for path in (Path("placed.csv"), again / "embedding.csv"):
        assert "Secret" not in path.read_text()


def test_a_model_without_a_preparation_takes_new_files_unscaled(command):
    numbers = PATIENTS[["age", "income"]].dropna()
    with pytest.warns(UserWarning, match="income holds"):
        model = EnergyMap().fit(numbers)
    model.save("model")
    PATIENTS.loc[numbers.index].to_csv("new.csv", index=False)
    np.testing.assert_allclose(placed(command, "model", "new.csv"), model.embedding_)
    PATIENTS.to_csv("gaps.csv", index=False)
    assert "row 2, column age" in command.exactly("transform", "model", "gaps.csv", "-o", "x").err


def test_a_dropped_column_reaches_no_file_and_labels_are_exact_in_parquet(command):
    labels = ["+", "-", "+/+", "=1", "1.10"] * 8
    PATIENTS.drop(columns="species").assign(label=labels).to_csv("all.csv", index=False)
    words = "dataset=file", "dataset.path=all.csv", "dataset.drop=[patient]", "logger=wandb"
    result = command(*words, "cache=cache")
    assert "Secret" not in result.out + result.err
    written = [path for path in Path().rglob("*") if path.is_file() and path.name != "all.csv"]
    assert {"report.html", "embedding.csv"} < {path.name for path in written}
    assert {"wandb", "cache"} < {part for path in written for part in path.parts}
    assert not [path for path in written if b"Secret" in path.read_bytes()]
    exact = pd.read_parquet(result.run.folder / "embedding.parquet")
    assert (list(exact), list(exact["label"])) == (["z1", "z2", "label", "filled"], labels)
    safe = pd.read_csv(result.run.folder / "embedding.csv")["label"]
    assert list(safe[:5]) == ["'+", "'-", "'+/+", "'=1", "1.10"]


def test_what_a_run_dropped_stays_out_of_all_that_its_model_writes(command):
    table = PATIENTS.assign(note_1=PATIENTS["patient"])
    table.to_csv("all.csv", index=False)
    folder, _ = mapped(command, "all.csv", "dataset.drop=[patient,note_*]")
    table.drop(columns=["patient", "note_1"]).to_csv("without.csv", index=False)
    second, _ = mapped(command, "without.csv", f"saved={folder}")
    table.assign(note_2=table["patient"]).set_index("patient").to_parquet("later.parquet")
    for model in (folder, second):
        placed(command, model, "later.parquet")
        assert list(pd.read_csv("placed.csv")) == ["z1", "z2", "species", "filled"]
        Path("placed.csv").unlink()
    EnergyMap.load(folder / "model").report("page.html", columns=table)
    page = Path("page.html").read_text()
    assert '"species"' in page
    assert not [name for name in ("patient", "note_1") if f'"{name}"' in page]


def test_python_places_a_matlab_file_s_rows_where_the_run_did(command):
    savemat("a.mat", {"X": (rows := PIXELS.reshape(40, 16).astype(float))})
    folder, expected = mapped(command, "a.mat", "dataset.image_shape=[4,4]")
    np.testing.assert_allclose(EnergyMap.load(folder / "model").transform(rows), expected)
