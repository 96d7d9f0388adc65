"""AnnData files, read through h5py by their documented layout (anndata 0.8 and later)."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from energymap.data.loading import reading
from energymap.data.names import find, listing, unique_names
from energymap.data.readers.content import Content, FileOptions
from energymap.errors import InputError

_COUNTS_PER_CELL = 10_000
_BLOCK = 1 << 24  # values read at a time


def read_h5ad(path: Path, options: FileOptions, seed: int) -> Content:
    import h5py

    with reading(path, "AnnData", KeyError), h5py.File(path) as file:
        if not isinstance(file["obs"], h5py.Group) or "__categories" in file["obs"]:
            raise InputError(
                f"{path} has an old layout. Save it again with anndata 0.8 or later: "
                f"anndata.read_h5ad({str(path)!r}).write_h5ad('new.h5ad')"
            )
        inner = [f"{group}/{name}" for group in ("obsm", "layers") for name in file.get(group, ())]
        names = [name for name in ("X", "raw/X", *inner) if name in file and _shape(file[name])]
        # Like Scanpy, start from the principal components where there are some.
        name = options.array or ("obsm/X_pca" if "obsm/X_pca" in names else "X")
        name = find("array", f"obsm/{name}" if f"obsm/{name}" in names else name, names)
        count, width = _shape(file[name])
        rows = options.pick(count, width, seed)
        array = _matrix(file[name], rows)
        obs = file["obs"]
        order = [obs.attrs["_index"], *obs.attrs["column-order"]]
        table = pd.DataFrame({key: _column(obs[key])[rows] for key in order}, rows)
        var = (
            None if name.startswith("obsm/") else file.get("raw/var" if name == "raw/X" else "var")
        )
        genes = [] if var is None else list(map(str, _column(var[var.attrs["_index"]])))
    table.columns = unique_names("cell" if key == "_index" else key for key in table)
    notes = [f"Features: {name}, of shape {count, width}. dataset.array: {listing(names)}."]
    if options.log_counts and not name.startswith("obsm/") and _are_counts(array):
        array = array.astype(np.float32, copy=False)
        array *= _COUNTS_PER_CELL / array.sum(axis=1, keepdims=True).clip(min=1)
        np.log1p(array, out=array)
        notes.append(
            f"Scaled raw counts to {_COUNTS_PER_CELL:,} a cell and took log(1 + x) "
            "(dataset.log_counts)."
        )
    content = Content(count, rows, table, array, key=table.columns[0], notes=notes)
    return replace(content, feature_names=genes, settled={"array": name})


def _shape(node: Any) -> tuple[int, ...]:
    """Of a dense or sparse matrix; empty for anything else."""
    shape = getattr(node, "shape", None) or node.attrs.get("shape", ())
    return tuple(map(int, shape)) if len(shape) == 2 else ()


def _matrix(node: Any, rows: np.ndarray) -> np.ndarray:
    """The given rows, dense, with only a block of the rest in memory at a time."""
    from scipy.sparse import csr_array

    count, width = _shape(node)
    kind = node.attrs.get("encoding-type")
    sparse, by_column = kind in ("csr_matrix", "csc_matrix"), kind == "csc_matrix"
    lines, length = (width, count) if by_column else (count, width)
    result = np.empty((len(rows), width), np.float32 if sparse else node.dtype)
    step = max(1, _BLOCK // length)
    for start in range(0, lines, step):
        stop = min(start + step, lines)
        if sparse:
            starts = node["indptr"][start : stop + 1]
            span = slice(starts[0], starts[-1])
            parts = node["data"][span], node["indices"][span], starts - starts[0]
            block = csr_array(parts, shape=(stop - start, length))
            block.check_format()
        else:
            block = node[start:stop]
        if by_column:
            result[:, start:stop] = block[:, rows].toarray().T
        else:
            first, last = np.searchsorted(rows, [start, stop])
            kept = block[rows[first:last] - start]
            result[first:last] = kept.toarray() if sparse else kept
    return result


def _column(node: Any) -> np.ndarray:
    kind = node.attrs.get("encoding-type", "")
    if kind == "categorical":  # code -1, for a missing value, picks the None at the end
        return np.append(_column(node["categories"]).astype(object), [None])[node["codes"][()]]
    if kind.startswith("nullable"):
        return np.where(node["mask"][()], np.array(None), _column(node["values"]))
    return node.asstr()[()] if node.dtype.kind in "OS" else node[()]


def _are_counts(array: np.ndarray) -> bool:
    return all(row.min() >= 0 and (row == row.round()).all() for row in array) and array.max() > 1
