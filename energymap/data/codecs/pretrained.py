"""Photographs as the features of a pretrained image model. Codecs store its name, not weights."""

import inspect
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn.functional import interpolate, normalize

from energymap.context import Context
from energymap.data.codecs.identity import Identity
from energymap.data.codecs.networks import (
    NOT_A_SETTING,
    PRECISIONS,
    folder_digest,
    in_batches,
    require_pixels,
)
from energymap.data.codecs.pca import Directions, Pca, Projection
from energymap.errors import InputError, require_choice, require_count
from energymap.records import Record

_BATCH_PIXELS = {"cpu": 2**19, "cuda": 2**23}
_SAME_MODEL = 0.01  # how far rounding may move the test image's unit vector


@dataclass(eq=False)
class Pretrained(Record):
    """Encodes images as unit vectors of a model's features, which rank as cosine distances do."""

    model: str = "facebook/dinov2-small"  # a name on the Hugging Face hub, or a folder
    size: int = 154  # images are resized to size x size: 11 of DINOv2's patches a side
    precision: str = "float32"  # bfloat16 is faster where the hardware has it, and less exact
    dimensions: int = Pca.dimensions  # principal components of the features that are mapped
    # Puts a folder's content into the stage's cache key.
    digest: str = field(default="", repr=False, metadata=NOT_A_SETTING)

    def __post_init__(self) -> None:
        if not isinstance(self.model, str | Path) or not str(self.model):
            raise InputError(f"encode.model must name a model or a folder, not {self.model!r}")
        require_count("encode.size", self.size)
        require_count("encode.dimensions", self.dimensions)
        require_choice("encode.precision", self.precision, PRECISIONS)
        self.model = str(self.model)
        self.digest = folder_digest(self.model)

    def fit(self, rows: np.ndarray, shape: tuple[int, ...] | None) -> "ImageFeatures":
        """A codec that gives all the features. `fit_encode` also reduces them."""
        if shape is None or len(shape) != 3 or shape[0] not in (1, 3):
            raise InputError(
                "encode=pretrained needs grey or RGB images, and this data set has none. If its "
                "rows are flat images, give their shape, as in 'dataset.image_shape=[32,32,3]'."
            )
        folder = Path(self.model).expanduser()
        model = str(folder.resolve()) if folder.is_dir() else self.model
        signature = _network(model, self.size, folder_digest(model)).signature
        return ImageFeatures(model, self.size, self.precision, tuple(shape), signature)

    def fit_encode(
        self, rows: np.ndarray, shape: tuple[int, ...] | None, context: Context
    ) -> tuple["ImageFeatures", np.ndarray]:
        """The codec and the rows' points, from one pass of the model.

        Among hundreds of features a chord between two images is nearer to the data than any
        image is, so paths would pass no others. Among the principal components they do.
        """
        codec = self.fit(rows, shape)
        features = codec.encode(rows, context)
        reduction = Pca(self.dimensions).fit(features, None)
        return replace(codec, reduction=reduction), reduction.encode(features, context)


@dataclass(eq=False)
class ImageFeatures(Record):
    model: str
    size: int
    precision: str
    row_shape: tuple[int, ...]  # (channels, height, width)
    # The features of a test image, by which another model under the same name is noticed.
    signature: np.ndarray
    reduction: Projection | Identity | Directions = field(default_factory=Identity)

    has_decoder = False

    def encode(self, rows: np.ndarray, context: Context) -> np.ndarray:
        return self.reduction.encode(self._features(rows, context), context)

    def _features(self, rows: np.ndarray, context: Context) -> np.ndarray:
        if len(rows) == 0:
            return np.empty((0, len(self.signature)), np.float32)
        require_pixels("encode=pretrained", rows)
        network = _network(self.model, self.size, folder_digest(self.model))
        if (
            network.signature.shape != self.signature.shape
            or np.linalg.norm(network.signature - self.signature) > _SAME_MODEL
        ):
            raise InputError(
                f"the model {self.model} has changed since this map was fitted, so it would put "
                "images in the wrong places. Restore it, or fit the map again."
            )
        network.module.to(context.device)
        size = max(1, _BATCH_PIXELS.get(context.device.type, _BATCH_PIXELS["cpu"]) // self.size**2)

        def step(batch: torch.Tensor) -> torch.Tensor:
            return network.features(batch.reshape(-1, *self.row_shape))

        return in_batches(step, rows, size, self.precision, context, "image features")

    def decode(self, points: np.ndarray, context: Context) -> np.ndarray:
        raise InputError("encode=pretrained has no decoder: its features give no image back")

    def point_shape(self, row_shape: tuple[int, ...] | None) -> None:
        return None


class _Network:
    """A transformers image model, between pixels in [0, 1] and unit vectors."""

    def __init__(self, model: str, size: int) -> None:
        self.size = size
        self.module, processor, missing = _load(model)
        # A classifier's checkpoint has no pooler, which would then be left random.
        self.pooled = not any("pooler" in name for name in missing)
        if missing := sorted(name for name in missing if "pooler" not in name):
            raise InputError(f"the model {model} lacks {len(missing)} weights, as {missing[0]}")
        normalises = getattr(processor, "do_normalize", False)
        self.mean = torch.tensor(processor.image_mean if normalises else 0.0).reshape(-1, 1, 1)
        self.std = torch.tensor(processor.image_std if normalises else 1.0).reshape(-1, 1, 1)
        accepted = inspect.signature(self.module.forward).parameters
        self.options = {name: True for name in ["interpolate_pos_encoding"] if name in accepted}
        test_image = torch.arange(3 * 8 * 8.0).square().sin().abs().reshape(1, 3, 8, 8)
        try:
            self.signature = self.features(test_image)[0].numpy()
        except (AttributeError, RuntimeError, TypeError, ValueError) as error:
            raise InputError(
                f"the model {model} gives no features for an image of {size} x {size} pixels "
                f"({error}). Most image models take encode.size=224."
            ) from error

    def features(self, images: torch.Tensor) -> torch.Tensor:
        """(n, D) for images (n, 1 or 3, height, width)."""
        images = interpolate(images, (self.size, self.size), mode="bicubic", antialias=True)
        pixels = images.clamp(0, 1).expand(-1, 3, -1, -1)
        pixels = (pixels - self.mean.to(pixels.device)) / self.std.to(pixels.device)
        output = self.module(pixel_values=pixels, **self.options)
        features = output.get("pooler_output") if self.pooled else None
        if features is None:
            hidden = output.last_hidden_state  # tokens, of which the first is the class token
            features = hidden[:, 0] if hidden.ndim == 3 else hidden.mean(dim=(2, 3))
        return normalize(features.flatten(1).float())


@lru_cache(maxsize=1)
def _network(model: str, size: int, digest: str) -> _Network:
    """`digest` only keeps a folder that has changed from being served from memory."""
    return _Network(model, size)


def _load(model: str) -> tuple[Any, Any, list[str]]:
    """The image model, its preprocessor, and the weights that its checkpoint lacks."""
    try:
        from transformers import AutoImageProcessor, AutoModel
        from transformers.utils import logging
    except ImportError as error:
        raise InputError(
            'encode=pretrained needs transformers: pip install "energymap[pretrained]"'
        ) from error
    from safetensors import SafetensorError

    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()  # its report of a classifier's unused head would only alarm
    try:
        processor = AutoImageProcessor.from_pretrained(model, trust_remote_code=False)
        # Building the network draws initial weights, which must not move the caller's seed.
        with torch.random.fork_rng(devices=[]):
            module, report = AutoModel.from_pretrained(
                model, use_safetensors=True, trust_remote_code=False, output_loading_info=True
            )
    except (ImportError, OSError, RuntimeError, SafetensorError, ValueError) as error:
        raise InputError(
            f"cannot load the image model {model}: {error}\nencode.model takes a name on the "
            "Hugging Face hub, or a folder with config.json, preprocessor_config.json and "
            "model.safetensors."
        ) from error
    finally:
        logging.set_verbosity(verbosity)
    tower = getattr(module, "vision_model", module)  # CLIP and its kin also have one for text
    return tower.float().eval().requires_grad_(False), processor, list(report["missing_keys"])
