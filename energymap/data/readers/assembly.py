"""From what a reader found in a user's file to features, labels and known coordinates."""

from collections.abc import Callable
from dataclasses import replace
from math import isqrt, prod
from pathlib import Path, PurePosixPath

import numpy as np
import pandas as pd

from energymap.data.loading import sample_notes
from energymap.data.names import find, find_all, listing, unique_names
from energymap.data.readers import roles
from energymap.data.readers.arrays import read_mat, read_npy, read_npz
from energymap.data.readers.content import Content, FileDataset, FileOptions
from energymap.data.readers.h5ad import read_h5ad
from energymap.data.readers.images import image_rows, pixel_range, read_folder
from energymap.data.readers.tables import read_parquet, read_text
from energymap.errors import InputError

READERS: dict[str, Callable[[Path, FileOptions, int], Content]] = {
    **dict.fromkeys((".csv", ".tsv", ".txt", ".dat", ".data"), read_text),
    ".parquet": read_parquet,
    ".npy": read_npy,
    ".npz": read_npz,
    ".mat": read_mat,
    ".h5ad": read_h5ad,
}


def assemble(options: FileOptions, seed: int) -> FileDataset:
    content = _read("path", options, seed)
    own = list(content.table)
    table = content.table if options.annotations is None else _annotated(content, options, seed)
    names, notes = list(table), content.notes + sample_notes(content.rows, content.count)
    label = None if options.label is None else find("label", options.label, names)
    truth = find_all("truth", options.truth, names)
    dropped = find_all("drop", options.drop, names)

    used: list[str] = []
    if (array := content.array) is None:
        free = [name for name in own if name not in {label, *truth, *dropped}]
        used = _feature_columns(content.table, free, options, notes)
        array = roles.numbers(table[used], "leave the column out with 'dataset.drop=[{}]'")
        notes += _dominant(array, used)
    elif options.features is not None:
        raise InputError("dataset.features chooses a table's columns; here, use dataset.array")
    features, shape = _features(array, content, options, notes)

    carried = table.drop(columns=used)
    columns = {name: _carry(column) for name, column in carried.items()}
    known = roles.numbers(table[truth], "take {} out of dataset.truth")
    columns |= dict(zip(truth, known.T.copy(), strict=True))
    if label is None:
        unnamed = [name for name in carried if name not in {*truth, *dropped}]
        if label := roles.guess_label(carried, unnamed):
            notes.append(f"Label: {label} (choose another with dataset.label).")
    if label is not None and (gaps := table[label].isna() | table[label].eq("")).any():
        if roles.is_categorical(table[label]):  # 3 and not 3.0, while a measurement keeps its NaN
            columns[label] = _text(table[label])
        notes.append(f"{gaps.sum():,} row(s) have no {label}, first row {gaps.idxmax()}.")
    if len(content.rows) < content.count:
        columns[unique_names([*columns, "input_row"])[-1]] = content.rows
    dataset = FileDataset(features, columns, label, truth, shape, notes=notes)
    return replace(dataset, feature_names=used or content.feature_names, settled=content.settled)


def _read(setting: str, options: FileOptions, seed: int) -> Content:
    if not options.path:
        raise InputError("dataset=file needs dataset.path=FILE, or a folder of images")
    path = Path(options.path).expanduser()
    if path.is_dir():
        return read_folder(path, options, seed)
    if not path.exists():
        raise InputError(f"dataset.{setting}: {path} does not exist")
    if path.suffix.lower() not in READERS:
        raise InputError(
            f"dataset.{setting}: cannot read {path.name}. Give a folder of images, or one of: "
            f"{', '.join(READERS)}. A spreadsheet must be saved as CSV."
        )
    return READERS[path.suffix.lower()](path, options, seed)


def _annotated(content: Content, options: FileOptions, seed: int) -> pd.DataFrame:
    """The rows' own columns and those of the second table: by name where rows have one."""
    side = replace(options, path=options.annotations, subset=None, array=None, skip_lines=0)
    found = _read("annotations", side, seed)
    extra = found.table
    if found.array is not None:
        flat = pd.DataFrame(found.array.reshape(found.count, -1))
        extra = flat.rename(columns=lambda i: f"column{i + 1}")
    if content.key is not None:
        rows = _match(content.table[content.key], extra, side.path)
    elif len(extra) == content.count:
        rows = content.rows
    else:
        raise InputError(f"{side.path} has {len(extra):,} rows, and the data has {content.count:,}")
    table = pd.concat([content.table, extra.iloc[rows].set_axis(content.table.index)], axis=1)
    return table.set_axis(unique_names(table), axis=1)


def _match(keys: pd.Series, extra: pd.DataFrame, path: str | None) -> np.ndarray:
    for wanted in (keys, keys.map(lambda key: PurePosixPath(key).name)):
        for _, column in extra.items():
            if column.is_unique and wanted.is_unique:
                rows = pd.Index(_text(column)).get_indexer(wanted)
                if rows.min() >= 0:
                    return rows
    raise InputError(f"{path} needs a column that names each row once, such as {keys.iloc[0]}")


def _feature_columns(
    table: pd.DataFrame, free: list[str], options: FileOptions, notes: list[str]
) -> list[str]:
    if options.features is None:
        aside = roles.set_aside(table, free, labelled=options.label is not None)
        used = [name for name in free if name not in aside]
        if reasons := [f"{name} ({aside[name]})" for name in free if name in aside]:
            notes.append(f"Not features: {listing(reasons)}. dataset.features overrides.")
        if options.label is None and "label" not in aside.values():
            notes += [
                f"{name} is a feature. If it is a label, set dataset.label={name}."
                for name in used[:1] + used[1:][-1:]
                if name.removeprefix("column").isdigit() and roles.is_categorical(table[name])
            ]
    else:
        chosen = find_all("features", options.features, list(table))
        named = find_all("features", [n for n in options.features if "*" not in n], chosen)
        if clash := [name for name in named if name not in free]:
            raise InputError(f"{clash[0]} is in dataset.features, and in label, truth or drop too")
        used = [name for name in chosen if name in free]
    if not used:
        raise InputError(
            f"{options.path} has no feature column of numbers among: {listing(list(table))}. "
            "Name them with dataset.features, or check dataset.separator and dataset.decimal."
        )
    notes.append(f"Features ({len(used):,}): {listing(used)}.")
    return used


def _dominant(array: np.ndarray, names: list[str]) -> list[str]:
    """A column in a smaller unit than the others drowns them."""
    variances = array.var(axis=0)
    if len(names) < 3 or variances.max() <= 0.95 * variances.sum():
        return []
    return [
        f"{names[variances.argmax()]} holds over 95% of the variance, so the other features will "
        "hardly count. If their units differ, standardise the columns first."
    ]


def _features(
    array: np.ndarray, content: Content, options: FileOptions, notes: list[str]
) -> tuple[np.ndarray, tuple[int, ...] | None]:
    if array.dtype.kind not in "biuf":
        raise InputError(f"{options.path} holds {array.dtype} values, not real numbers")
    if array.dtype.kind == "f" and (bad := ~np.isfinite(array)).any():
        row, *place = np.unravel_index(bad.argmax(), bad.shape)
        raise InputError(
            f"row {content.rows[row]}, column {', '.join(map(str, place or [0]))} (counted from 0) "
            f"holds {array[row, *place]}. Put a finite number there, or delete the row."
        )
    width = prod(array.shape[1:])
    if (shape := options.image_shape) is not None:
        if len(shape) not in (2, 3) or prod(shape) != width:
            raise InputError(
                f"dataset.image_shape must be [height,width] or [height,width,channels] with "
                f"{width:,} values in all, not {list(shape)}"
            )
        array = array.reshape(len(array), *shape, order="F" if content.column_major else "C")
    if array.ndim > 2:
        black, white = content.settled["pixel_range"] = pixel_range(array, options.pixel_range)
        return image_rows(array, black, white, notes)
    if width >= 64 and (side := isqrt(width)) ** 2 == width:
        notes.append(f"If the rows are images, 'dataset.image_shape=[{side},{side}]' shows them.")
    # Single precision would blur points that lie far from the origin.
    exact = np.result_type(array.dtype, np.float32)
    return np.ascontiguousarray(array.reshape(len(array), -1), exact), None


def _carry(column: pd.Series) -> np.ndarray:
    if roles.is_whole(column) and column.notna().all():
        return column.to_numpy(np.int64)
    if column.dtype.kind == "f":
        return column.to_numpy(np.float64, na_value=np.nan)
    return _text(column)


def _text(column: pd.Series) -> np.ndarray:
    def spell(cell: object) -> str:
        return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)

    return np.array(["" if pd.isna(cell) is True else spell(cell) for cell in column], object)
