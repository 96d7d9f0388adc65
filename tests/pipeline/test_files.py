"""Users' files through the command: one map however they are spelled, and new rows read alike."""

from pathlib import Path

import h5py
import numpy as np
import pandas as pd
from PIL import Image

PIXELS = np.random.default_rng(0).integers(0, 12, (40, 4, 4))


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
        with h5py.File(name, "w") as file:
            file.update({"X": rows, "obsm/X_pca": -rows, "var/gene": order})
            file["obs/cell"] = [f"cell{i}" for i in range(40)]
            file["obs"].attrs.update({"_index": "cell", "column-order": []})
            file["var"].attrs["_index"] = "gene"
    folder, expected = mapped(command, "cells.h5ad", "dataset.array=X")
    assert "LYZ, CD8" in command.exactly("transform", folder, "other.h5ad", "-o", "x.csv").err
    np.testing.assert_allclose(placed(command, folder, "cells.h5ad"), expected)
    folder, _ = mapped(command, "cells.h5ad")
    assert "axes" in command.exactly("transform", folder, "other.h5ad", "-o", "x.csv").err
