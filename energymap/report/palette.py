"""The colours of classes and of measurements, shared by every figure and page."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from energymap.data.names import natural

MISSING = "#aaaaaa"
# Evenly spaced stops of matplotlib's viridis, and of a scale for errors that starts pale.
SHADES = ("#440154", "#46327e", "#365c8d", "#277f8e", "#1fa187", "#4ac16d", "#a0da39", "#f1d91d")
ERRORS = ("#d5dbe5", "#f6c667", "#ec7a3c", "#c22a3a", "#5c0a33")
MOST_CLASSES = 200  # a column with more distinct values names rows, unless it is the label

_CLASSES = (
    *("#4269d0", "#efa118", "#e5484d", "#3ca951", "#a463f2"),
    *("#2cb5c0", "#ff8ab7", "#9c6b4e", "#a3b82c", "#1b3a6b"),
)
_FEW_NUMBERS = 12  # so few whole numbers are classes, even outside the label


class Classes(NamedTuple):
    codes: np.ndarray  # (n,) into `names`; -1 for a missing or empty cell
    names: list[str]


def is_classes(column: np.ndarray, is_label: bool = False) -> bool:
    """Whether a column gets a colour for each value: it holds text, or a few whole numbers."""
    if column.dtype.kind not in "fiu":
        return True
    known = pd.unique(column[np.isfinite(column)])
    most = min(MOST_CLASSES if is_label else _FEW_NUMBERS, max(len(column) // 3, 2))
    return 0 < len(known) <= most and bool((known % 1 == 0).all())


def classes(column: np.ndarray) -> Classes:
    """In natural order (2 before 10), so that a class has one colour however it was stored."""
    codes, values = pd.factorize(column)
    floats = column.dtype.kind == "f"
    names = [str(value).removesuffix(".0") if floats else str(value) for value in values]
    order = [i for i, name in enumerate(names) if name]
    if column.dtype.kind in "fiu":
        order.sort(key=values.__getitem__)
    elif len(order) <= MOST_CLASSES:
        order.sort(key=lambda i: natural(names[i]))
    rank = np.full(len(names) + 1, -1)
    rank[order] = np.arange(len(order))
    return Classes(rank[codes], [names[i] for i in order])


def class_colours(count: int) -> list[str]:
    """As "#rrggbb". Past the first ten, hues a golden angle apart stay distinct for longest."""
    code = np.arange(len(_CLASSES), count)[:, None]
    more = 105 + 25 * (code % 3) + 90 * np.cos(2.4 * code + 2.1 * np.arange(3))
    return [*_CLASSES[:count], *("#" + bytes(rgb).hex() for rgb in more.astype(np.uint8))]


def shaded_range(column: np.ndarray) -> tuple[float, float]:
    """The ends of a colour scale. They leave out the outer 1%, or one outlier would take it all."""
    if not len(known := column[np.isfinite(column)].astype(float)):
        return 0.0, 0.0
    low, high = np.quantile(known, [0.01, 0.99])
    return (float(low), float(high)) if low < high else (float(known.min()), float(known.max()))
