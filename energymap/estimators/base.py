"""What the estimators share: how they take rows, seeds and optional settings."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
import torch
from scipy.sparse import csr_array, issparse
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_array, validate_data

from energymap.context import Context
from energymap.data.dataset import Dataset
from energymap.data.loading import dense, first_not_finite
from energymap.data.units import ruling_column
from energymap.errors import InputError

_FLOATS = {"dtype": [np.float64, np.float32], "ensure_all_finite": False, "accept_sparse": "csr"}


class Estimator(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Takes arrays, DataFrames, tensors and sparse matrices."""

    device: str
    verbose: bool
    random_state: int | np.random.RandomState | None
    _fitted_data: Dataset  # the rows that `fit` saw, which `save` does not store
    _fitted_index: pd.Index

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    @property
    def _context(self) -> Context:
        try:
            torch.zeros(1, device=self.device)
        except (AssertionError, RuntimeError) as error:
            raise InputError(
                f'torch has no device {self.device!r} here: try "cpu" or "cuda"'
            ) from error
        return Context(self.device, self.verbose)

    def _seed(self) -> int:
        seed = self.random_state
        if seed is None or isinstance(seed, np.random.RandomState):
            return (seed or np.random.RandomState()).randint(2**31)
        return seed

    def _rows(self, X: Any, reset: bool = False) -> Any:
        """Finite rows, dense or CSR. A run's model prepares them as the run did its file's."""
        if not reset and self._preparation is not None:
            return finite(check_array(self._preparation.apply(plain(X)), **_FLOATS))
        rows = finite(validate_data(self, plain(X), reset=reset, **_FLOATS))
        if reset:
            names = list(getattr(self, "feature_names_in_", []))
            self._fitted_data = Dataset(rows, feature_names=names)
            self._fitted_index = row_index(X, rows)
            if not issparse(rows) and (found := ruling_column(rows, names)):
                advice = "If their units differ, scale them first, as StandardScaler does."
                warnings.warn(f"{found} {advice}", stacklevel=3)
        return rows

    def _as_given(self, rows: np.ndarray) -> np.ndarray:
        """The inverse of `_rows`, for decoded rows (..., features)."""
        if self._preparation is None:
            return rows
        flat = self._preparation.undo(rows.reshape(-1, rows.shape[-1]))
        return flat.reshape(*rows.shape[:-1], -1)

    @property
    def _preparation(self) -> Any:
        fitted = getattr(self, "map_", None) or getattr(self, "autoencoder_", None)
        return fitted and fitted.preparation

    def _coordinates(self, Z: Any) -> np.ndarray:
        Z = check_array(dense(plain(Z)), dtype=np.float64)
        if Z.shape[1] != self._n_features_out:
            raise InputError(f"the map has {self._n_features_out} columns, and Z has {Z.shape[1]}")
        return Z


def given(**settings: Any) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if value is not None}


def plain(X: Any) -> Any:
    if isinstance(X, torch.Tensor):
        return (X.float() if X.dtype == torch.bfloat16 else X).detach().cpu().numpy()
    return X


def row_index(X: Any, rows: Any) -> pd.Index:
    return X.index if isinstance(X, pd.DataFrame) else pd.RangeIndex(rows.shape[0])


def finite(rows: Any) -> Any:
    if issparse(rows):
        rows = csr_array(rows, copy=not rows.has_canonical_format)
        rows.sum_duplicates()
    if found := first_not_finite(rows):
        value = "NaN" if np.isnan(rows[found]) else "infinite"
        raise InputError(
            f"the cell at row {found[0]}, column {found[1]} (counted from 0) is {value}"
        )
    return rows
