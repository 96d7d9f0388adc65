"""Arrays of pixels as rows in [0, 1], channel by channel and line by line."""

from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np

from energymap.data.loading import dense
from energymap.data.preparation import Preparation
from energymap.errors import InputError


@dataclass(eq=False)
class PixelPreparation(Preparation):
    shape: tuple[int, ...] = ()  # of one image in the file
    column_major: bool = False  # how a flat row lists its pixels
    black: float = 0.0
    white: float = 1.0

    def apply(self, rows: Any) -> np.ndarray:
        array = np.array(dense(super().apply(rows)), np.float32)
        if array.shape[1:] not in (self.shape, (prod(self.shape),)):
            raise InputError(
                f"the model was fitted to images of shape {self.shape}, or {prod(self.shape)} "
                f"columns, and these rows have the shape {array.shape}"
            )
        return image_rows(unflatten(array, self.shape, self.column_major), self.black, self.white)[
            0
        ]

    def undo(self, features: np.ndarray) -> np.ndarray:
        images = features * (self.white - self.black) + self.black
        if _channels_last(self.shape):
            images = np.moveaxis(images.reshape(len(images), -1, *self.shape[:2]), 1, 3)
            if self.shape[2] == 4:  # opaque
                images = np.insert(images, 3, self.white, axis=3)
        images = images.reshape(len(images), *self.shape)
        return images.reshape(len(images), -1, order="F" if self.column_major else "C")


def unflatten(array: np.ndarray, shape: tuple[int, ...], column_major: bool) -> np.ndarray:
    return array.reshape(len(array), *shape, order="F" if column_major else "C")


def pixel_range(array: np.ndarray, given: list[float] | None) -> list[float]:
    """The values of black and white."""
    low, high = float(array.min()), float(array.max())
    if given is not None:
        black, white = given
        if max(black - low, high - white) > white - black:
            raise InputError(
                f"the pixels span [{low:g}, {high:g}], far outside [{black:g}, {white:g}]. "
                "Give the values of black and white, as in 'dataset.pixel_range=[0,255]'."
            )
        return [black, white]
    if low >= 0 and high <= 1:
        return [0.0, 1.0]
    return [0.0, 255.0] if array.dtype == np.uint8 else [min(low, 0.0), max(high, 0.0)]


def image_rows(array: np.ndarray, low: float, high: float) -> tuple[np.ndarray, tuple[int, ...]]:
    """Flat rows in [0, 1], and their (channels, height, width), which is grey or RGB."""
    if array.ndim == 3:
        array = array[:, None]
    elif _channels_last(array.shape[1:]):
        array = np.moveaxis(array, 3, 1)
    elif array.ndim > 4 or array.shape[1] not in (1, 3):
        raise InputError(
            f"an array of shape {array.shape} is neither rows (n, features) nor images "
            "(n, height, width) with 1, 3 or 4 channels. Reshape it, or see dataset=latents."
        )
    images = np.ascontiguousarray(array, np.float32)
    if (low, high) != (0, 1):
        images -= low
        images /= high - low
    images.clip(0, 1, out=images)
    if images.shape[1] == 4:  # over white, as a viewer shows it
        images = 1 - (1 - images[:, :3]) * images[:, 3:]
    return images.reshape(len(images), -1), images.shape[1:]


def _channels_last(shape: tuple[int, ...]) -> bool:
    return len(shape) == 3 and shape[2] in (1, 3, 4)
