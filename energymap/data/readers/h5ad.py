"""AnnData files."""

import warnings
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse

from energymap.data.loading import reading
from energymap.data.names import find, listing, unique_names
from energymap.data.preparation import are_counts
from energymap.data.readers.content import Content, FileOptions


def read_h5ad(path: Path, options: FileOptions, seed: int) -> Content:
    import anndata

    with reading(path, "AnnData", KeyError, TypeError), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # on old layouts and repeated names, which do no harm here
        cells = anndata.read_h5ad(path, backed="r")
        with closing(cells.file):
            arrays = _arrays(cells)
            names = list(arrays)
            # Like Scanpy, start from the principal components where there are some.
            name = options.array or ("obsm/X_pca" if "obsm/X_pca" in names else "X")
            name = find("array", f"obsm/{name}" if f"obsm/{name}" in names else name, names)
            stored, genes = arrays[name]
            count, width = stored.shape
            rows = options.pick(count, width, seed, sparse=hasattr(stored, "format"))
            array = stored[:] if len(rows) == count else stored[rows]
    array = csr_array(array) if issparse(array) else array
    table = cells.obs.iloc[rows].rename_axis("cell").reset_index(allow_duplicates=True)
    table.columns, table.index = unique_names(table.columns), rows
    notes = [f"Features: {name}, of shape {count, width}. dataset.array: {listing(names)}."]
    content = Content(count, rows, table, array, key="cell", notes=notes, settled={"array": name})
    content.feature_names = list(map(str, genes))
    content.counts = options.log_counts and not name.startswith("obsm/") and are_counts(array)
    return content


def _arrays(cells: Any) -> dict[str, tuple[Any, Any]]:
    """Each matrix with a row for each cell, and the names of its columns. X stays on disk."""
    arrays = {"X": (cells.X, cells.var_names)} if "X" in cells.file else {}
    if cells.raw is not None:
        arrays["raw/X"] = cells.raw.X, cells.raw.var_names
    for name, array in cells.obsm.items():
        if len(array.shape) == 2:
            arrays[f"obsm/{name}"] = array if issparse(array) else np.asarray(array), []
    return arrays | {
        f"layers/{k}": (layer, cells.var_names) for k, layer in cells.layers.items() if k
    }
