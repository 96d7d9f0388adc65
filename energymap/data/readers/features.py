"""From a file's feature columns or array to the features that are mapped."""

from dataclasses import dataclass, field
from math import isqrt, prod
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from energymap.data import cells
from energymap.data.loading import dense, first_not_finite
from energymap.data.names import listing, unique_names
from energymap.data.pixels import PixelPreparation, image_rows, pixel_range, unflatten
from energymap.data.preparation import (
    COUNTS_PER_CELL,
    Columns,
    CountPreparation,
    Preparation,
    TablePreparation,
    log_counts,
)
from energymap.data.readers import roles
from energymap.data.readers.content import Content, FileOptions
from energymap.data.units import ruling_column
from energymap.errors import InputError


@dataclass
class Prepared:
    features: Any
    preparation: Preparation
    names: list[str]  # of the features' columns
    notes: list[str]
    shape: tuple[int, ...] | None = None
    inputs: Columns = field(default_factory=dict)


def read_inputs(
    content: Content,
    used: list[str],
    options: FileOptions,
    fitted: Preparation | None,
    notes: list[str],
) -> tuple[Columns, np.ndarray, np.ndarray]:
    """The feature columns, which rows they kept, and the names of each row's empty cells."""
    table = content.table[used]
    if isinstance(fitted, TablePreparation):
        text = list(fitted.renamed(used).categories)
    elif fitted is None and options.image_shape is None:
        text = [name for name in used if roles.holds_text(table[name])]
    else:
        text = []
    if parsed := [name for name in text if any(isinstance(c, float) for c in table[name].unique())]:
        table = table.assign(**content.as_typed(parsed))
    columns = cells.feature_columns(table, text, "leave the column out with 'dataset.carry=[{}]'")

    gaps = cells.gaps(columns, table.index)
    can_fill = isinstance(fitted, TablePreparation | None) and options.image_shape is None
    if options.missing == "stop" or (options.missing == "fill" and not can_fill):
        choices = "fill or drop" if can_fill else "drop"
        cells.require_complete(gaps, f"Put a value there, or set dataset.missing to {choices}")
    # A row with no feature at all would be a made-up point.
    lost = gaps.any(axis=1) if options.missing == "drop" else gaps.all(axis=1)
    if lost.all():
        raise InputError("every row has an empty cell: fill them, or take fewer columns")
    if lost.any():
        why = "an empty cell (dataset.missing)" if options.missing == "drop" else "no feature"
        numbers = listing(list(map(str, gaps.index[lost])), 8)
        notes.append(f"Left out {lost.sum():,} row(s) with {why}: {numbers}.")
    gaps, kept = gaps[~lost], ~lost.to_numpy()
    marks, empty = np.full(len(gaps), "", object), gaps.to_numpy()
    for row in np.flatnonzero(empty.any(axis=1)):
        marks[row] = listing(list(gaps.columns[empty[row]]))
    if counts := [f"{name} ({count:,})" for name, count in gaps.sum().items() if count]:
        notes.append(
            f"Filled empty cells in {empty.any(axis=1).sum():,} row(s), numbers with their median "
            f"(dataset.missing): {listing(counts)}. The column `filled` marks them."
        )
    return {name: column[kept] for name, column in columns.items()}, kept, marks


def from_columns(
    columns: Columns, options: FileOptions, train: np.ndarray, fitted: Preparation | None
) -> Prepared:
    """`train` are the rows to fit to, unless there are none or the preparation is `fitted`."""
    if isinstance(fitted, TablePreparation):
        preparation = fitted.renamed(list(columns))
        notes = _unknown_categories(preparation, columns)
        notes += ["Scaled the columns as the saved model's were."] * bool(preparation.scaled.any())
    else:
        scale = options.scale if fitted is None else "none"
        seen = {name: column[train] for name, column in columns.items()} if len(train) else columns
        preparation = TablePreparation(scale=scale, missing=options.missing).refit(seen)
        notes = _describe(preparation)
    features = preparation.encode(columns)
    if fitted is not None and not isinstance(fitted, TablePreparation):  # such as raw counts
        return Prepared(fitted.apply(features), fitted, list(columns), [])
    if fitted is None and options.scale == "none":
        notes += _ruling(features, preparation.feature_names, "auto")
    changed = bool(preparation.categories or preparation.scaled.any())
    changed = changed or any(c.dtype == bool or np.isnan(c).any() for c in columns.values())
    if not changed:
        notes += _may_be_images(features.shape[1])
    names = preparation.feature_names
    return Prepared(features, preparation, names, notes, inputs=columns if changed else {})


def from_array(
    content: Content, options: FileOptions, train: np.ndarray, fitted: Preparation | None
) -> Prepared:
    array, names = content.array, content.feature_names
    _require_finite(array, content.rows, options)
    if options.image_shape is not None or array.ndim > 2:
        return _images(content, options)
    preparation, notes = Preparation(names), []
    if content.counts:
        array, preparation = log_counts(array), CountPreparation(names)
        notes.append(
            f"Scaled raw counts to {COUNTS_PER_CELL:,} a cell and took log(1 + x) "
            "(dataset.log_counts)."
        )
    array = array[:, None] if array.ndim == 1 else array
    if isinstance(fitted, TablePreparation):
        if names:
            array = pd.DataFrame(dense(array), columns=names)
        return Prepared(fitted.apply(array), fitted, fitted.feature_names, notes)
    declined = isinstance(fitted, CountPreparation) and not options.log_counts
    if fitted is not None and not content.counts and not declined:
        array, preparation = fitted.apply(array), fitted
    if options.scale == "standard" and fitted is None:
        if issparse(array) or content.counts:
            raise InputError("dataset.scale=standard takes neither sparse rows nor raw counts")
        names = names or [f"column{i + 1}" for i in range(array.shape[1])]
        columns = dict(zip(unique_names(names), array.T.astype(np.float64), strict=True))
        return from_columns(columns, options, train, None)
    # Single precision would blur points that lie far from the origin.
    exact = np.result_type(array.dtype, np.float32)
    if issparse(array):
        features = array.astype(exact, copy=False)
        features.sum_duplicates()
    else:
        features = np.ascontiguousarray(array, exact)
        notes += _ruling(features, names, "standard") + _may_be_images(array.shape[1])
    return Prepared(features, preparation, names, notes)


def _images(content: Content, options: FileOptions) -> Prepared:
    array = dense(content.array)
    if options.scale == "standard":
        raise InputError("dataset.scale=standard is not for images, whose pixels share a unit")
    if (shape := options.image_shape) is not None:
        if len(shape) not in (2, 3) or prod(shape) != prod(array.shape[1:]):
            raise InputError(
                f"dataset.image_shape must be [height,width] or [height,width,channels] with "
                f"{prod(array.shape[1:]):,} values in all, not {list(shape)}"
            )
        array = unflatten(array, tuple(shape), content.column_major)
    black, white = content.settled["pixel_range"] = pixel_range(array, options.pixel_range)
    names = content.feature_names
    preparation: Preparation = Preparation()  # a folder's pictures have no array to be like
    if "image_shape" not in content.settled:
        preparation = PixelPreparation(
            names, [], array.shape[1:], content.column_major, black, white
        )
    note = f"Scaled pixels from [{black:g}, {white:g}] to [0, 1] (dataset.pixel_range)."
    features, image_shape = image_rows(array, black, white)
    return Prepared(features, preparation, names, [note] * ((black, white) != (0, 1)), image_shape)


def _require_finite(array: Any, rows: np.ndarray, options: FileOptions) -> None:
    if array.dtype.kind not in "biuf":
        raise InputError(f"{options.path} holds {array.dtype} values, not real numbers")
    if array.dtype.kind == "f" and (found := first_not_finite(array)):
        row, *place = found
        raise InputError(
            f"row {rows[row]}, column {', '.join(map(str, place or [0]))} (counted from 0) "
            f"holds {array[found]}. Put a finite number there, or delete the row."
        )


def _describe(preparation: TablePreparation) -> list[str]:
    notes = []
    groups: dict[float, list[str]] = {}
    for place in np.flatnonzero(preparation.scaled):
        groups.setdefault(preparation.spread[place], []).append(preparation.numeric[place])
    if alone := [names[0] for names in groups.values() if len(names) == 1]:
        notes.append(f"Standardised (dataset.scale): {listing(alone)}.")
    notes += [
        f"Scaled together, keeping their proportions (dataset.scale): {listing(names)}."
        for names in groups.values()
        if len(names) > 1
    ]
    if not groups and preparation.scale == "auto" and preparation.numeric:
        notes.append("Not scaled, as the columns are on one scale already (dataset.scale).")
    if kinds := [f"{name} ({len(found)})" for name, found in preparation.categories.items()]:
        notes.append(f"One feature for each category: {listing(kinds)}.")
    return notes


def _unknown_categories(preparation: TablePreparation, columns: Columns) -> list[str]:
    notes = []
    for name in preparation.categories:
        column = columns[name]
        if unknown := set(column[preparation.codes(name, column) < 0]) - {""}:
            notes.append(
                f"New to the model, and treated as missing: {name} {listing(sorted(unknown))}."
            )
    return notes


def _ruling(features: np.ndarray, names: list[str], scale: str) -> list[str]:
    found = ruling_column(features, names)
    return [f"{found} If their units differ, add dataset.scale={scale}."] if found else []


def _may_be_images(width: int) -> list[str]:
    if width >= 64 and (side := isqrt(width)) ** 2 == width:
        return [f"If the rows are images, 'dataset.image_shape=[{side},{side}]' shows them."]
    return []
