import shutil
import sys

import numpy as np
import pytest
import torch
import transformers

from energymap import records
from energymap.context import Context
from energymap.data.codecs.encoding import as_scored, encode_distinct, encoding_notes
from energymap.data.codecs.pca import Pca
from energymap.data.codecs.pretrained import Pretrained
from energymap.data.codecs.sd_vae import SDVAE
from energymap.data.dataset import Dataset
from energymap.errors import InputError
from energymap.pipeline.config.schemas import schema

CONTEXT = Context()
SHAPE = (3, 16, 16)
PHOTOS = np.random.default_rng(0).integers(256, size=(40, *SHAPE), dtype=np.uint8)
ROWS = PHOTOS.reshape(40, -1) / np.float32(255)
TINY = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
TINY |= {"intermediate_size": 16, "image_size": 16, "patch_size": 4}


def save(folder, kind="dinov2", seed=0):
    """A tiny model with random weights, as transformers saves one."""
    torch.manual_seed(seed)
    t = transformers
    text = {key: TINY[key] for key in list(TINY)[:4]} | {"vocab_size": 9}
    model = {
        "dinov2": lambda: t.Dinov2Model(t.Dinov2Config(**TINY, initializer_range=0.5)),
        "classifier": lambda: t.ViTForImageClassification(t.ViTConfig(**TINY)),
        "resnet": lambda: t.ResNetModel(t.ResNetConfig(hidden_sizes=[16], depths=[1])),
        "clip": lambda: t.CLIPModel(t.CLIPConfig(vision_config=TINY, text_config=text)),
    }[kind]()
    model.save_pretrained(folder)
    t.ViTImageProcessor(size=16, image_mean=[0.2, 0.4, 0.6]).save_pretrained(folder)
    return model.eval()


@pytest.mark.parametrize("kind", ["dinov2", "classifier", "resnet", "clip"])
def test_points_are_the_models_own_features_at_unit_length(tmp_path, kind):
    model = save(tmp_path, kind)
    processor = transformers.AutoImageProcessor.from_pretrained(tmp_path)
    pixels = processor(list(PHOTOS), return_tensors="pt").pixel_values
    with torch.no_grad():
        if kind == "classifier":  # its checkpoint has no pooler
            features = model.vit(pixels).last_hidden_state[:, 0]
        else:
            features = getattr(model, "vision_model", model)(pixels).pooler_output.flatten(1)
    points = Pretrained(tmp_path, size=16).fit(ROWS, SHAPE).encode(ROWS, CONTEXT)
    assert points.dtype == np.float32
    np.testing.assert_allclose(points, features / features.norm(dim=1, keepdim=True), atol=1e-4)
    assert Pretrained(tmp_path, size=24).fit(ROWS, SHAPE).encode(ROWS, CONTEXT).shape == (40, 16)


def test_grey_images_are_encoded_as_their_rgb_copies(tmp_path):
    save(tmp_path)
    settings, grey = Pretrained(tmp_path, size=20), ROWS[:, :256]
    expected = settings.fit(ROWS, SHAPE).encode(np.tile(grey, 3), CONTEXT)
    np.testing.assert_allclose(settings.fit(grey, (1, 16, 16)).encode(grey, CONTEXT), expected)


def test_a_saved_codec_reopens_anywhere_and_notices_another_model(tmp_path, monkeypatch):
    save(tmp_path / "model")
    monkeypatch.chdir(tmp_path)
    codec = Pretrained("model", size=16).fit(ROWS, SHAPE)
    points = codec.encode(ROWS, CONTEXT)
    records.write(codec, tmp_path / "codec")
    monkeypatch.chdir(tmp_path.parent)
    codec = records.read(tmp_path / "codec")
    np.testing.assert_allclose(codec.encode(ROWS[3:5], CONTEXT), points[3:5], atol=1e-5)
    assert codec.encode(ROWS[:0], CONTEXT).shape == (0, 16)
    save(tmp_path / "model", seed=1)
    with pytest.raises(InputError, match="has changed since"):
        codec.encode(ROWS, CONTEXT)
    shutil.rmtree(tmp_path / "model")
    with pytest.raises(InputError, match="cannot load the image model"):
        records.read(tmp_path / "codec").encode(ROWS, CONTEXT)


@pytest.mark.parametrize("settings", [Pretrained, SDVAE])
def test_a_folders_content_is_in_the_cache_key_and_is_no_setting(tmp_path, settings):
    keys = []
    for seed in (0, 0, 1):
        save(tmp_path, seed=seed)
        keys.append(records.fingerprint(settings(str(tmp_path))))
    assert keys[0] == keys[1] != keys[2]
    assert "digest" not in schema(settings.__name__)


def test_bad_input_is_named(tmp_path, monkeypatch):
    save(tmp_path)
    settings = Pretrained(tmp_path, size=16)
    with pytest.raises(InputError, match="needs grey or RGB images"):
        settings.fit(ROWS, None)
    with pytest.raises(InputError, match=r"pixels in \[0, 1\], not \[0, 255\]"):
        settings.fit(ROWS, SHAPE).encode(255 * ROWS, CONTEXT)
    with pytest.raises(InputError, match="no decoder"):
        settings.fit(ROWS, SHAPE).decode(np.zeros((1, 16)), CONTEXT)
    with pytest.raises(InputError, match="no features for an image of 2 x 2"):
        Pretrained(tmp_path, size=2).fit(ROWS, SHAPE)
    (tmp_path / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(InputError, match="cannot load the image model"):
        settings.fit(ROWS, SHAPE)
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(InputError, match=r"energymap\[pretrained\]"):
        settings.fit(ROWS, SHAPE)


def test_colour_pixels_suggest_it_and_its_maps_are_scored_on_its_features(tmp_path):
    save(tmp_path)
    photos = Dataset(ROWS, shape=SHAPE)
    codec, points, point_of = encode_distinct(Pca(), ROWS, SHAPE, CONTEXT)
    assert "encode=pretrained" in encoding_notes(photos, codec)[0]
    assert not encoding_notes(Dataset(ROWS, shape=(1, 32, 24)), codec)
    assert as_scored(photos, codec, points, point_of) is photos
    codec, points, point_of = encode_distinct(
        Pretrained(tmp_path, 16, dimensions=5), ROWS, SHAPE, CONTEXT
    )
    assert points.shape == (40, 5)
    assert "encode=pretrained" not in encoding_notes(photos, codec)[0]
    scored = as_scored(photos, codec, points, point_of).features
    np.testing.assert_allclose(scored, codec.encode(ROWS, CONTEXT), atol=1e-5)
