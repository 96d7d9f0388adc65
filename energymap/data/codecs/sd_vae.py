"""Images as latents of the Stable Diffusion VAE. Codecs store its name, not its weights."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from math import prod
from typing import Any

import numpy as np
import torch
from torch.nn.functional import interpolate

from energymap.context import Context
from energymap.data.codecs.networks import (
    NOT_A_SETTING,
    PRECISIONS,
    folder_digest,
    in_batches,
    require_pixels,
)
from energymap.errors import InputError, require_choice, require_count
from energymap.records import Record

CHANNELS = 4  # of a latent
SHRINK = 8  # pixels along the side of one latent cell
SCALE = 0.18215  # brings latents to about unit variance
_BATCH_PIXELS = {"cpu": 2**16, "cuda": 2**21}


@dataclass(eq=False)
class SDVAE(Record):
    """Encodes images. Rows with four channels are latents already, and pass unchanged."""

    model: str = "stabilityai/sd-vae-ft-ema"  # a name on the Hugging Face hub, or a folder
    size: int = 64  # images are resized to size x size
    precision: str = "float32"  # bfloat16 is faster where the hardware has it, and less exact
    # Puts a folder's content into the stage's cache key.
    digest: str = field(default="", repr=False, metadata=NOT_A_SETTING)

    def __post_init__(self) -> None:
        require_count("encode.size", self.size, SHRINK)
        if self.size % SHRINK:
            raise InputError(f"encode.size must be a multiple of {SHRINK}, not {self.size}")
        require_choice("encode.precision", self.precision, PRECISIONS)
        self.digest = folder_digest(self.model)

    def fit(self, rows: np.ndarray, shape: tuple[int, ...] | None) -> "LatentCodec":
        if shape is None or len(shape) != 3 or shape[0] not in (1, 3, CHANNELS):
            raise InputError(
                "encode=sd_vae needs grey or RGB images, and this data set has none. "
                "Use encode=pca or encode=identity."
            )
        channels, height, width = shape
        if channels == CHANNELS:
            return LatentCodec(self, (3, SHRINK * height, SHRINK * width), tuple(shape))
        require_pixels("encode=sd_vae", rows)
        side = self.size // SHRINK
        return ImageCodec(self, tuple(shape), (CHANNELS, side, side))


@dataclass(eq=False)
class LatentCodec(Record):
    """For rows that are latents: encoding changes nothing, and decoding gives RGB images."""

    vae: SDVAE
    image_shape: tuple[int, ...]  # (channels, height, width) of a row that `decode` returns
    latent_shape: tuple[int, ...]

    def point_shape(self, row_shape: tuple[int, ...] | None) -> tuple[int, ...]:
        return self.latent_shape

    def encode(self, rows: np.ndarray, context: Context) -> np.ndarray:
        return np.asarray(rows, np.float32)

    def decode(self, points: np.ndarray, context: Context) -> np.ndarray:
        return self._apply(self._images, points, self.latent_shape, self.image_shape, context)

    def _images(self, network: Any, latents: torch.Tensor) -> torch.Tensor:
        images = (network.decode(latents / SCALE).sample.float() + 1) / 2
        if self.image_shape[0] == 1:
            images = images.mean(dim=1, keepdim=True)
        return _resize(images, self.image_shape[1:]).clamp(0, 1)

    def _apply(
        self,
        step: Callable[[Any, torch.Tensor], torch.Tensor],
        rows: np.ndarray,
        shape: tuple[int, ...],
        result_shape: tuple[int, ...],
        context: Context,
    ) -> np.ndarray:
        if len(rows) == 0:
            return np.empty((0, prod(result_shape)), np.float32)
        device = context.device
        pixels = prod(self.latent_shape[1:]) * SHRINK**2
        size = max(1, _BATCH_PIXELS.get(device.type, _BATCH_PIXELS["cpu"]) // pixels)
        network = _network(self.vae.model, device, folder_digest(self.vae.model))

        def work(batch: torch.Tensor) -> torch.Tensor:
            return step(network, batch.reshape(-1, *shape))

        label = f"VAE {step.__name__.strip('_')}"
        return in_batches(work, rows, size, self.vae.precision, context, label)


@dataclass(eq=False)
class ImageCodec(LatentCodec):
    """For rows that are images in [0, 1]: a point is the posterior's mean, times SCALE."""

    def encode(self, rows: np.ndarray, context: Context) -> np.ndarray:
        return self._apply(self._latents, rows, self.image_shape, self.latent_shape, context)

    def _latents(self, network: Any, images: torch.Tensor) -> torch.Tensor:
        images = _resize(images, (self.vae.size, self.vae.size)).expand(-1, 3, -1, -1)
        return network.encode(2 * images - 1).latent_dist.mean.float() * SCALE


def _resize(images: torch.Tensor, size: tuple[int, ...]) -> torch.Tensor:
    return interpolate(images, tuple(size), mode="bilinear", antialias=True)


@lru_cache(maxsize=1)
def _network(model: str, device: torch.device, digest: str) -> Any:
    """`digest` only keeps a folder that has changed from being served from memory."""
    try:
        from diffusers import AutoencoderKL
    except ImportError as error:
        raise InputError("the VAE needs diffusers: pip install diffusers") from error
    try:
        # Building the network draws initial weights, which must not move the caller's seed.
        with torch.random.fork_rng(devices=[]), warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="huggingface_hub")  # about diffusers' calls
            network = AutoencoderKL.from_pretrained(
                model, use_safetensors=True, low_cpu_mem_usage=False
            )
    except (OSError, ValueError) as error:
        raise InputError(
            f"cannot load the VAE {model}: {error}\nencode.model may name a folder with a copy."
        ) from error
    return network.requires_grad_(False).to(device, memory_format=torch.channels_last)
