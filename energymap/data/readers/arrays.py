"""Users' files of arrays: .npy, .npz and .mat."""

from collections.abc import Callable
from math import prod
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
import pandas as pd

from energymap.data.loading import reading, require_fits
from energymap.data.names import find, listing
from energymap.data.readers.content import Content, FileOptions
from energymap.data.readers.npy import read_header, read_rows
from energymap.errors import InputError

Shape = tuple[int, ...]
_MAX_COLUMNS = 16  # of another array that is carried along


def read_npy(path: Path, options: FileOptions, seed: int) -> Content:
    with reading(path, "a NumPy array"), path.open("rb") as stream:
        header = read_header(stream)
        rows = options.pick(prod(header.shape[:1]) * bool(header.shape), header.width, seed)
        array = read_rows(stream, header, rows)
    if array.dtype.names and array.ndim == 1:  # a table with named fields
        return Content(header.shape[0], rows, pd.DataFrame(array, rows))
    return Content(header.shape[0], rows, pd.DataFrame(index=rows), array)


def read_npz(path: Path, options: FileOptions, seed: int) -> Content:
    with reading(path, "NumPy arrays"), ZipFile(path) as archive:
        headers = {}
        for member in archive.namelist():
            with archive.open(member) as stream:
                headers[member.removesuffix(".npy")] = read_header(stream)
        if {"indptr", "indices", "shape"} <= headers.keys():  # written by scipy.sparse.save_npz
            from scipy.sparse import load_npz

            matrix = load_npz(path).tocsr()
            rows = options.pick(matrix.shape[0], matrix.shape[1], seed)
            return Content(matrix.shape[0], rows, pd.DataFrame(index=rows), matrix[rows].toarray())

        def read(name: str, rows: np.ndarray) -> np.ndarray:
            with archive.open(f"{name}.npy") as stream:
                return read_rows(stream, read_header(stream), rows)

        # A pickled array is passed over, unless it is asked for and so earns its own message.
        wanted = (options.array, options.label, *options.truth)
        pickled = [name for name, h in headers.items() if h.dtype.hasobject and name not in wanted]
        shapes = {name: h.shape for name, h in headers.items() if name not in pickled}
        content = gather(shapes, read, options.array, options, seed)
    if pickled:
        content.notes.append(f"Did not open the pickled arrays: {listing(pickled)}.")
    return content


def read_mat(path: Path, options: FileOptions, seed: int) -> Content:
    import h5py
    from scipy.io.matlab import MatReadError, loadmat, whosmat

    def variable(name: str) -> Any:
        if not h5py.is_hdf5(path):
            return loadmat(path, variable_names=[name], squeeze_me=True)[name]
        with h5py.File(path) as file:  # version 7.3, which stores the axes in reverse
            return file[name][()].T

    def read(name: str, rows: np.ndarray) -> np.ndarray:
        shape = shapes[name]
        require_fits(shape[0], prod(shape[1:]), "MATLAB arrays are read whole, so save fewer")
        value = variable(name)
        if hasattr(value, "tocsr"):
            return value.tocsr()[rows].toarray().reshape(len(rows), *shape[1:])
        if _stacked(stored[name]):
            value = np.moveaxis(value, -1, 0)
        return np.reshape(value, shape)[rows]

    with reading(path, "a MATLAB file", MatReadError, IndexError):
        if h5py.is_hdf5(path):
            with h5py.File(path) as file:
                arrays = [(k, v) for k, v in file.items() if isinstance(v, h5py.Dataset)]
                stored = {k: v.shape[::-1] for k, v in arrays if v.dtype.kind in "biuf"}
        else:
            stored = {name: shape for name, shape, kind in whosmat(path) if kind != "struct"}
        shapes = {name: _rows_first(shape) for name, shape in stored.items()}
        content = gather(shapes, read, options.array, options, seed)
    content.column_major = True
    return content


def _stacked(shape: Shape) -> bool:
    """Square images as MATLAB's users stack them: (height, width, ..., n)."""
    return len(shape) > 2 and shape[0] == shape[1] != shape[2]


def _rows_first(shape: Shape) -> Shape:
    if _stacked(shape):
        return (shape[-1], *shape[:-1])
    return (prod(shape),) if len(shape) == 2 and 1 in shape else shape


def gather(
    shapes: dict[str, Shape],
    read: Callable[[str, np.ndarray], np.ndarray],
    chosen: str | None,
    options: FileOptions,
    seed: int,
) -> Content:
    """One array as the rows, and the narrow ones of the same length as columns."""
    name = _choose(shapes, chosen, options)
    shape = shapes[name] or (0,)
    rows = options.pick(shape[0], prod(shape[1:]), seed)
    columns = {}
    for other, size in shapes.items():
        width = prod(size[1:])
        if other != name and size[:1] == shape[:1] and 0 < width <= _MAX_COLUMNS:
            values = read(other, rows).reshape(len(rows), -1)
            if values.dtype.kind not in "biuf":
                values = np.char.strip(values.astype(str)).astype(object)
            for place, column in enumerate(values.T, start=1):
                columns[other if width == 1 else f"{other}{place}"] = column
    note = f"Features: the array {name}, of shape {shape}."
    return Content(shape[0], rows, pd.DataFrame(columns, rows), read(name, rows), notes=[note])


def _choose(shapes: dict[str, Shape], chosen: str | None, options: FileOptions) -> str:
    if chosen is not None:
        return find("array", chosen, list(shapes))
    truth = {pattern.rstrip("*").casefold() for pattern in options.truth}
    wide = [n for n, shape in shapes.items() if prod(shape[1:]) > 1 and n.casefold() not in truth]
    if len(candidates := wide or list(shapes)) == 1:
        return candidates[0]
    if not candidates:
        raise InputError(f"{options.path} holds no array of numbers (a pickle is never opened)")
    found = listing([f"{name} {shapes[name]}" for name in candidates])
    raise InputError(f"{options.path} holds several arrays: {found}. Set dataset.array=NAME.")
