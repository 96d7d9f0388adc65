"""EnergyMap for AnnData objects, by Scanpy's conventions."""

from numbers import Integral
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse

from energymap.data.preparation import CountPreparation, are_counts, log_counts
from energymap.errors import InputError
from energymap.estimators.energy_map import EnergyMap


def annotate(
    adata: Any,
    root: str | int | None = None,
    *,
    use_rep: str | None = None,
    key_added: str = "energymap",
    copy: bool = False,
    **settings: Any,
) -> Any:
    """Maps the cells of an AnnData, and writes the results into it.

    It sets `obsm["X_energymap"]`, `obs["energymap_outlier"]` and `uns["energymap"]`. With a root
    it sets `obs["energymap_pseudotime"]`: the distance from the root along the data, from 0 to 1.

    Parameters
    ----------
    adata : the cells. Raw counts are scaled to 10,000 a cell and logged, in a copy.
    root : a cell's name or position. By default `adata.uns["iroot"]`, if that is set.
    use_rep : a key of `obsm`, or "X". By default "X_pca" if it exists, and otherwise "X".
    key_added : replaces "energymap" in the keys above.
    copy : whether to annotate and return a copy, and leave `adata` as it is.
    **settings : parameters of `EnergyMap`.

    Returns
    -------
    The fitted `EnergyMap`, whose `changes_along` ranks the genes; with `copy`, the new AnnData.

    Examples
    --------
    >>> model = energymap.annotate(adata, root="AAAGCCTGGCTAAC-1")  # doctest: +SKIP
    >>> sc.pl.embedding(adata, "energymap", color="energymap_pseudotime")  # doctest: +SKIP
    """
    if not hasattr(adata, "obsm"):
        raise InputError(f"annotate takes an AnnData, not {type(adata).__name__}")
    use_rep = use_rep or ("X_pca" if "X_pca" in adata.obsm else "X")
    rows = _representation(adata, use_rep)
    root = adata.uns.get("iroot") if root is None else root
    position = None if root is None else _position(adata, root)

    counts = use_rep == "X" and are_counts(rows)
    model = EnergyMap(**settings).fit(log_counts(rows) if counts else rows)
    if counts:
        model.map_.preparation = CountPreparation()
    columns = {"outlier": model.map_.fitted_outlier_scores}
    if position is not None:
        distances = model.distances_from(rows[[position]])[0]
        columns["pseudotime"] = distances / distances.max()

    # Only now, so that a mistake above leaves the object as it was.
    adata = adata.copy() if copy else adata
    adata.obsm[f"X_{key_added}"] = model.embedding_
    if position is None and f"{key_added}_pseudotime" in adata.obs:
        del adata.obs[f"{key_added}_pseudotime"]  # it belongs to an earlier map
    for name, values in columns.items():
        adata.obs[f"{key_added}_{name}"] = values
    params = {"use_rep": use_rep, "log_counts": bool(counts)} | {
        name: value for name, value in settings.items() if isinstance(value, str | int | float)
    }
    if position is not None:
        params["root"] = str(adata.obs_names[position])
    adata.uns[key_added] = {"params": params}
    model.adata_ = adata
    return adata if copy else model


def _representation(adata: Any, use_rep: str) -> Any:
    if use_rep != "X" and use_rep not in adata.obsm:
        choices = ", ".join(["X", *adata.obsm])
        raise InputError(f"use_rep must be one of {choices}, not {use_rep!r}")
    rows = adata.X if use_rep == "X" else adata.obsm[use_rep]
    if rows is None:
        raise InputError("adata.X is empty: name a key of obsm as use_rep")
    rows = rows[:]  # reads a backed matrix
    return csr_array(rows) if issparse(rows) else np.asarray(rows)


def _position(adata: Any, root: Any) -> int:
    if isinstance(root, Integral):
        if not 0 <= int(root) < adata.n_obs:
            raise InputError(f"root is {root}, and the cells are numbered 0 to {adata.n_obs - 1}")
        return int(root)
    if not isinstance(root, str):
        raise InputError(f"root must be one cell's name or position, not {type(root).__name__}")
    found = np.flatnonzero(adata.obs_names == root)
    if len(found) != 1:
        raise InputError(f"root must name one cell, and {len(found)} are called {root!r}")
    return int(found[0])
