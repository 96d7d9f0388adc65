import numpy as np
import pytest
from PIL import Image

from energymap.data.readers.file import File
from energymap.errors import InputError

PIXELS = np.random.default_rng(0).integers(0, 256, (6, 8), np.uint8)
PICTURE = Image.fromarray(PIXELS)


def test_every_way_of_storing_a_picture_gives_the_same_row(tmp_path):
    for mode in ("L", "LA", "P", "RGB", "RGBA"):
        PICTURE.convert(mode).save(tmp_path / f"{mode}.png")
    PICTURE.convert("CMYK").save(tmp_path / "print.TIF")
    Image.fromarray(PIXELS.astype(np.uint16) * 257).save(tmp_path / "deep.png")
    exif = Image.Exif()
    exif[0x0112] = 6  # shown after a quarter turn to the right
    PICTURE.rotate(90, expand=True).save(tmp_path / "turned.png", exif=exif)
    data = File(str(tmp_path)).load(0)
    assert (data.shape, data.label) == ((1, 6, 8), None)
    np.testing.assert_allclose(data.features, np.tile(PIXELS.ravel() / 255, (8, 1)), atol=1e-6)


def test_folders_are_labels_and_strays_are_reported(tmp_path):
    for name, colour, size in [
        ("cat/10.png", "red", (300, 200)),
        ("cat/2.jpg", "lime", (20, 50)),
        ("dog/1.bmp", "blue", (5, 5)),
    ]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        Image.new("RGB", size, colour).save(tmp_path / name)
    (tmp_path / "cat" / "._2.jpg").write_text("a resource fork")
    (tmp_path / "ages.csv").write_text("name,age\n1.bmp,7\n10.png,5\n2.jpg,3\n")
    data = File(str(tmp_path), image_size=16, annotations=str(tmp_path / "ages.csv")).load(0)
    assert data.shape == (3, 16, 16)
    assert list(data.columns["file"]) == ["cat/2.jpg", "cat/10.png", "dog/1.bmp"]
    assert list(data.columns[data.label]) == ["cat", "cat", "dog"]
    assert list(data.columns["age"]) == [3, 5, 7]
    colours = data.features.reshape(3, 3, -1).mean(axis=2)
    np.testing.assert_allclose(colours, np.eye(3)[[1, 0, 2]], atol=0.01)
    assert "Skipped 1 other file(s): ages.csv." in data.notes


def test_an_empty_folder_and_a_damaged_picture_are_named(tmp_path):
    with pytest.raises(InputError, match="holds no images"):
        File(str(tmp_path)).load(0)
    (tmp_path / "cut.png").write_bytes(b"\x89PNG")
    with pytest.raises(InputError, match=r"cut\.png"):
        File(str(tmp_path)).load(0)
    with pytest.raises(InputError, match="over the limit"):
        File(str(tmp_path), image_size=20_000).load(0)


def test_a_linked_folder_is_read_and_a_run_s_figures_are_not(tmp_path):
    for name in ("elsewhere", "data/cat", "data/outputs/figures"):
        (tmp_path / name).mkdir(parents=True)
        PICTURE.save(tmp_path / name / "1.png")
    for name in ("run.json", "embedding.csv"):
        (tmp_path / "data/outputs" / name).touch()
    (tmp_path / "data/dog").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "data/cat/loop").symlink_to(tmp_path / "data")
    assert list(File(str(tmp_path / "data")).load(0).columns["file"]) == ["cat/1.png", "dog/1.png"]
