"""A thumbnail of every row, on sheets of 256, at the best resolution that there is room for."""

import io
from collections.abc import Callable
from math import sqrt

import numpy as np
from PIL import Image
from scipy.sparse import issparse

from energymap.data.dataset import Dataset
from energymap.report.page.packing import Json, address, size

_ACROSS = 16
_LONGEST_SIDE = 64


def pictures(dataset: Dataset, rows: np.ndarray, room: int) -> Json:
    """The sheets take at most `room` bytes, or else one pixel a row."""
    channels, height, width = shape = dataset.shape or ()

    def images(part: np.ndarray) -> np.ndarray:
        block = dataset.features[part]
        return (block.toarray() if issparse(block) else block).reshape(-1, *shape)

    tiles = _ACROSS**2
    trial = images(rows[:: len(rows) // tiles + 1])
    shown = _to_unit_range(trial)

    def sheet(block: np.ndarray, scale: float, form: str) -> str:
        sides = max(int(scale * width), 1), max(int(scale * height), 1)
        return _sheet(shown(block), sides, form)

    def excess(scale: float, form: str) -> float:
        return len(sheet(trial, scale, form)) * len(rows) / len(trial) / max(room, 1)

    scale = min(1, _LONGEST_SIDE / max(height, width))
    smallest = 1 / max(height, width)
    form = "png" if channels != 3 and excess(scale, "png") < 0.9 else "jpeg"
    while scale > smallest and (over := excess(scale, form)) > 0.95:
        scale *= 0.95 / sqrt(over)
    while True:  # the trial sheet is only an estimate
        parts = np.split(rows, range(tiles, len(rows), tiles))
        sheets = [sheet(images(part), scale, form) for part in parts]
        if size(sheets) <= room or scale <= smallest:
            break
        scale *= 0.9
    return {
        "sheets": sheets,
        "across": _ACROSS,
        "width": max(int(scale * width), 1),
        "height": max(int(scale * height), 1),
        "reduced": scale < 1,
        "latent": channels not in (1, 3),
    }


def _to_unit_range(trial: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """A function from rows like these to grey or RGB images in [0, 1]."""
    if trial.shape[1] not in (1, 3):  # latents: decoding would take minutes, and needs the VAE
        median = np.median(trial, axis=0)
        most = np.linalg.norm(trial - median, axis=1).max() or 1
        return lambda block: np.linalg.norm(block - median, axis=1, keepdims=True) / most
    low, high = min(float(trial.min()), 0), max(float(trial.max()), 1)
    return lambda block: (block - low) / (high - low)


def _sheet(images: np.ndarray, sides: tuple[int, int], form: str) -> str:
    pixels = (255 * images.clip(0, 1) + 0.5).astype(np.uint8)
    pixels = np.pad(pixels, [(0, -len(pixels) % _ACROSS), (0, 0), (0, 0), (0, 0)])
    down, (channels, height, width) = len(pixels) // _ACROSS, pixels.shape[1:]
    grid = pixels.reshape(down, _ACROSS, channels, height, width).transpose(0, 3, 1, 4, 2)
    flat = grid.reshape(down * height, _ACROSS * width, channels)
    picture = Image.fromarray(flat[..., 0] if channels == 1 else flat)
    # A box filter never reaches across the edge of a tile.
    picture = picture.resize((_ACROSS * sides[0], down * sides[1]), Image.Resampling.BOX)
    picture.save(file := io.BytesIO(), form, quality=85, subsampling=0, compress_level=3)
    return address(file.getvalue(), f"image/{form}")
