import numpy as np
import pandas as pd
import torch
import transformers
from PIL import Image

from energymap import EnergyMap


def save_model(seed):
    torch.manual_seed(seed)
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = transformers.Dinov2Config(**sizes, image_size=28, initializer_range=0.5)
    transformers.Dinov2Model(config).save_pretrained("encoder")
    transformers.ViTImageProcessor().save_pretrained("encoder")


def test_a_folder_of_photos_is_mapped_cached_and_joined_by_more(command, tmp_path):
    rng = np.random.default_rng(0)
    for folder in ("photos", "more"):
        (tmp_path / folder).mkdir()
    for number in range(30):
        photo = Image.fromarray(rng.integers(256, size=(4, 4, 3), dtype=np.uint8))
        photo = photo.resize((100 + number, 90))
        for folder in ("photos", "more") if number < 3 else ("photos",):
            photo.save(f"{folder}/{number}.png")
    save_model(0)
    data = "dataset=file", "dataset.path=photos"
    words = *data, "encode=pretrained", "encode.model=encoder", "encode.size=70"

    first = command(*words)
    assert first.code == 0, first.err
    assert "70 x 70 RGB" in first.out + first.err  # read at the encoder's size
    figures = {file.name for file in (first.run.folder / "figures").iterdir()}
    assert "paths_nearest.png" in figures
    assert "paths_decoded.png" not in figures
    assert command(*words, "stages=[encode]").computed == [[]]

    assert command.exactly("transform", first.run.folder, "more", "-o", "more.csv").code == 0
    fitted, placed = pd.read_csv(first.run.folder / "embedding.csv"), pd.read_csv("more.csv")
    np.testing.assert_allclose(placed[["z1", "z2"]], fitted[["z1", "z2"]][:3], atol=1e-3)

    model = EnergyMap.load(first.run.folder / "model")
    photos = model.map_.rows
    path = model.geodesic(photos[0], photos[1]).path
    assert (path[:, None] == photos).all(axis=2).any(axis=1).all()  # real photos, no blends

    save_model(1)
    assert command(*words, "stages=[encode]").computed == [["encode"]]
    refused = command.exactly("transform", first.run.folder, "more", "-o", "again.csv")
    assert "has changed since" in refused.err

    by_pixels = command(*data)
    assert "encode=pretrained" in by_pixels.out + by_pixels.err
