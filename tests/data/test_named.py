"""Each loader is given a path, so none of these tests can start a download."""

import bz2
import gzip
import io
import tarfile
import tracemalloc

import numpy as np
import pytest
from scipy.io import savemat

from energymap.catalog import create
from energymap.data.datasets import cifar10
from energymap.data.datasets.download import data_folder
from energymap.data.datasets.dsprites import DSprites
from energymap.data.datasets.mnist import MNIST
from energymap.data.datasets.usps import USPS
from energymap.data.datasets.yaleb import YaleB
from energymap.data.readers import npy
from energymap.errors import InputError
from energymap.records import fingerprint

RANDOM = np.random.default_rng(0)
LABELS = np.arange(12, dtype=np.uint8) % 3


def pixels(*shape):
    return RANDOM.integers(0, 256, (12, *shape), np.uint8)


def check(data, images):
    assert (data.shape, data.features.dtype) == (images.shape[1:], np.float32)
    np.testing.assert_allclose(data.features, images.reshape(12, -1) / 255, atol=1e-6)
    np.testing.assert_array_equal(data.columns[data.label], LABELS)
    assert list(data.columns["split"]) == ["train"] * 10 + ["test"] * 2


def test_mnist_with_its_splits_and_subsets(tmp_path):
    images = pixels(28, 28)
    for remote, array in zip(
        MNIST.FILES, [images[:10], LABELS[:10], images[10:], LABELS[10:]], strict=True
    ):
        header = bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes()
        (tmp_path / remote.name).write_bytes(gzip.compress(header + array.tobytes()))
    whole = MNIST(str(tmp_path)).load(0)
    check(whole, images[:, None])
    test = MNIST(str(tmp_path), split="test").load(0)
    np.testing.assert_array_equal(test.features, whole.features[10:])

    first, again, other = (MNIST(str(tmp_path), subset=5).load(seed) for seed in (0, 0, 1))
    assert fingerprint(first) == fingerprint(again) != fingerprint(other)
    rows = [whole.features.tolist().index(row) for row in first.features.tolist()]
    np.testing.assert_array_equal(first.columns["label"], LABELS[rows])

    file = tmp_path / MNIST.FILES[0].name
    file.write_bytes(file.read_bytes()[:-50])
    with pytest.raises(InputError, match=file.name):
        MNIST(str(tmp_path)).load(0)


def test_usps(tmp_path):
    images = pixels(1, 16, 16)
    lines = [
        " ".join([str(label + 1), *(f"{i}:{v}" for i, v in enumerate(image.flat, start=1))])
        for label, image in zip(LABELS, images / 127.5 - 1, strict=True)
    ]
    for name, part in [("usps.bz2", lines[:10]), ("usps.t.bz2", lines[10:])]:
        (tmp_path / name).write_bytes(bz2.compress("\n".join(part).encode()))
    check(USPS(str(tmp_path)).load(0), images)


def test_cifar10_packed_and_unpacked(tmp_path):
    images = pixels(3, 32, 32)
    records = np.column_stack([LABELS, images.reshape(12, -1)]).reshape(6, -1)
    names = cifar10.BATCHES["train"] + cifar10.BATCHES["test"]
    with tarfile.open(tmp_path / cifar10.FILE.name, "w:gz") as archive:
        for place in RANDOM.permutation(6):
            member = tarfile.TarInfo(f"cifar-10-batches-bin/{names[place]}")
            member.size = records[place].size
            archive.addfile(member, io.BytesIO(records[place].tobytes()))
    check(cifar10.CIFAR10(str(tmp_path)).load(0), images)
    (tmp_path / cifar10.FILE.name).unlink()
    for name, batch in zip(names, records, strict=True):
        batch.tofile(tmp_path / name)
    check(cifar10.CIFAR10(str(tmp_path)).load(0), images)


def test_yaleb_is_upright_and_split_within_each_subject(tmp_path):
    images, path = pixels(32, 32), str(tmp_path / "faces.mat")
    savemat(path, {"fea": images.reshape(12, -1, order="F"), "gnd": LABELS[:, None]})
    train, test = (YaleB(path, s, train_per_subject=3).load(4) for s in ("train", "test"))
    assert np.bincount(train.columns["label"]).tolist() == [3, 3, 3]
    found = (np.vstack([train.features, test.features]) * 255).round()
    assert sorted(found.tolist()) == sorted(images.reshape(12, -1).tolist())


@pytest.fixture(scope="module")
def sprites(tmp_path_factory):
    """A file like the official one, in which each image spells out its own factors."""
    classes = np.indices((1, 3, 2, 2, 16, 16)).reshape(6, -1).T
    images = np.zeros((len(classes), 64, 64), np.uint8)
    images[np.arange(len(classes))[:, None], np.arange(6), classes] = 1
    path = tmp_path_factory.mktemp("dsprites") / "sprites.npz"
    values = classes / 31
    np.savez_compressed(
        path, metadata=np.array({}), imgs=images, latents_classes=classes, latents_values=values
    )
    return str(path)


def drawn(data):
    return data.features.reshape(-1, 64, 64)[:, :6].argmax(axis=2)


def test_dsprites_defaults_to_unrotated_ellipses_at_even_positions(sprites):
    data = DSprites(sprites).load(0)
    even = range(0, 16, 2)
    assert drawn(data).tolist() == [[0, 1, s, 0, x, y] for s in (0, 1) for x in even for y in even]
    assert (data.truth, data.label, data.shape) == (["x", "y"], None, (1, 64, 64))


def test_dsprites_columns_describe_the_chosen_images(sprites):
    data = DSprites(sprites, "all", scale=[1], orientation=None, x=[3, 4], subset=40).load(0)
    steps = drawn(data)
    assert (len(steps), set(steps[:, 2]), set(steps[:, 4])) == (40, {1}, {3, 4})
    for place, name in enumerate(["scale", "orientation", "x", "y"], start=2):
        np.testing.assert_array_equal(data.columns[name], steps[:, place] / 31)
    assert list(data.columns["shape"]) == [["square", "ellipse", "heart"][s] for s in steps[:, 1]]
    with pytest.raises(InputError, match="no image"):
        DSprites(sprites, x=[31]).load(0)
    with pytest.raises(InputError, match="from 0 to 5"):
        DSprites(sprites, scale=[6])


def test_dsprites_is_never_in_memory_whole(sprites, monkeypatch):
    monkeypatch.setattr(npy, "_CHUNK", 100_000)
    tracemalloc.start()
    DSprites(sprites, shape="heart", subset=20).load(0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3072 * 64 * 64 / 4


@pytest.mark.parametrize(
    ("name", "count", "first"),
    [
        ("mnist", 10_000, [7, 2, 1, 0, 4]),
        ("fashion_mnist", 10_000, [9, 2, 1, 1, 6]),
        ("cifar10", 10_000, [3, 8, 8, 0, 6]),
        ("usps", 2007, [9, 6, 3, 6, 6]),
        ("yaleb", 2414 - 38 * 32, [1] * 5),
    ],
)
def test_real_test_sets(name, count, first):
    if not any((data_folder() / name).glob("[!.]*")):
        pytest.skip(f"needs {name}")
    source = create("dataset", name)
    source.path, source.split = str(data_folder() / name), "test"
    data = source.load(0)
    assert (len(data.features), data.columns["label"][:5].tolist()) == (count, first)
    assert 0 <= data.features.min() < 0.01 < 0.9 < data.features.max() <= 1
