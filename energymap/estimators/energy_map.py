"""EnergyMap as a scikit-learn transformer."""

from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from energymap import catalog
from energymap.data.codecs.pca import DISTANCES, Directions, Pca
from energymap.data.dataset import Dataset
from energymap.energies.own import OwnEnergy
from energymap.errors import InputError
from energymap.estimators.base import given
from energymap.estimators.plotting import Plotting
from energymap.estimators.trajectories import Trajectories
from energymap.evaluation.baselines import Baseline
from energymap.evaluation.scores import Scoring
from energymap.records import Record
from energymap.stages.energy_map import fit_map
from energymap.stages.fitted import FittedMap
from energymap.stages.plan import Plan
from energymap.stages.runner import Runner
from energymap.training.autoencoder.options import Autoencoder


class EnergyMap(Trajectories, Plotting):
    """Maps rows so that distances are those along the data, as an energy traces it.

    A stage takes the name of an option of the command, or that option's settings, such as
    `energy=KernelDensity(bandwidth=0.3)`. None is the command's default.

    Parameters
    ----------
    n_components : the columns of the map.
    energy : also your own torch function or module from points (n, D) to energies (n,).
    metric : how the energy becomes a cost: "barrier", "affine", "inverse", "density", "constant".
    distance : between rows: "euclidean", "cosine" or "correlation".
    encode : "pca" or "identity". Your own energy gets the rows as they are.
    n_neighbors : the edges from each point in the graph.
    landmarks : the points whose distances to all others are embedded; by default all up to 1,000.
    anchors : the landmarks between which paths are refined.
    refine : "newton", "algorithm2" or "none".
    embed : "mds", "stress", or "neighbour" for clustered data.
    device : where torch computes.
    verbose : whether long stages show progress.
    random_state : the seed.

    Attributes
    ----------
    embedding_ : (n, n_components), the map of the rows fitted.
    distances_ : (landmarks, n), the geodesic distances that were embedded.
    landmarks_ : the row of each landmark, ascending.
    n_pieces_ : the parts of the neighbour graph before they were bridged.
    negative_share_ : the negative eigenvalues' share of the MDS spectrum.
    """

    def __init__(
        self,
        n_components: int = 2,
        *,
        energy: Any = None,
        metric: Any = None,
        distance: str | None = None,
        encode: Any = None,
        n_neighbors: int | None = None,
        landmarks: int | None = None,
        anchors: int | None = None,
        refine: Any = None,
        embed: Any = None,
        device: str = "cpu",
        verbose: bool = False,
        random_state: int | np.random.RandomState | None = Plan.seed,
    ) -> None:
        self.n_components = n_components
        self.energy = energy
        self.metric = metric
        self.distance = distance
        self.encode = encode
        self.n_neighbors = n_neighbors
        self.landmarks = landmarks
        self.anchors = anchors
        self.refine = refine
        self.embed = embed
        self.device = device
        self.verbose = verbose
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        plan = self._plan()
        self.map_ = fit_map(Dataset(self._rows(X, reset=True)), plan, Runner(self._context))[0]
        return self

    def fit_transform(self, X: Any, y: Any = None) -> np.ndarray:
        return self.fit(X).embedding_

    def transform(self, X: Any) -> np.ndarray:
        """Place rows in the fitted map, each by itself."""
        check_is_fitted(self, "map_")
        return self.map_.transform(self._rows(X), self._context)

    def outlier_scores(self, X: Any) -> np.ndarray:
        """How far off the data each row is. Typical rows score about 0."""
        check_is_fitted(self, "map_")
        points = self.map_.encode(self._rows(X), self._context)
        return self.map_.outlier_scores(points, self._context)

    def score(self, X: Any, y: Any = None) -> float:
        """The trustworthiness of the rows' map, which a search over parameters can maximise."""
        placed, codec = self.transform(X), self.map_.codec
        scoring = Scoring(distance=codec.distance if isinstance(codec, Directions) else None)
        return scoring.score(Dataset(self._rows(X)), placed, 0).get("trustworthiness", 1.0)

    def save(self, folder: str | Path) -> None:
        check_is_fitted(self, "map_")
        names = list(getattr(self, "feature_names_in_", []))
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
        model.map_, model.n_features_in_ = fitted, fitted.n_features
        if fitted.feature_names:
            model.feature_names_in_ = np.array(fitted.feature_names, dtype=object)
        return model

    @property
    def embedding_(self) -> np.ndarray:
        return self.map_.embedding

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
        return np.unique(self.map_.node_of_row, return_index=True)[1][self.map_.routing.landmarks]

    @property
    def _n_features_out(self) -> int:
        return self.map_.embedded.coordinates.shape[1]

    def _plan(self) -> Plan:
        chosen = {"model": self.energy, "metric": self.metric}
        chosen |= {"encode": self.encode, "refine": self.refine, "embed": self.embed}
        if self.metric in DISTANCES:
            raise InputError(f'metric is the form of the cost here: pass distance="{self.metric}"')
        if callable(self.energy):
            chosen |= {"model": OwnEnergy(self.energy), "encode": self.encode or "identity"}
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
            plan.encode = replace(plan.encode, distance=self.distance)
        return replace(
            plan,
            graph=replace(plan.graph, **given(n_neighbors=self.n_neighbors)),
            route=replace(plan.route, **given(landmarks=self.landmarks, anchors=self.anchors)),
            embed=replace(plan.embed, n_components=self.n_components),
        )
