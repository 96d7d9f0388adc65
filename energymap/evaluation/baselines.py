"""Classical methods, as options of the `model` group. Their defaults are their libraries'."""

from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

import numpy as np

from energymap.errors import InputError, require_choice, require_count, require_positive
from energymap.records import Record

# Methods that hold several n x n matrices: at this size each is 3 GiB.
MOST_DENSE_ROWS = 20_000


@dataclass(eq=False)
class Baseline(Record):
    """Settings that take points straight to coordinates, with no energy."""

    def estimator(self, rows: int, n_components: int, seed: int) -> Any:
        raise NotImplementedError

    def embed(self, points: np.ndarray, n_components: int, seed: int) -> np.ndarray:
        estimator = self.estimator(len(points), n_components, seed)
        try:
            return np.asarray(estimator.fit_transform(points), dtype=np.float64)
        except ValueError as error:  # the libraries' way to refuse a setting or a size
            raise InputError(f"{type(self).__name__} cannot map these rows: {error}") from error


@dataclass(eq=False)
class PCA(Baseline):
    def estimator(self, rows: int, n_components: int, seed: int) -> Any:
        from sklearn import decomposition

        return decomposition.PCA(n_components, random_state=seed)


@dataclass(eq=False)
class Isomap(Baseline):
    n_neighbors: int = 5

    def __post_init__(self) -> None:
        require_count("model.n_neighbors", self.n_neighbors)

    def estimator(self, rows: int, n_components: int, seed: int) -> Any:
        from sklearn import manifold

        _require_dense("Isomap", rows)
        return manifold.Isomap(n_neighbors=self.n_neighbors, n_components=n_components)


@dataclass(eq=False)
class LLE(Baseline):
    n_neighbors: int = 5
    method: str = "standard"  # or modified, hessian, ltsa

    def __post_init__(self) -> None:
        require_count("model.n_neighbors", self.n_neighbors)
        require_choice("model.method", self.method, ["standard", "modified", "hessian", "ltsa"])

    def estimator(self, rows: int, n_components: int, seed: int) -> Any:
        from sklearn import manifold

        return manifold.LocallyLinearEmbedding(
            n_neighbors=self.n_neighbors,
            n_components=n_components,
            method=self.method,
            random_state=seed,
        )


@dataclass(eq=False)
class TSNE(Baseline):
    perplexity: float = 30.0

    def __post_init__(self) -> None:
        require_positive("model.perplexity", self.perplexity)

    def estimator(self, rows: int, n_components: int, seed: int) -> Any:
        from sklearn import manifold

        method = "barnes_hut" if n_components <= 3 else "exact"
        if method == "exact":
            _require_dense("t-SNE in more than 3 dimensions", rows)
        return manifold.TSNE(
            n_components, perplexity=self.perplexity, method=method, random_state=seed
        )


@dataclass(eq=False)
class UMAP(Baseline):
    n_neighbors: int = 15
    min_dist: float = 0.1

    def __post_init__(self) -> None:
        require_count("model.n_neighbors", self.n_neighbors, minimum=2)
        if find_spec("umap") is None:
            raise InputError("model=umap needs another package: pip install umap-learn")

    def estimator(self, rows: int, n_components: int, seed: int) -> Any:
        import umap

        return umap.UMAP(
            n_neighbors=self.n_neighbors,
            min_dist=self.min_dist,
            n_components=n_components,
            random_state=seed,
            n_jobs=1,  # a seed implies it
        )


def _require_dense(method: str, rows: int) -> None:
    if rows > MOST_DENSE_ROWS:
        raise InputError(
            f"{method} holds several matrices of {8 * rows**2 / 2**30:.0f} GiB for {rows:,} rows. "
            f"Its limit is {MOST_DENSE_ROWS:,} rows."
        )
