import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import savemat

from energymap.data.datasets.download import data_folder
from energymap.data.readers import h5ad, npy
from energymap.data.readers.file import File
from energymap.errors import InputError
from energymap.records import fingerprint

RANDOM = np.random.default_rng(0)
POINTS = RANDOM.normal(size=(12, 5))
CLASSES = np.arange(12) % 3
KINDS = np.array(["ash", "elm", "yew"])[CLASSES]
PIXELS = RANDOM.integers(0, 256, (12, 6, 7, 3), np.uint8)
COUNTS = RANDOM.poisson(0.8, (12, 9)).astype(np.float32)


def load(path, **options):
    data = File(str(path), **options).load(0)
    fingerprint(data)  # the stage cache can hold it
    return data


def saved(folder, array):
    np.save(folder / "a.npy", array)
    return folder / "a.npy"


@pytest.mark.parametrize("array", [POINTS + 1e9, np.asfortranarray(POINTS), POINTS.astype(">f4")])
def test_npy_keeps_every_digit(tmp_path, monkeypatch, array):
    monkeypatch.setattr(npy, "_CHUNK", 200)
    np.testing.assert_array_equal(load(saved(tmp_path, array)).features, array)
    part = load(tmp_path / "a.npy", subset=5)
    np.testing.assert_array_equal(part.features, array[part.columns["input_row"]])


def test_a_stack_of_pixels_is_images(tmp_path):
    expected = np.moveaxis(PIXELS, 3, 1) / 255
    opaque = np.concatenate([PIXELS, np.full((12, 6, 7, 1), 255, np.uint8)], axis=3)
    for array in (PIXELS, PIXELS / 255, expected, opaque):
        data = load(saved(tmp_path, array))
        assert (data.shape, data.features.dtype) == ((3, 6, 7), np.float32)
        np.testing.assert_allclose(data.features, expected.reshape(12, -1), atol=1e-6)
    grey = load(saved(tmp_path, PIXELS[..., 0]))
    flat = load(saved(tmp_path, PIXELS[..., 0].reshape(12, -1)), image_shape=[6, 7])
    assert grey.shape == flat.shape == (1, 6, 7)
    np.testing.assert_array_equal(grey.features, flat.features)


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.where(np.arange(60).reshape(12, 5) == 17, np.nan, POINTS), "row 3, column 2"),
        (np.array([{}, {}]), "pickle"),
        (POINTS * 1j, "complex"),
        (np.zeros((0, 3)), "no data"),
        (np.float64(1), "no data"),
        (np.zeros((3, 5, 5, 5)), "neither rows"),
    ],
)
def test_unusable_arrays_name_the_cause(tmp_path, array, cause):
    with pytest.raises(InputError, match=cause):
        load(saved(tmp_path, array))


def test_too_large_an_array_is_refused_by_its_header_alone(tmp_path):
    with (tmp_path / "a.npy").open("wb") as file:
        header = {"descr": "<f4", "fortran_order": False, "shape": (10**6, 1000)}
        np.lib.format.write_array_header_1_0(file, header)
    with pytest.raises(InputError, match=r"over the limit.*dataset\.subset"):
        load(tmp_path / "a.npy")


@pytest.mark.parametrize("suffix", ["npy", "npz", "mat", "h5ad", "parquet", "pkl"])
@pytest.mark.parametrize("content", [b"", b"not what its name says " * 9, None])
def test_a_wrong_or_missing_file_is_named(tmp_path, suffix, content):
    if content is not None:
        (tmp_path / f"bad.{suffix}").write_bytes(content)
    with pytest.raises(InputError, match=f"bad.{suffix}"):
        load(tmp_path / f"bad.{suffix}")


def test_other_arrays_of_an_npz_are_columns(tmp_path):
    path = tmp_path / "a.npz"
    np.savez(path, X=POINTS, y=KINDS, place=POINTS[:, :2] * 2, meta=np.array([{}]))
    with pytest.raises(InputError, match=r"X \(12, 5\), place .*dataset\.array"):
        load(path)
    data = load(path, truth=["place*"])
    assert (data.label, data.truth) == ("y", ["place1", "place2"])
    assert list(data.columns["y"]) == list(KINDS)
    np.testing.assert_array_equal(data.features, POINTS)
    np.testing.assert_array_equal(data.columns["place2"], POINTS[:, 1] * 2)
    with pytest.raises(InputError, match="pickle"):
        load(path, array="meta")
    sparse.save_npz(path, sparse.csc_array(COUNTS))
    np.testing.assert_array_equal(load(path).features, COUNTS)


def test_annotations_follow_the_rows(tmp_path):
    side = tmp_path / "side.csv"
    pd.DataFrame({"kind": KINDS, "t": POINTS[:, 0]}).to_csv(side, index=False)
    data = load(saved(tmp_path, POINTS), annotations=str(side), label="kind", truth=["t"], subset=6)
    np.testing.assert_array_equal(data.columns["t"], data.features[:, 0])
    np.save(tmp_path / "y.npy", CLASSES)
    data = load(tmp_path / "a.npy", annotations=str(tmp_path / "y.npy"))
    np.testing.assert_array_equal(data.columns[data.label], CLASSES)
    with pytest.raises(InputError, match="12 rows, and the data has 11"):
        load(saved(tmp_path, POINTS[1:]), annotations=str(side))


def test_a_list_of_words_annotates_rows(tmp_path):
    (tmp_path / "y.txt").write_text("\n".join(KINDS))
    data = load(saved(tmp_path, POINTS), annotations=str(tmp_path / "y.txt"))
    assert list(data.columns[data.label]) == list(KINDS)


def test_mat_files(tmp_path):
    path, images = tmp_path / "a.mat", PIXELS[:, :, :6, 0]
    for matrix in (COUNTS, sparse.csc_array(COUNTS.astype(float))):
        savemat(path, {"fea": matrix, "gnd": CLASSES, "a": KINDS, "b": KINDS.astype(object)})
        data = load(path)
        np.testing.assert_array_equal(data.features, COUNTS)
        np.testing.assert_array_equal(data.columns[data.label], CLASSES)
        assert list(data.columns["a"]) == list(data.columns["b"]) == list(KINDS)
    savemat(path, {"flat": images.reshape(12, -1, order="F"), "stack": np.moveaxis(images, 0, 2)})
    for data in (load(path, array="stack"), load(path, array="flat", image_shape=[6, 6])):
        np.testing.assert_allclose(data.features, images.reshape(12, -1) / 255, atol=1e-6)
    with h5py.File(path, "w", userblock_size=512) as file:  # version 7.3
        file["X"], file["Y"] = POINTS.T, CLASSES[None].astype(float)
    data = load(path)
    np.testing.assert_array_equal(data.features, POINTS)
    np.testing.assert_array_equal(data.columns[data.label], CLASSES)


def test_coil20():
    path = data_folder() / "coil20" / "COIL20.mat"
    if not path.exists():
        pytest.skip("needs COIL-20")
    data = load(path, image_shape=[32, 32])
    assert (data.features.shape, data.shape, data.label) == ((1440, 1024), (1, 32, 32), "Y")
    assert np.bincount(data.columns["Y"]).tolist() == [0] + [72] * 20


def write_h5ad(path, layout):
    with h5py.File(path, "w") as file:
        if layout == "dense":
            file["X"] = COUNTS
        else:
            matrix = sparse.coo_array(COUNTS).asformat(layout)
            for part in ("data", "indices", "indptr"):
                file[f"X/{part}"] = getattr(matrix, part)
            file["X"].attrs.update({"encoding-type": f"{layout}_matrix", "shape": COUNTS.shape})
        file["obs/_index"] = [f"cell{i}" for i in range(12)]
        file["obs/depth"] = COUNTS.sum(axis=1)
        file["obs/leiden/categories"] = ["ash", "elm", "yew"]
        file["obs/leiden/codes"] = [-1, *CLASSES[1:]]
        file["obs/leiden"].attrs["encoding-type"] = "categorical"
        file["obs"].attrs.update({"_index": "_index", "column-order": ["depth", "leiden"]})


@pytest.mark.parametrize("layout", ["dense", "csr", "csc"])
def test_h5ad(tmp_path, monkeypatch, layout):
    monkeypatch.setattr(h5ad, "_BLOCK", 50)
    write_h5ad(path := tmp_path / "a.h5ad", layout)
    data = load(path)
    expected = np.log1p(1e4 * COUNTS / COUNTS.sum(axis=1, keepdims=True))
    np.testing.assert_allclose(data.features, expected, rtol=1e-6)
    assert list(data.columns[data.label]) == ["", *KINDS[1:]]
    part = load(path, log_counts=False, subset=5)
    rows = [int(name.removeprefix("cell")) for name in part.columns["cell"]]
    np.testing.assert_array_equal(part.features, COUNTS[rows])
    with h5py.File(path, "a") as file:
        file["obsm/X_pca"] = POINTS
    np.testing.assert_array_equal(load(path).features, POINTS)
    np.testing.assert_array_equal(load(path, array="X").features, data.features)
