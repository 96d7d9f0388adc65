"""Other methods, as options of the `model` group. Their defaults are their libraries'."""

import logging
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any, ClassVar

import numpy as np

from energymap.errors import InputError, require_choice, require_count, require_positive
from energymap.records import Record

# Methods that hold several n x n matrices: at this size each is 3 GiB.
MOST_DENSE_ROWS = 20_000


@dataclass(eq=False)
class Baseline(Record):
    """Settings that take points straight to coordinates, with no energy."""

    places_unseen_rows: ClassVar[bool] = True

    def estimator(self, rows: int, n_components: int, seed: int) -> Any:
        raise NotImplementedError

    def embed(
        self, points: np.ndarray, n_components: int, seed: int, unseen: np.ndarray | None = None
    ) -> np.ndarray:
        """The coordinates of `points`, then those of the `unseen`, which do not shape the map."""
        estimator, name = self.estimator(len(points), n_components, seed), type(self).__name__
        if unseen is not None and not (self.places_unseen_rows and hasattr(estimator, "transform")):
            raise InputError(f"{name} cannot place unseen rows, which evaluate=probes needs")
        try:
            parts = [estimator.fit_transform(points)]
            if unseen is not None:
                parts.append(estimator.transform(unseen))
        except ValueError as error:  # the libraries' way to refuse a setting or a size
            raise InputError(f"{name} cannot map these rows: {error}") from error
        return np.concatenate(parts)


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
        _require_package("umap", "umap-learn")

    def estimator(self, rows: int, n_components: int, seed: int) -> Any:
        import umap

        return umap.UMAP(
            n_neighbors=self.n_neighbors,
            min_dist=self.min_dist,
            n_components=n_components,
            random_state=seed,
            n_jobs=1,  # a seed implies it
        )


@dataclass(eq=False)
class PHATE(Baseline):
    n_neighbors: int = 5  # the library's `knn`
    decay: int = 40
    t: int | None = None  # steps of diffusion; by default the library chooses them

    places_unseen_rows = False  # the library warns against its `transform`

    def __post_init__(self) -> None:
        require_count("model.n_neighbors", self.n_neighbors)
        require_count("model.decay", self.decay)
        if self.t is not None:
            require_count("model.t", self.t)
        _require_package("phate", "phate")

    def estimator(self, rows: int, n_components: int, seed: int) -> Any:
        import phate

        return phate.PHATE(
            n_components,
            knn=self.n_neighbors,
            decay=self.decay,
            t=self.t or "auto",
            random_state=seed,
            verbose=0,
        )


@dataclass(eq=False)
class PaCMAP(Baseline):
    n_neighbors: int = 10
    mid_near: float = 0.5  # the library's `MN_ratio`: mid-near pairs for each neighbour
    further: float = 2.0  # its `FP_ratio`

    def __post_init__(self) -> None:
        require_count("model.n_neighbors", self.n_neighbors)
        require_positive("model.mid_near", self.mid_near)
        require_positive("model.further", self.further)
        _require_package("pacmap", "pacmap")

    def estimator(self, rows: int, n_components: int, seed: int) -> Any:
        import pacmap

        logging.getLogger("pacmap.pacmap").setLevel(logging.ERROR)  # it warns of any seed
        return pacmap.PaCMAP(
            n_components,
            self.n_neighbors,
            self.mid_near,
            self.further,
            random_state=seed,
            save_tree=True,  # for `transform`
        )


def _require_package(module: str, package: str) -> None:
    if find_spec(module) is None:
        raise InputError(f"model={module} needs the `baselines` extra, or: pip install {package}")


def _require_dense(method: str, rows: int) -> None:
    if rows > MOST_DENSE_ROWS:
        raise InputError(
            f"{method} holds several matrices of {8 * rows**2 / 2**30:.0f} GiB for {rows:,} rows. "
            f"Its limit is {MOST_DENSE_ROWS:,} rows."
        )
