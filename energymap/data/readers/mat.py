"""MATLAB files: up to version 7 through SciPy, and version 7.3, which is HDF5, through h5py."""

from math import prod
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csc_array, csr_array, issparse

from energymap.data.loading import reading, require_fits
from energymap.data.names import listing
from energymap.data.readers.arrays import Shape, gather
from energymap.data.readers.content import Content, FileOptions

_READABLE = {
    *("double", "single", "logical", "char", "cell", "sparse"),
    *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)),
}


def read_mat(path: Path, options: FileOptions, seed: int) -> Content:
    import h5py
    from scipy.io.matlab import MatReadError, loadmat, whosmat

    def variable(name: str) -> Any:
        if not h5py.is_hdf5(path):
            return loadmat(path, variable_names=[name], squeeze_me=True)[name]
        with h5py.File(path) as file:
            return _value(file[name])

    def read(name: str, rows: np.ndarray) -> Any:
        shape = shapes[name]
        if name not in sparse:
            require_fits(shape[0], prod(shape[1:]), "MATLAB arrays are read whole, so save fewer")
        value = variable(name)
        if issparse(value):
            return csr_array(value.reshape(shape[0], -1))[rows]
        if _stacked(stored[name]):
            value = np.moveaxis(value, -1, 0)
        return np.reshape(value, shape)[rows]

    with reading(path, "a MATLAB file", MatReadError, IndexError, KeyError):
        if h5py.is_hdf5(path):
            with h5py.File(path) as file:
                found = [(k, *_describe(node)) for k, node in file.items() if k[0] != "#"]
        else:
            found = [entry for entry in whosmat(path) if not entry[0].startswith("__")]
        stored = {name: shape for name, shape, kind in found if kind in _READABLE}
        sparse = [name for name, _, kind in found if kind == "sparse"]
        shapes = {name: _rows_first(shape) for name, shape in stored.items()}
        content = gather(shapes, read, options, seed, sparse)
    if others := [f"{name} ({kind})" for name, _, kind in found if name not in stored]:
        content.notes.append(f"Did not read: {listing(others)}. Save such variables as arrays.")
    content.column_major = True
    return content


def _describe(node: Any) -> tuple[Shape, str]:
    """The shape and class of a variable of version 7.3, as `whosmat` would give them."""
    kind = np.bytes_(node.attrs.get("MATLAB_class", "double")).decode()
    if "MATLAB_sparse" in node.attrs:
        return (int(node.attrs["MATLAB_sparse"]), len(node["jc"]) - 1), "sparse"
    if not hasattr(node, "shape"):
        return (), "struct"
    if "MATLAB_empty" in node.attrs:
        return (0,), kind
    shape = node.shape[::-1]  # HDF5 lists the axes in reverse
    return shape[:-1] if kind == "char" else shape, kind


def _value(node: Any) -> Any:
    shape, kind = _describe(node)
    if kind == "sparse":
        parts = node.get("data", []), node.get("ir", np.empty(0, int)), node["jc"]
        return csc_array(tuple(map(np.asarray, parts)), shape=shape)
    if shape == (0,) or kind not in _READABLE:
        return np.array([""])
    stored = node[()].T
    if kind == "char":
        return np.array([line.astype("<u2").tobytes().decode("utf-16-le") for line in stored])
    if kind == "cell":  # of one word or number each
        cells = [_value(node.file[reference]) for reference in stored.flat]
        return np.array([cell.item() if cell.size == 1 else "" for cell in cells], object)
    return stored


def _stacked(shape: Shape) -> bool:
    """Square images as MATLAB's users stack them: (height, width, ..., n)."""
    return len(shape) > 2 and shape[0] == shape[1] != shape[2]


def _rows_first(shape: Shape) -> Shape:
    if _stacked(shape):
        return (shape[-1], *shape[:-1])
    return (prod(shape),) if len(shape) == 2 and 1 in shape else shape
