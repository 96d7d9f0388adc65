"""What the estimators share: how they take rows, seeds and optional settings."""

from typing import Any

import numpy as np
import torch
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_array, validate_data

from energymap.context import Context
from energymap.data.loading import require_fits
from energymap.errors import InputError

_FLOATS = {"dtype": [np.float64, np.float32], "ensure_all_finite": False}


class Estimator(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Takes arrays, DataFrames, tensors and sparse matrices."""

    device: str
    verbose: bool
    random_state: int | np.random.RandomState | None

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

    def _rows(self, X: Any, reset: bool = False) -> np.ndarray:
        """Finite rows. A model from a run's folder prepares them as the run did its file's."""
        if not reset and self._preparation is not None:
            return finite(check_array(self._preparation.apply(plain(X)), **_FLOATS))
        return finite(validate_data(self, plain(X), reset=reset, **_FLOATS))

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
        Z = check_array(plain(Z), dtype=np.float64)
        if Z.shape[1] != self._n_features_out:
            raise InputError(f"the map has {self._n_features_out} columns, and Z has {Z.shape[1]}")
        return Z


def given(**settings: Any) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if value is not None}


def plain(X: Any) -> Any:
    if isinstance(X, torch.Tensor):
        return (X.float() if X.dtype == torch.bfloat16 else X).detach().cpu().numpy()
    if issparse(X):
        require_fits(X.shape[0], X.shape[-1], "Reduce the columns first, as TruncatedSVD does")
        return X.toarray()
    return X


def finite(rows: np.ndarray) -> np.ndarray:
    if not np.isfinite(rows).all():
        row, column = np.argwhere(~np.isfinite(rows))[0]
        value = "NaN" if np.isnan(rows[row, column]) else "infinite"
        raise InputError(f"the cell at row {row}, column {column} (counted from 0) is {value}")
    return rows
