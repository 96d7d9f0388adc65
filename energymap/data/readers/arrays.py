"""Users' files of arrays: .npy and .npz, and the choice among several arrays."""

from collections.abc import Callable, Collection
from math import prod
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, load_npz

from energymap.data.loading import dense, reading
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
            matrix = csr_array(load_npz(path))
            rows = options.pick(matrix.shape[0], matrix.shape[1], seed, sparse=True)
            return Content(matrix.shape[0], rows, pd.DataFrame(index=rows), matrix[rows])

        def read(name: str, rows: np.ndarray) -> np.ndarray:
            with archive.open(f"{name}.npy") as stream:
                return read_rows(stream, read_header(stream), rows)

        # A pickled array is passed over, unless it is asked for and so earns its own message.
        wanted = (options.array, options.label, *options.truth)
        pickled = [name for name, h in headers.items() if h.dtype.hasobject and name not in wanted]
        shapes = {name: h.shape for name, h in headers.items() if name not in pickled}
        content = gather(shapes, read, options, seed)
    if pickled:
        content.notes.append(f"Did not open the pickled arrays: {listing(pickled)}.")
    return content


def gather(
    shapes: dict[str, Shape],
    read: Callable[[str, np.ndarray], Any],
    options: FileOptions,
    seed: int,
    sparse: Collection[str] = (),
) -> Content:
    """One array as the rows, and the narrow ones of the same length as columns."""
    name = _choose(shapes, options)
    shape = shapes[name] or (0,)
    rows = options.pick(shape[0], prod(shape[1:]), seed, name in sparse)
    columns = {}
    for other, size in shapes.items():
        width = prod(size[1:])
        if other != name and size[:1] == shape[:1] and 0 < width <= _MAX_COLUMNS:
            values = dense(read(other, rows)).reshape(len(rows), -1)
            if values.dtype.kind not in "biuf":
                values = np.char.strip(values.astype(str)).astype(object)
            for place, column in enumerate(values.T, start=1):
                columns[other if width == 1 else f"{other}{place}"] = column
    note = f"Features: the array {name}, of shape {shape}."
    return Content(shape[0], rows, pd.DataFrame(columns, rows), read(name, rows), notes=[note])


def _choose(shapes: dict[str, Shape], options: FileOptions) -> str:
    if options.array is not None:
        return find("array", options.array, list(shapes))
    truth = {pattern.rstrip("*").casefold() for pattern in options.truth}
    wide = [n for n, shape in shapes.items() if prod(shape[1:]) > 1 and n.casefold() not in truth]
    if len(candidates := wide or list(shapes)) == 1:
        return candidates[0]
    if not candidates:
        raise InputError(f"{options.path} holds no array of numbers (a pickle is never opened)")
    found = listing([f"{name} {shapes[name]}" for name in candidates])
    raise InputError(f"{options.path} holds several arrays: {found}. Set dataset.array=NAME.")
