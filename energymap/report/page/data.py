"""Arrays, columns and pictures in the compact form that the page's script reads."""

import base64
import io
from math import ceil, sqrt
from typing import Any

import numpy as np
import pandas as pd
from jinja2.utils import htmlsafe_json_dumps
from PIL import Image

from energymap.data.dataset import Dataset
from energymap.evaluation.scores import is_categorical

Json = dict[str, Any]

_COLUMN_BYTES = 7_000_000  # with the sheet and the coordinates, this keeps a page under 25 MB
_SHEET_PIXELS = 6_000_000
_LONGEST_SIDE = 64
_LONGEST_TEXT = 80
_MOST_CLASSES = 200  # more values than this are identifiers, which only the tooltip shows
_FEW_NUMBERS = 12  # so few whole numbers are classes, even outside the label


def pack(array: np.ndarray, dtype: str = "f4") -> Json:
    """A flat typed array. Unlike JSON numbers, it is small and holds NaN."""
    raw = np.ascontiguousarray(array, f"<{dtype}").tobytes()
    return {"dtype": dtype, "base64": base64.b64encode(raw).decode()}


def measurement(name: str, values: np.ndarray, about: str = "") -> Json:
    """A column of numbers. Its colours span all but the outer percents, lest one row take them."""
    values = np.where(np.isfinite(values), values, np.nan).astype(float)
    known = values[~np.isnan(values)]
    low, high = np.quantile(known, [0.01, 0.99]) if len(known) else (0, 0)
    if len(known) and low == high:
        low, high = known.min(), known.max()
    single = max(abs(low), abs(high)) < min(1e3 * (high - low), 2**24)
    packed = pack(values, "f4" if single and np.abs(known).max() < 2**24 else "f8")
    return {"name": name, "about": about, "values": packed, "range": [float(low), float(high)]}


def columns(dataset: Dataset, rows: np.ndarray, about: dict[str, str]) -> tuple[list[Json], int]:
    """The columns that fit on the page, the most telling first, and how many did not."""
    first = [name for name in (dataset.label, *dataset.truth, *about) if name in dataset.columns]
    kept, room = [], _COLUMN_BYTES
    for name in dict.fromkeys([*first, *dataset.columns]):
        if room < 5 * len(rows):
            break
        column = _column(name, dataset.columns[name][rows], name == dataset.label)
        if (size := len(htmlsafe_json_dumps(column))) <= room:
            kept.append(column | {"about": about.get(name, "")})
            room -= size
    return kept, len(dataset.columns) - len(kept)


def _column(name: str, values: np.ndarray, is_label: bool) -> Json:
    if values.dtype.kind in "fiu":
        most = _MOST_CLASSES if is_label else _FEW_NUMBERS
        inexact = values.dtype.kind != "f" and np.abs(values.astype(float)).max() > 2**53
        if not (inexact or (is_categorical(values) and len(np.unique(values)) <= most)):
            return measurement(name, values)
    cells = values if values.dtype.kind in "fiu" else pd.Series(values).astype("string[python]")
    codes, classes = pd.factorize(cells, sort=True)  # a missing cell gets -1
    names = [f"{c:.15g}" if values.dtype.kind == "f" else _shortened(str(c)) for c in classes]
    return {
        "name": name,
        "values": pack(codes, "i2" if len(names) < 2**15 else "i4"),
        "classes": names,
        "identifies": not is_label and len(names) > min(_MOST_CLASSES, len(values) - 1),
    }


def _shortened(text: str) -> str:
    """Both ends stay, because paths differ at the end."""
    half = _LONGEST_TEXT // 2
    return text if len(text) <= _LONGEST_TEXT else f"{text[:half]}…{text[-half:]}"


def sheet(images: np.ndarray) -> Json:
    """Images (n, 1 or 3, height, width) in [0, 1] as one picture, row by row."""
    count, channels, height, width = images.shape
    scale = min(1, _LONGEST_SIDE / max(height, width), sqrt(_SHEET_PIXELS / images[:, 0].size))
    height, width = max(int(scale * height), 1), max(int(scale * width), 1)
    across = ceil(sqrt(count))
    picture = Image.new("L" if channels == 1 else "RGB", (across * width, across * height))
    for place, image in enumerate(images):
        pixels = (255 * image.clip(0, 1)).round().astype(np.uint8)
        tile = Image.fromarray(pixels[0] if channels == 1 else pixels.transpose(1, 2, 0))
        picture.paste(
            tile.resize((width, height)), (place % across * width, place // across * height)
        )
    # Either form takes about a byte a pixel at worst.
    form, file = "png" if channels == 1 else "jpeg", io.BytesIO()
    picture.save(file, form, quality=88, compress_level=3)
    address = f"data:image/{form};base64,{base64.b64encode(file.getvalue()).decode()}"
    return {"address": address, "across": across, "width": width, "height": height}
