from importlib.util import find_spec
from pathlib import Path

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import savemat

from energymap.data import loading
from energymap.data.datasets.download import data_folder
from energymap.data.loading import dense
from energymap.data.readers import npy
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


@pytest.mark.parametrize("suffix", ["npy", "npz", "mat", "h5ad", "parquet", "xlsx", "gz", "pkl"])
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
    np.testing.assert_array_equal(load(path).features.toarray(), COUNTS)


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
        assert sparse.issparse(data.features) == sparse.issparse(matrix)
        np.testing.assert_array_equal(dense(data.features), COUNTS)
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


def test_matlab_7_3_reads_as_version_5_does(tmp_path):
    def store(name, values, kind):
        file[name] = values
        file[name].attrs["MATLAB_class"] = np.bytes_(kind)
        return file[name].ref

    letters, matrix = (
        np.array([list(map(ord, kind)) for kind in KINDS], "u2"),
        sparse.csc_array(COUNTS),
    )
    with h5py.File(path := tmp_path / "a.mat", "w", userblock_size=512) as file:
        file.update({"fea/data": matrix.data, "fea/ir": matrix.indices.astype("u8")})
        file["fea/jc"] = matrix.indptr.astype("u8")
        file["fea"].attrs.update(MATLAB_class=np.bytes_("double"), MATLAB_sparse=np.uint64(12))
        store("gnd", CLASSES[None].astype(float), "double")
        store("chars", letters.T, "char")
        words = [store(f"#refs#/{i}", word[:, None], "char") for i, word in enumerate(letters)]
        store("cells", np.array([words], h5py.ref_dtype), "cell")
        store("names", np.zeros((6, 1), "u4"), "string")
    data = load(path)
    np.testing.assert_array_equal(data.features.toarray(), COUNTS)
    assert (data.label, list(data.columns["gnd"])) == ("gnd", list(CLASSES))
    assert list(data.columns["chars"]) == list(data.columns["cells"]) == list(KINDS)
    assert any("Did not read: names (string)" in note for note in data.notes)


@pytest.mark.parametrize("array", [PIXELS, PIXELS[..., 0], np.moveaxis(PIXELS, 3, 1)])
def test_the_preparation_of_pixels_repeats_and_undoes_the_reading(tmp_path, array):
    data = load(saved(tmp_path, array))
    for rows in (array, array.reshape(12, -1)):
        np.testing.assert_array_equal(data.preparation.apply(rows), data.features)
    np.testing.assert_allclose(data.preparation.undo(data.features), rows, atol=1e-4)


def test_an_array_is_standardised_only_on_request(tmp_path):
    rows = POINTS * [1, 1, 500, 1, 1]
    data = load(saved(tmp_path, rows))
    np.testing.assert_array_equal(data.features, rows)
    assert any("Column 2" in note and "dataset.scale=standard" in note for note in data.notes)
    np.testing.assert_allclose(load(tmp_path / "a.npy", scale="standard").features.std(axis=0), 1)


def test_coil20():
    path = data_folder() / "coil20" / "COIL20.mat"
    if not path.exists():
        pytest.skip("needs COIL-20")
    data = load(path, image_shape=[32, 32])
    assert (data.features.shape, data.shape, data.label) == ((1440, 1024), (1, 32, 32), "Y")
    assert np.bincount(data.columns["Y"]).tolist() == [0] + [72] * 20


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_matrix, sparse.csc_matrix])
def test_h5ad(tmp_path, monkeypatch, layout):
    obs = pd.DataFrame({"leiden": pd.Categorical([None, *KINDS[1:]])})
    cells = anndata.AnnData(
        layout(COUNTS), obs.rename(index="cell{}".format).rename_axis("barcode")
    )
    cells.write_h5ad(path := tmp_path / "a.h5ad")
    data = load(path)
    assert sparse.issparse(data.features) == (layout is not np.asarray)
    expected = np.log1p(1e4 * COUNTS / COUNTS.sum(axis=1, keepdims=True))
    np.testing.assert_allclose(dense(data.features), expected, rtol=1e-6)
    np.testing.assert_allclose(dense(data.preparation.apply(cells.X)), expected, rtol=1e-6)
    assert list(data.columns[data.label]) == ["", *KINDS[1:]]
    part = load(path, log_counts=False, subset=5)
    rows = [int(name.removeprefix("cell")) for name in part.columns["cell"]]
    np.testing.assert_array_equal(dense(part.features), COUNTS[rows])
    cells.obsm["X_pca"] = POINTS
    cells.write_h5ad(path)
    np.testing.assert_array_equal(load(path).features, POINTS)
    monkeypatch.setattr(loading, "MAX_VALUES", 50)
    if layout is not np.asarray:  # the limit is on dense values
        assert (load(path, array="X").features != data.features).nnz == 0


def test_scanpy_s_own_sample_from_before_anndata_0_8():
    if (scanpy := find_spec("scanpy")) is None:
        pytest.skip("needs scanpy")
    path = Path(scanpy.origin).parent / "datasets" / "10x_pbmc68k_reduced.h5ad"
    for array, width in ((None, 50), ("X", 765), ("raw/X", 765)):
        data = load(path, array=array, label="bulk_labels")
        assert data.features.shape == (700, width)
    assert (data.columns["cell"][0], data.feature_names[0]) == ("AAAGCCTGGCTAAC-1", "HES4")
    assert len(set(data.columns["bulk_labels"])) == 10
