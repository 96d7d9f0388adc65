"""The rows' columns for the page: exactly as given, and as many as there is room for."""

from collections.abc import Iterable, Iterator

import numpy as np
from scipy.sparse import issparse

from energymap.data.dataset import Dataset
from energymap.report import palette
from energymap.report.page.packing import Json, pack, pack_exactly, pack_text, size

MOST_COLUMNS = 2_000
_MOST_CELLS = 10_000_000  # the browser holds them all unpacked


def column(name: str, values: np.ndarray, role: str, is_label: bool = False) -> Json:
    """`role` is "side" for a column that is carried along, "feature" or "result"."""
    numeric = values.dtype.kind in "fiu"
    too_long = values.dtype.kind in "iu" and np.abs(values.astype(float)).max() > 2**53
    coded = too_long or not numeric or (role == "side" and palette.is_classes(values, is_label))
    return {"name": name, "role": role} | (
        _classes(values, is_label) if coded else _numbers(values, role == "side" and not is_label)
    )


def _classes(values: np.ndarray, is_label: bool) -> Json:
    codes, names = palette.classes(values)
    identifies = not is_label and len(names) > min(palette.MOST_CLASSES, len(values) - 1)
    return {
        "values": pack(codes, "i4"),
        "classes": pack_text(names),
        "identifies": identifies,
        "colours": None if identifies else pack_text(palette.class_colours(len(names))),
    }


def _numbers(values: np.ndarray, may_identify: bool) -> Json:
    known = values[np.isfinite(values)]
    distinct = may_identify and len(np.unique(known)) == len(values)
    return {
        "values": pack_exactly(values),
        "identifies": bool(distinct and (known % 1 == 0).all()),
        "range": palette.shaded_range(known),
    }


def side_columns(dataset: Dataset, rows: np.ndarray) -> Iterator[Json]:
    """The label and the known coordinates first."""
    first = [name for name in (dataset.label, *dataset.truth) if name in dataset.columns]
    for name in dict.fromkeys([*first, *dataset.columns]):
        yield column(str(name), dataset.columns[name][rows], "side", name == dataset.label)


def feature_count(dataset: Dataset) -> int:
    """An image is shown as a picture, not as columns."""
    return 0 if dataset.shape else len(dataset.inputs) or dataset.features.shape[1]


def feature_columns(dataset: Dataset, rows: np.ndarray) -> Iterator[Json]:
    """As the user gave them, and in that order. Of too many unscaled ones, those that vary most."""
    if dataset.inputs:
        prepared = dataset.preparation  # a unit is what counted as 1 when the map was made
        units = dict(zip(prepared.numeric, prepared.spread, strict=True)) if prepared else {}
        for name, values in dataset.inputs.items():
            yield column(name, values[rows], "feature") | {"unit": float(units.get(name, 1))}
        return
    features, most = dataset.features, _most_columns(rows)
    chosen = np.arange(feature_count(dataset))
    if len(chosen) > most:
        some = features[rows[:: len(rows) // 5_000 + 1]].astype(float)
        if issparse(some):
            variance = np.ravel(some.power(2).mean(axis=0)) - np.ravel(some.mean(axis=0)) ** 2
        else:
            variance = some.var(axis=0)
        chosen = np.argsort(-variance, kind="stable")[:most]
    block = features[np.ix_(rows, chosen)]
    for index, values in zip(
        chosen, (block.toarray() if issparse(block) else block).T, strict=True
    ):
        name = dataset.feature_names[index] if dataset.feature_names else f"feature {index}"
        yield column(name, values, "feature")


def fitting(columns: Iterable[Json], rows: np.ndarray, room: int) -> list[Json]:
    """The columns that fit into `room` bytes. One that is too large is passed over."""
    kept: list[Json] = []
    for packed in columns:
        if (needed := size(packed)) <= room:
            kept.append(packed)
            room -= needed
        if room < len(rows) or len(kept) == _most_columns(rows):
            break
    return kept


def _most_columns(rows: np.ndarray) -> int:
    return min(MOST_COLUMNS, _MOST_CELLS // len(rows))
