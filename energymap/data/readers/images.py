"""Users' images: a folder of pictures, and stacks of pixels as rows in [0, 1]."""

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image, ImageOps
from tqdm.auto import tqdm

from energymap.data.loading import reading, require_fits
from energymap.data.names import listing, natural
from energymap.data.readers.content import Content, FileOptions
from energymap.data.splits import part_named
from energymap.errors import InputError

SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".pgm", ".ppm")
_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "PPM")


def read_folder(folder: Path, options: FileOptions, seed: int) -> Content:
    visible = list(_files(folder, Path(), ()))
    files = sorted((file for file in visible if file.suffix.lower() in SUFFIXES), key=_order)
    if not files:
        raise InputError(f"{folder} holds no images ({', '.join(SUFFIXES)})")
    side = options.image_size
    count = min(len(files), options.subset or len(files))
    require_fits(
        count, 3 * side**2, "Take fewer with dataset.subset=N, or lower dataset.image_size"
    )
    rows = options.pick(len(files), 3 * side**2, seed)
    chosen = [files[row] for row in rows]
    progress = tqdm(chosen, "images", disable=None, delay=2, leave=False)
    pictures = [_open(folder / file, side) for file in progress]

    sizes = {picture.size for picture in pictures}
    width, height = sizes.pop() if len(sizes) == 1 else (side, side)
    if shape := options.image_shape:
        height, width, *channels = (*shape, 1, 1)
    array = np.empty((len(rows), height, width, 3), np.float32)
    for place, picture in enumerate(pictures):
        pixels = np.asarray(picture.resize((width, height), Image.Resampling.BILINEAR))
        array[place] = pixels / 255 if picture.mode == "RGB" else pixels.clip(0, 1)[..., None]
    grey = bool((array == array[..., :1]).all())
    if shape:
        if channels[0] == 1 and not grey:
            raise InputError(f"{folder} has colours, and dataset.image_shape={shape} is grey")
        grey = channels[0] == 1

    table = pd.DataFrame({"file": [file.as_posix() for file in chosen]}, rows)
    folders = [file.parts[:-1] for file in files]
    if all(folder and part_named(folder[0]) for folder in folders):
        table["split"] = [file.parts[0] for file in chosen]
        folders = [folder[1:] for folder in folders]
    if any(folders):
        table["label"] = ["/".join(folders[row]) for row in rows]
    notes = [f"Features: {width} x {height} {'grey' if grey else 'RGB'} pixels."]
    if strays := sorted(file.as_posix() for file in set(visible) - set(files)):
        notes.append(f"Skipped {len(strays):,} other file(s): {listing(strays, 6)}.")
    array = array[..., 0] if grey else array
    settled = {"image_shape": list(array.shape[1:])}
    return Content(len(files), rows, table, array, "file", notes=notes, settled=settled)


def _files(top: Path, inner: Path, above: tuple[Path, ...]) -> Iterator[Path]:
    """Paths from `top`, also through links. Hidden files and a run's own figures are not data."""
    real = (top / inner).resolve()
    is_a_run = all((real / name).is_file() for name in ("run.json", "embedding.csv"))
    if real in above or (above and is_a_run):
        return
    for entry in list(os.scandir(real)):
        if entry.name.startswith("."):
            continue
        if entry.is_dir():
            yield from _files(top, inner / entry.name, (*above, real))
        else:
            yield inner / entry.name


def _order(file: Path) -> tuple[list[int | str], str]:
    return natural(file.as_posix()), file.as_posix()


def _open(file: Path, side: int) -> Image.Image:
    """Upright and at most `side` pixels a side: RGB, or floats where bytes would lose depth."""
    with (
        reading(file, "an image", Image.DecompressionBombError, SyntaxError),
        Image.open(file, formats=_FORMATS) as stored,
    ):
        stored.draft(None, (2 * side, 2 * side))  # a JPEG decodes much faster at a small scale
        picture = ImageOps.exif_transpose(stored)
        if picture.mode[0] in "IF":
            pixels = np.asarray(picture, np.float32) / (1 if picture.mode == "F" else 65535)
            if not 0 <= pixels.min() <= pixels.max() <= 1:
                raise ValueError("pixels must be 8 or 16-bit, or floats in [0, 1]")
            picture = Image.fromarray(pixels)
        elif picture.has_transparency_data:
            white = Image.new("RGBA", picture.size, "white")
            picture = Image.alpha_composite(white, picture.convert("RGBA")).convert("RGB")
        else:
            picture = picture.convert("RGB")
        picture.thumbnail((side, side), Image.Resampling.BILINEAR)
        return picture
