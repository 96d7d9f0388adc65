import sys

import numpy as np
import pytest

from energymap import records
from energymap.context import Context
from energymap.data.codecs import sd_vae
from energymap.data.codecs.sd_vae import SDVAE
from energymap.data.datasets.download import data_folder
from energymap.data.datasets.dsprites import DSprites
from energymap.data.datasets.latents import Latents
from energymap.errors import InputError

CONTEXT = Context()
LATENTS = np.random.default_rng(0).normal(size=(6, 4, 2, 2)).astype(np.float16)


def test_the_real_vae_restores_images_each_by_itself(tmp_path):
    y, x = np.mgrid[:28, :24]
    discs = np.array([np.hypot(x - c, y - c) < 6 for c in (8, 15)], np.float32).reshape(2, -1)
    records.write(SDVAE().fit(discs, (1, 28, 24)), tmp_path / "codec")
    assert (tmp_path / "codec").stat().st_size < 2000  # the name, not the weights
    codec = records.read(tmp_path / "codec")
    points = codec.encode(discs, CONTEXT)
    assert (points.shape, points.dtype, codec.point_shape(None)) == ((2, 256), "f4", (4, 8, 8))
    np.testing.assert_allclose(codec.encode(discs[1:], CONTEXT), points[1:], atol=1e-3)
    images = codec.decode(points, CONTEXT)
    assert 0 <= images.min() < images.max() <= 1
    assert np.abs(images - discs).mean() < 0.1 * np.abs(discs[0] - discs[1]).mean()

    ready = SDVAE().fit(points, (4, 8, 8))
    assert ready.image_shape == (3, 64, 64)
    brightness = ready.decode(points[:1], CONTEXT).reshape(ready.image_shape).mean()
    assert brightness == pytest.approx(discs[0].mean(), abs=0.02)


def test_ready_latents_are_what_the_encoder_gives():
    folder = data_folder() / "dsprites"
    images, latents = folder / "dsprites_grid46080.npz", folder / "latents_ellipses_64px.npz"
    if not (images.exists() and latents.exists()):
        pytest.skip("needs dSprites and its latents")
    data, ready = DSprites(str(images), subset=3).load(0), Latents(str(latents), subset=3).load(0)
    points = SDVAE().fit(data.features, data.shape).encode(data.features, CONTEXT)
    np.testing.assert_allclose(points, ready.features, atol=3e-3)  # the file is half precision
    np.testing.assert_allclose(data.columns["y"], ready.columns["y"], atol=1e-6)


def test_latents_stand_in_without_diffusers(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "diffusers", None)
    monkeypatch.setattr(sd_vae, "_network", sd_vae._network.__wrapped__)
    factors = np.column_stack([np.ones(6), np.arange(6) % 2, np.arange(6), np.zeros(6)])
    np.savez(path := str(tmp_path / "latents.npz"), latents=LATENTS, factors=factors)
    data = Latents(path).load(0)
    assert (data.columns["x"].tolist(), data.truth) == ([0, 2, 4], ["x", "y"])
    assert len(Latents(path, unrotated=False).load(0).features) == 6
    codec = SDVAE().fit(data.features, data.shape)
    np.testing.assert_array_equal(codec.encode(data.features, CONTEXT), LATENTS[::2].reshape(3, -1))
    with pytest.raises(InputError, match="needs diffusers"):
        codec.decode(data.features, CONTEXT)


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"other": LATENTS}, "latents.npy"),
        ({"latents": LATENTS[:, :3]}, "not \\(n, 4"),
        ({"latents": LATENTS, "factors": np.zeros((5, 4))}, "factors has shape"),
        ({"latents": LATENTS * np.nan}, "NaN"),
    ],
)
def test_a_wrong_file_of_latents_names_the_cause(tmp_path, arrays, cause):
    np.savez(tmp_path / "file.npz", **arrays)
    with pytest.raises(InputError, match=cause):
        Latents(str(tmp_path / "file.npz")).load(0)


def test_what_the_vae_cannot_take_is_refused():
    with pytest.raises(InputError, match="needs grey or RGB images"):
        SDVAE().fit(np.zeros((3, 64)), None)
    with pytest.raises(InputError, match=r"pixels in \[0, 1\]"):
        SDVAE().fit(np.full((3, 64), 255.0), (1, 8, 8))
    with pytest.raises(InputError, match="multiple of 8"):
        SDVAE(size=28)
