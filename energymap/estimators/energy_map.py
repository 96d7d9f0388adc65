"""EnergyMap as a scikit-learn transformer."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted
from torch import Tensor

from energymap import catalog
from energymap.data.codecs.base import has_decoder
from energymap.data.codecs.pca import DISTANCES, Directions, Pca
from energymap.data.dataset import Dataset
from energymap.embedding.precomputed import Precomputed, require_distances
from energymap.energies.module import Module
from energymap.energies.own import OwnEnergy
from energymap.errors import InputError
from energymap.estimators.base import given
from energymap.estimators.plotting import Plotting
from energymap.estimators.trajectories import Trajectories
from energymap.evaluation.baselines import Baseline
from energymap.evaluation.scores import Scoring
from energymap.records import Record
from energymap.stages.assess import cautions
from energymap.stages.energy_map import fit_map
from energymap.stages.fitted import FittedMap
from energymap.stages.plan import Plan
from energymap.stages.runner import Runner
from energymap.training.autoencoder.options import Autoencoder

Option = str | Record | None  # the name of an option of the command, or its settings


class EnergyMap(Trajectories, Plotting):
    """Maps rows so that distances are those along the data, and shows the path behind each.

    A stage takes the name of an option of the command, or that option's settings, such as
    `energy=KernelDensity(bandwidth=0.3)`. None is the command's default.

    Parameters
    ----------
    n_components : int, default=2
        The columns of the map.
    energy : str, settings or callable, default="knn"
        Says where the data is: "knn", "kde", "eqm_mlp", your own torch function or module from
        points (n, D) to energies (n,), or `Score(network)` for one that returns the score (n, D).
    metric : str or settings, default="auto"
        How the energy becomes a cost: "auto", "valley", "barrier", "wall", "affine", "inverse",
        "density" or "constant".
    distance : {"euclidean", "cosine", "correlation", "precomputed"}, default="euclidean"
        Between rows. With "precomputed", X is a square matrix of distances.
    encode : str or settings, default="pca"
        "pca" or "identity". Your own energy gets the rows as they are.
    graph : str or settings, default="multiscale"
        "multiscale" chooses its scale from the data, and "knn" is the paper's graph.
    n_neighbors : int, optional
        The edges from each row. By default the square root of n, from 5 to 20.
    landmarks : int, optional
        The rows whose distances to all others are embedded. By default all, up to 1,000 rows.
    anchors : int, optional
        The landmarks whose refined paths correct Riemannian distances. By default 24.
    refine : str or settings, default="newton"
        The solver of paths: "newton", "coarse", "algorithm2" or "none".
    embed : str or settings, default="auto"
        "auto" is "mds" where the distances fit the map, and otherwise "neighbour". Or "stress".
    device : str, default="cpu"
        Where torch computes.
    verbose : bool, default=False
        Whether long stages show progress.
    random_state : int, RandomState or None, default=0
        The seed.

    Attributes
    ----------
    embedding_ : ndarray (n, n_components)
        The map of the rows fitted.
    layout_ : {"mds", "stress", "neighbour"}
        The layout that was used.
    keeps_distances_ : bool
        Whether distances on the map can be read as distances along the data.
    distances_ : ndarray (landmarks, n)
        The geodesic distances that were embedded.
    landmarks_ : ndarray (landmarks,)
        The row of each landmark, ascending.
    n_pieces_ : int
        The parts of the neighbour graph before they were bridged.
    negative_share_ : float
        The negative eigenvalues' share of the MDS spectrum.

    Examples
    --------
    >>> from sklearn.datasets import make_swiss_roll
    >>> from energymap import EnergyMap
    >>> X, _ = make_swiss_roll(1000, noise=0.3, random_state=0)
    >>> model = EnergyMap().fit(X)
    >>> model.embedding_.shape, model.layout_, model.keeps_distances_
    ((1000, 2), 'mds', True)
    >>> path, length, converged = model.geodesic(X[0], X[1])
    >>> bool((path[0] == X[0]).all())
    True
    """

    def __init__(
        self,
        n_components: int = 2,
        *,
        energy: Option | Callable[[Tensor], Tensor] = None,
        metric: Option = None,
        distance: str | None = None,
        encode: Option = None,
        graph: Option = None,
        n_neighbors: int | None = None,
        landmarks: int | None = None,
        anchors: int | None = None,
        refine: Option = None,
        embed: Option = None,
        device: str = "cpu",
        verbose: bool = False,
        random_state: int | np.random.RandomState | None = Plan.seed,
    ) -> None:
        self.n_components = n_components
        self.energy = energy
        self.metric = metric
        self.distance = distance
        self.encode = encode
        self.graph = graph
        self.n_neighbors = n_neighbors
        self.landmarks = landmarks
        self.anchors = anchors
        self.refine = refine
        self.embed = embed
        self.device = device
        self.verbose = verbose
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.distance == "precomputed"
        return tags

    def fit(self, X: Any, y: Any = None) -> Self:
        plan, rows = self._plan(), self._rows(X, reset=True)
        if self.distance == "precomputed":
            require_distances(rows)
        self.map_, refined = fit_map(Dataset(rows), plan, Runner(self._context), paths=False)
        for caution in cautions(self.map_, refined):
            warnings.warn(caution, stacklevel=2)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> np.ndarray:
        return self.fit(X).embedding_

    def transform(self, X: Any) -> np.ndarray:
        """Place rows in the fitted map, each by itself."""
        check_is_fitted(self, "map_")
        rows = self._rows(X)
        return self.map_.transform(rows, self._context).astype(rows.dtype, copy=False)

    def outlier_scores(self, X: Any) -> np.ndarray:
        """How far off the data each row is, fitted or new. Typical rows score about 0."""
        check_is_fitted(self, "map_")
        return self.map_.outlier_scores(self._rows(X), self._context)

    def score(self, X: Any, y: Any = None) -> float:
        """The trustworthiness of the rows' map, which a search over parameters can maximise."""
        check_is_fitted(self, "map_")
        rows, codec = self._rows(X), self.map_.codec
        points = self.map_.encode(rows, self._context)
        scoring = Scoring(distance=codec.distance if isinstance(codec, Directions) else None)
        judged = Dataset(rows if has_decoder(codec) else points)
        placed = self.map_.place(points, self._context)
        return scoring.score(judged, placed, 0).get("trustworthiness", 1.0)

    def save(self, folder: str | Path) -> None:
        check_is_fitted(self, "map_")
        names = self.map_.feature_names or list(getattr(self, "feature_names_in_", []))
        storable = str | Real | Record | None
        kept = {
            name: value
            for name, value in self.get_params(False).items()
            if isinstance(value, storable)
        }
        kept.pop("device")  # the machine that loads it may have another
        replace(self.map_, feature_names=names, parameters=kept).save(Path(folder))

    @classmethod
    def load(cls, folder: str | Path, energy: Any = None) -> Self:
        """Open what `save` wrote, or a run's `model/`. Your own `energy` must be given again."""
        fitted = FittedMap.load(Path(folder), energy)
        width = fitted.embedded.coordinates.shape[1]
        model = cls(**{"n_components": width} | fitted.parameters | given(energy=energy))
        names = getattr(fitted.preparation, "names", None) or fitted.feature_names
        model.map_, model.n_features_in_ = fitted, len(names) or fitted.n_features
        if names:
            model.feature_names_in_ = np.array(names, dtype=object)
        return model

    @property
    def embedding_(self) -> np.ndarray:
        return self.map_.embedding

    @property
    def layout_(self) -> str:
        return self.map_.embedded.method

    @property
    def keeps_distances_(self) -> bool:
        return self.map_.embedded.keeps_distances

    @property
    def landmarks_(self) -> np.ndarray:
        return np.sort(self._landmark_rows)

    @property
    def distances_(self) -> np.ndarray:
        return self.map_.distances()[np.ix_(np.argsort(self._landmark_rows), self.map_.node_of_row)]

    @property
    def n_pieces_(self) -> int:
        return self.map_.graph.pieces

    @property
    def negative_share_(self) -> float:
        return self.map_.embedded.layout.triangulation.negative_share

    @property
    def _landmark_rows(self) -> np.ndarray:
        return self.map_.row_of_node[self.map_.routing.landmarks]

    @property
    def _n_features_out(self) -> int:
        return self.map_.embedded.coordinates.shape[1]

    def _plan(self) -> Plan:
        chosen: dict[str, Any] = {"model": self.energy, "metric": self.metric, "graph": self.graph}
        chosen |= {"encode": self.encode, "refine": self.refine, "embed": self.embed}
        if self.metric in (*DISTANCES, "precomputed"):
            raise InputError(f'metric is the form of the cost here: pass distance="{self.metric}"')
        if callable(self.energy):
            chosen |= {"model": OwnEnergy(self.energy), "encode": self.encode or "identity"}
        elif isinstance(self.energy, Module):
            chosen["encode"] = self.encode or "identity"
        stages = {
            group: catalog.create(group, option) if isinstance(option, str) else option
            for group, option in given(**chosen).items()
        }
        for group, stage in stages.items():
            if not isinstance(stage, Record | OwnEnergy):
                raise InputError(
                    f"{group} must be a name ({', '.join(catalog.names(group))}) "
                    f"or that option's settings, not {stage!r}"
                )
        plan = Plan(**stages, seed=self._seed())
        if isinstance(plan.model, Baseline | Autoencoder):
            raise InputError(f"{self.energy!r} is a method of its own, not an energy")
        if self.distance is not None:
            if not isinstance(plan.encode, Pca):
                raise InputError('distance is a setting of encode="pca"')
            if self.distance == "precomputed":
                plan.encode = Precomputed(plan.encode.dimensions)
            else:
                plan.encode = replace(plan.encode, distance=self.distance)
        return replace(
            plan,
            graph=replace(plan.graph, **given(n_neighbors=self.n_neighbors)),
            route=replace(plan.route, **given(landmarks=self.landmarks, anchors=self.anchors)),
            embed=replace(plan.embed, n_components=self.n_components),
        )
