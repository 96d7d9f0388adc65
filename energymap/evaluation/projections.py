"""The baselines of the autoencoder's tables that scikit-learn lacks. Each places unseen rows."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import eigsh

from energymap.errors import require_count
from energymap.evaluation.baselines import Baseline
from energymap.neighbours.heat import Neighbours
from energymap.neighbours.search import Index, spans


@dataclass(eq=False)
class Raw(Baseline):
    """The rows as they are, with all their columns."""

    def estimator(self, rows: int, n_components: int, seed: int) -> Any:
        from sklearn.preprocessing import FunctionTransformer

        return FunctionTransformer()


@dataclass(eq=False)
class Eigenmaps(Baseline):
    n_neighbors: int = 10

    def __post_init__(self) -> None:
        require_count("model.n_neighbors", self.n_neighbors)

    def estimator(self, rows: int, n_components: int, seed: int) -> Any:
        return _Eigenmaps(self.n_neighbors, n_components, seed)


@dataclass(eq=False)
class LPP(Eigenmaps):
    def estimator(self, rows: int, n_components: int, seed: int) -> Any:
        return _LPP(self.n_neighbors, n_components, seed)


@dataclass
class _Spectral:
    """Minimises the sum of W_ij |z_i - z_j|^2 over a heat-kernel graph, with Z' D Z = I."""

    n_neighbors: int
    n_components: int
    seed: int

    def _graph(self, points: np.ndarray) -> tuple[Any, np.ndarray]:
        """W, and the diagonal of D."""
        near = Neighbours.find(points, self.n_neighbors)
        self.heat, (n, k) = near.heat, near.rows.shape
        weights = near.weights.ravel() + 1e-12  # no row is cut off, however far out
        W = sparse.csr_array((weights, near.rows.ravel(), np.arange(0, n * k + 1, k)), (n, n))
        W = W.maximum(W.T)
        return W, W.sum(axis=1)


class _Eigenmaps(_Spectral):
    """Belkin and Niyogi 2003. Unseen rows are placed by Nystrom's formula."""

    def fit_transform(self, points: np.ndarray) -> np.ndarray:
        if self.n_components + 2 > len(points):
            raise ValueError(f"{self.n_components} components need two more rows than that")
        W, degrees = self._graph(points)
        root = sparse.diags_array(degrees**-0.5)
        start = np.random.default_rng(self.seed).normal(size=len(points))
        values, vectors = eigsh(root @ W @ root, self.n_components + 1, which="LA", v0=start)
        # The largest is the constant.
        self.values, self.code = values[-2::-1], root @ vectors[:, -2::-1]
        self.index = Index(points)
        return self.code

    def transform(self, points: np.ndarray) -> np.ndarray:
        rows = self.index.search(points, self.n_neighbors)
        squares = spans(self.index.points, points, rows) ** 2
        weights = np.exp((squares.min(axis=1, keepdims=True) - squares) / self.heat)
        weights /= weights.sum(axis=1, keepdims=True)
        return np.einsum("nk,nkd->nd", weights, self.code[rows]) / self.values


class _LPP(_Spectral):
    """Locality preserving projections (He and Niyogi 2003): Z is linear in the rows."""

    VARIANCE = 0.98  # kept by a first PCA, without which X' D X is singular

    def fit(self, points: np.ndarray) -> Self:
        from sklearn.decomposition import PCA

        W, degrees = self._graph(points)
        pca = PCA().fit(points.astype(np.float64))
        needed = np.searchsorted(pca.explained_variance_ratio_.cumsum(), self.VARIANCE) + 1
        axes = pca.components_[: max(int(needed), self.n_components)].T
        self.mean = degrees @ points / degrees.sum()
        X = (points - self.mean) @ axes
        wanted = X.shape[1] - self.n_components, X.shape[1] - 1
        vectors = linalg.eigh(X.T @ (W @ X), (X.T * degrees) @ X, subset_by_index=wanted)[1]
        self.axes = axes @ vectors[:, ::-1]
        return self

    def fit_transform(self, points: np.ndarray) -> np.ndarray:
        return self.fit(points).transform(points)

    def transform(self, points: np.ndarray) -> np.ndarray:
        return (points - self.mean) @ self.axes
