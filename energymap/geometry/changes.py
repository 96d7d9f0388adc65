"""Which features change along a path, and where."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, issparse

from energymap.data.preparation import CountPreparation
from energymap.errors import InputError
from energymap.neighbours.blocks import Rows


def changes_along(path: np.ndarray, names: Sequence[str] = ()) -> pd.DataFrame:
    """One row for each feature of a path (T, F), with the largest `range` first.

    `change` is `end - start`, and `range` the maximum less the minimum, which also shows a
    feature that rises and falls again. `position` is where half of the feature's movement is
    done, and `peak` where it is highest: both run from 0 at the start to 1 at the end.
    """
    places = np.linspace(0, 1, len(path))
    moved = np.abs(np.diff(path, axis=0, prepend=path[:1])).cumsum(axis=0)
    halfway = places[(moved >= moved[-1] / 2).argmax(axis=0)]
    table = {
        "change": path[-1] - path[0],
        "range": np.ptp(path, axis=0),
        "position": np.where(moved[-1] > 0, halfway, np.nan),
        "peak": places[path.argmax(axis=0)],
        "start": path[0],
        "end": path[-1],
    }
    features = pd.Index(names if len(names) else range(path.shape[1]), name="feature")
    return pd.DataFrame(table, features).sort_values("range", ascending=False, kind="stable")


def named_values(data: Any, count: int) -> tuple[Rows, list[str]]:
    """The matrix and the column names of a DataFrame, an AnnData or a matrix of `count` rows."""
    names = []
    if hasattr(data, "var_names"):
        genes = data if getattr(data, "raw", None) is None else data.raw  # as Scanpy's plots do
        data, names = genes.X[:], list(genes.var_names)
        data = CountPreparation().apply(data)
    elif isinstance(data, pd.DataFrame):
        data = data.select_dtypes(["number", "bool"])
        data, names = data.to_numpy(float, na_value=np.nan), list(data.columns)
    table = csr_array(data) if issparse(data) else np.asarray(data)
    if table.ndim != 2 or table.shape[0] != count:
        raise InputError(f"data must have a row for each of the {count} fitted, not {table.shape}")
    return table, names
