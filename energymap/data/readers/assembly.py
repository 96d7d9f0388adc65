"""From what a reader found in a user's file to features, labels and known coordinates."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path, PurePosixPath

import numpy as np
import pandas as pd

from energymap.data import cells
from energymap.data.loading import dense, sample_notes
from energymap.data.names import find, find_all, listing, unique_names
from energymap.data.preparation import Columns, Preparation, TablePreparation
from energymap.data.readers import roles
from energymap.data.readers.arrays import read_npy, read_npz
from energymap.data.readers.content import Content, FileDataset, FileOptions
from energymap.data.readers.features import from_array, from_columns, read_inputs
from energymap.data.readers.h5ad import read_h5ad
from energymap.data.readers.images import read_folder
from energymap.data.readers.mat import read_mat
from energymap.data.readers.tables import read_parquet, read_text, read_workbook
from energymap.data.splits import training_rows
from energymap.errors import InputError

Reader = Callable[[Path, FileOptions, int], Content]
_PACKED = (".gz", ".bz2", ".xz", ".zip")
TABLES: dict[str, Reader] = {
    **dict.fromkeys((".csv", ".tsv", ".txt", ".dat", ".data", *_PACKED), read_text),
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), read_workbook),
    ".parquet": read_parquet,
}
READERS = TABLES | {".npy": read_npy, ".npz": read_npz, ".mat": read_mat, ".h5ad": read_h5ad}


def assemble(options: FileOptions, seed: int, fitted: Preparation | None = None) -> FileDataset:
    """`fitted` is a saved model's preparation, which the rows then get in place of their own."""
    content = _read("path", options, seed)
    notes = content.notes + sample_notes(content.rows, content.count)
    annotations = _annotations(content, options, seed)
    names = [*content.table, *annotations]
    label = None if options.label is None else find("label", options.label, names)
    truth = find_all("truth", options.truth, names)
    dropped = _dropped(options, fitted, names, [label, *truth])
    carried = find_all("carry", options.carry, names)

    used: list[str] = []
    if content.array is None:
        taken = {label, *truth, *dropped, *carried}
        free = [name for name in content.table if name not in taken]
        used, label = _choose(content.table, free, label, options, fitted, notes)
    elif options.features is not None:
        raise InputError("dataset.features chooses a table's columns; here, use dataset.array")
    unseen = {*used, *dropped}
    side = content.as_typed([name for name in content.table if name not in unseen])
    side = side.join(annotations[[name for name in annotations if name not in unseen]])
    columns = {name: _carry(column) for name, column in side.items()}
    columns |= _known_coordinates(content.table.join(annotations)[truth]) if truth else {}
    if label is None:
        label = roles.guess_label(side, [n for n in side if n not in (*truth, *carried)], [])
    if label is not None:
        notes += [f"Label: {label} (choose another with dataset.label)."] * (options.label is None)
        notes += _unlabelled_rows(side[label], columns)

    rows = content.rows
    if used:
        inputs, kept, marks = read_inputs(content, used, options, fitted, notes)
        rows, columns = rows[kept], {name: column[kept] for name, column in columns.items()}
        if any(marks):
            columns[unique_names([*columns, "filled"])[-1]] = marks
    if used and options.image_shape is None:
        prepared = from_columns(inputs, options, training_rows(columns), fitted)
    else:
        if used:
            content = replace(
                content, array=np.column_stack([*inputs.values()]), feature_names=used
            )
        prepared = from_array(content, options, training_rows(columns), fitted)
    root = None if options.root is None else _root(options.root, columns, rows)
    if len(rows) < content.count:
        columns[unique_names([*columns, "input_row"])[-1]] = rows
    # A later file may have columns to drop that this one lacks.
    private = list(dict.fromkeys([*dropped, *options.drop, *(fitted.dropped if fitted else [])]))
    return FileDataset(
        prepared.features,
        columns,
        label,
        truth,
        prepared.shape,
        notes=notes + prepared.notes,
        feature_names=prepared.names,
        preparation=replace(prepared.preparation, dropped=private),
        inputs=prepared.inputs,
        root=root,
        settled=content.settled,
    )


def _read(setting: str, options: FileOptions, seed: int) -> Content:
    if not options.path:
        raise InputError("dataset=file needs dataset.path=FILE, or a folder of images")
    path = Path(options.path).expanduser()
    if path.is_dir():
        return read_folder(path, options, seed)
    if not path.exists():
        raise InputError(f"dataset.{setting}: {path} does not exist")
    suffix, inner = path.suffix.lower(), Path(path.stem).suffix.lower()
    if suffix not in READERS:
        raise InputError(
            f"dataset.{setting}: cannot read {path.name}. Give a folder of images, or one of: "
            f"{', '.join(READERS)}."
        )
    if suffix in _PACKED and READERS.get(inner, read_text) is not read_text:
        raise InputError(f"dataset.{setting}: unpack {path.name}, as only text is read packed")
    return READERS[suffix](path, options, seed)


def _annotations(content: Content, options: FileOptions, seed: int) -> pd.DataFrame:
    """The second table's columns for the rows that were read: by name where rows have one."""
    if options.annotations is None:
        return pd.DataFrame(index=content.table.index)
    side = replace(
        options, path=options.annotations, subset=None, array=None, sheet=None, skip_lines=0
    )
    found = _read("annotations", side, seed)
    extra = found.as_typed(list(found.table))
    if found.array is not None:
        flat = pd.DataFrame(dense(found.array).reshape(found.count, -1))
        extra = flat.rename(columns=lambda i: f"column{i + 1}")
    if content.key is not None:
        rows = _match(content.table[content.key], extra, side.path)
    elif len(extra) == content.count:
        rows = content.rows
    else:
        raise InputError(f"{side.path} has {len(extra):,} rows, and the data has {content.count:,}")
    names = unique_names([*content.table, *extra])[content.table.shape[1] :]
    return extra.iloc[rows].set_axis(content.table.index).set_axis(names, axis=1)


def _match(keys: pd.Series, extra: pd.DataFrame, path: str | None) -> np.ndarray:
    for wanted in (keys, keys.map(lambda key: PurePosixPath(key).name)):
        for _, column in extra.items():
            if column.is_unique and wanted.is_unique:
                rows = pd.Index(cells.as_text(column)).get_indexer(wanted)
                if rows.min() >= 0:
                    return rows
    raise InputError(
        f"{path} needs a column that names each row once, as the column {keys.name} does"
    )


def _dropped(
    options: FileOptions, fitted: Preparation | None, names: list[str], needed: list[str | None]
) -> list[str]:
    """Also what a saved model's run dropped, and the copy that annotations may bring."""
    dropped = find_all("drop", options.drop, names)
    if clash := [name for name in dropped if name in needed]:
        raise InputError(f"{clash[0]} is in dataset.drop, and in dataset.label or truth too")
    asked_for = {*needed, *find_all("carry", options.carry, names)}
    if fitted is not None:
        asked_for |= set(fitted.names)
        dropped += [name for name in names if fitted.drops(name) and name not in asked_for]
    return [name for name in names if name in dropped or name.removesuffix(" (2)") in dropped]


def _choose(
    table: pd.DataFrame,
    free: list[str],
    label: str | None,
    options: FileOptions,
    fitted: Preparation | None,
    notes: list[str],
) -> tuple[list[str], str | None]:
    """The feature columns, and the label if it had to be taken from among them."""
    if options.features is not None:
        chosen = find_all("features", options.features, list(table))
        named = find_all("features", [n for n in options.features if "*" not in n], chosen)
        taken = set(table) - set(free)
        if clash := [name for name in named if name in taken]:
            raise InputError(
                f"{clash[0]} is in dataset.features, and in label, truth, drop or carry too"
            )
        used = [name for name in chosen if name not in taken]
    elif fitted is not None and fitted.names:
        used = fitted.find_in(free)
    else:
        aside = roles.set_aside(table, free, labelled=label is not None)
        if label is None:
            label = roles.guess_label(table, list(aside), [n for n in free if n not in aside])
            aside |= {label: "label"} if label else {}
        if fitted is not None or options.image_shape is not None:  # these take only numbers
            aside = {n: "text" for n in free if not roles.holds_numbers(table[n])} | aside
        used = [name for name in free if name not in aside]
        if reasons := [f"{name} ({aside[name]})" for name in free if name in aside]:
            notes.append(f"Not features: {listing(reasons)}. dataset.features overrides.")
        notes += [
            f"{name} is a feature. If it is a label, set dataset.label={name}."
            for name in used[:1] + used[1:][-1:]
            if label is None and roles.looks_like_classes(table[name])
        ]
    if not used:
        raise InputError(
            f"{options.path} has no feature column of numbers or categories among: "
            f"{listing(list(table))}. Name them with dataset.features, or check dataset.separator "
            "and dataset.decimal."
        )
    if isinstance(fitted, TablePreparation) and len(used) != len(fitted.names):
        raise InputError(f"the model was fitted to {len(fitted.names)} columns, not {len(used)}")
    notes.append(f"Features ({len(used):,}): {listing(used)}.")
    return used, label


def _known_coordinates(table: pd.DataFrame) -> Columns:
    way_out = "take {} out of dataset.truth"
    known = {name: cells.as_numbers(column, way_out) for name, column in table.items()}
    cells.require_complete(cells.gaps(known, table.index), "dataset.truth can have no gaps")
    return known


def _unlabelled_rows(label: pd.Series, columns: Columns) -> list[str]:
    if not (gaps := label.isna() | (label.astype(object) == "")).any():
        return []
    if roles.is_categorical(label):  # 3 and not 3.0, while a measurement keeps its NaN
        columns[str(label.name)] = cells.as_text(label)
    return [f"{gaps.sum():,} row(s) have no {label.name}, first row {gaps.idxmax()}."]


def _root(wanted: str, columns: Columns, rows: np.ndarray) -> int:
    """The place of the row with that identifier or, if rows have none, that number in the file."""
    found = {n: cells.as_text(pd.Series(c)) for n, c in columns.items() if c.dtype.kind != "f"}
    identifiers = {name: text for name, text in found.items() if len(set(text)) == len(text)}
    for text in identifiers.values() or [rows.astype(str)]:
        if len(places := np.flatnonzero(text == wanted)):
            return int(places[0])
    where = f"in {listing(list(identifiers))}" if identifiers else "as its number, from 0"
    raise InputError(
        f"dataset.root: no row that is mapped has {wanted} {where}. dataset.subset or "
        "dataset.missing may have left it out. Quote a name like a number: \"dataset.root='007'\"."
    )


def _carry(column: pd.Series) -> np.ndarray:
    if roles.is_whole(column) and column.notna().all():
        return column.to_numpy(np.int64)
    if column.dtype.kind == "f":
        return column.to_numpy(np.float64, na_value=np.nan)
    return cells.as_text(column)
