"""A fitted map: its coordinates and distances, and the placing of new rows."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from energymap import records
from energymap.context import Context
from energymap.data.codecs.base import Codec, encode, residuals
from energymap.embedding.mds import Layout
from energymap.energies.base import Cloud, Energy
from energymap.energies.own import OwnEnergy
from energymap.errors import InputError
from energymap.evaluation.outliers import OutlierScorer
from energymap.geometry.solver import Solver
from energymap.graph.interpolation import affine_weights, interpolate
from energymap.graph.knn import Graph, KnnGraph
from energymap.graph.landmarks import Correction, Routing, corrected
from energymap.graph.out_of_sample import Surroundings
from energymap.metrics.forms import EnergyMetric
from energymap.neighbours.blocks import Rows
from energymap.neighbours.search import Index, spans
from energymap.records import Record

FILE = "map.safetensors"
_CELLS = 2**22  # landmark distances held at once while placing rows
_READABLE = 0.2  # the most stress at which Kruskal still calls a fit poor but usable


@dataclass(eq=False)
class Embedded(Record):
    layout: Layout
    correction: Correction | None  # None where no refined path changed the distances
    stress: float | None = None  # Kruskal's, of the map against the distances

    @property
    def method(self) -> str:
        return self.layout.method

    @property
    def keeps_distances(self) -> bool:
        """Whether distances on the map can be read as distances along the data."""
        return self.method != "neighbour" and (self.stress or 0) <= _READABLE

    @property
    def coordinates(self) -> np.ndarray:
        """(n, n_components), of the graph's points."""
        return self.layout.coordinates


@dataclass(eq=False)
class FittedMap(Record):
    n_features: int
    codec: Codec
    metric: EnergyMetric
    linking: KnnGraph
    graph: Graph
    routing: Routing
    solver: Solver
    embedded: Embedded
    plain: bool  # distances are the Euclidean lengths of the geodesics
    node_of_row: np.ndarray  # (rows,) the graph's point for each row fitted
    feature_names: list[str] = field(default_factory=list)
    parameters: dict[str, Any] = field(default_factory=dict)  # the estimator's, if it saved this
    # The rows as fitted, for the detail that the codec drops. None where it drops nothing.
    rows: Any = None
    preparation: Any = None  # as in Dataset

    @property
    def energy(self) -> Energy:
        return self.metric.energy

    @property
    def embedding(self) -> np.ndarray:
        return self.embedded.coordinates[self.node_of_row].astype(self.graph.points.dtype)

    @cached_property
    def row_of_node(self) -> np.ndarray:
        """(graph's points,) the first fitted row at each."""
        return np.unique(self.node_of_row, return_index=True)[1]

    def distances(self) -> np.ndarray:
        """(landmarks, graph's points): the distances that were embedded."""
        return corrected(self.routing.distances, self.embedded.correction)

    @cached_property
    def index(self) -> Index:
        """Of the graph's points."""
        return self._surroundings.index

    def encode(self, rows: Rows, context: Context) -> np.ndarray:
        if rows.shape[1] != self.n_features:
            raise InputError(
                f"the map was fitted to {self.n_features} columns, and these rows have "
                f"{rows.shape[1]}"
            )
        return encode(self.codec, rows, context).astype(self.graph.points.dtype, copy=False)

    def transform(self, rows: Rows, context: Context) -> np.ndarray:
        return self.place(self.encode(rows, context), context)

    def place(self, points: np.ndarray, context: Context) -> np.ndarray:
        """Coordinates of encoded points."""
        blocks = np.array_split(points, len(points) * len(self.routing.landmarks) // _CELLS + 1)
        return np.concatenate([self._place(block) for block in blocks])

    def routes(
        self, starts: np.ndarray, ends: np.ndarray, context: Context
    ) -> tuple[np.ndarray, np.ndarray]:
        """Points, and the rows (pairs, H) of them that lead through the graph to each end."""
        return self._surroundings.routes(starts, ends, self.metric, context)

    def outlier_scores(self, rows: Rows, context: Context) -> np.ndarray:
        """How far off the data each row is, in standard deviations of the fitted rows' scores."""
        points, lost = self.encode(rows, context), residuals(self.codec, rows, context)
        # A map of format 1 has no rows, so what the codec dropped of them is unknown.
        return self._outlier_scorer(points, lost if self.rows is not None else 0 * lost)

    @cached_property
    def fitted_outlier_scores(self) -> np.ndarray:
        return self._outlier_scorer(self.graph.points, self._residuals)[self.node_of_row]

    def save(self, folder: Path) -> None:
        stored = self
        if isinstance(self.energy, OwnEnergy):
            stored = replace(self, metric=replace(self.metric, energy=None))  # type: ignore[arg-type]
        records.write(stored, Path(folder) / FILE)

    @staticmethod
    def load(folder: Path, energy: Energy | None = None) -> "FittedMap":
        """`energy` is needed where the map was fitted to the user's own function or module."""
        if not (path := Path(folder) / FILE).is_file():
            raise InputError(f"{folder} is not a saved map: it has no {FILE}")
        fitted = records.read(path)
        if not isinstance(fitted, FittedMap):
            raise InputError(f"{path} does not hold a map")
        if fitted.energy is None:
            if energy is None:
                raise InputError(
                    "this map was fitted to your own energy, and code is not saved with it: "
                    "pass the same one, as in EnergyMap.load(folder, energy=...)"
                )
            fitted.metric.energy = OwnEnergy(energy).fit(Cloud(fitted.graph.points), 0, Context())
        elif energy is not None:
            raise InputError("this map was saved with its energy, so it takes no other")
        return fitted

    @cached_property
    def _surroundings(self) -> Surroundings:
        return Surroundings(self.graph, self.linking)

    @cached_property
    def _residuals(self) -> np.ndarray:
        if self.rows is None:
            return np.zeros(len(self.graph.points))
        return residuals(self.codec, self.rows, Context())[self.row_of_node]

    @cached_property
    def _outlier_scorer(self) -> OutlierScorer:
        return OutlierScorer(self.graph.points, self._residuals, np.bincount(self.node_of_row))

    @cached_property
    def _squares(self) -> np.ndarray:
        return np.ascontiguousarray(np.square(self.distances()).T)

    def _place(self, points: np.ndarray) -> np.ndarray:
        graph, layout = self.graph, self.embedded.layout
        near = self._surroundings.nodes(points)
        weights = affine_weights(points, graph.points, near)
        if graph.unfolding is not None:
            distances = graph.unfolding.between(graph.points[self.routing.landmarks], points)
        else:  # these lack a term that is the same for every landmark, which MDS ignores
            squares = interpolate(self._squares, near, weights).T
            distances = np.sqrt(squares - squares.min(axis=0).clip(max=0))
        placed = layout.place(distances, near, weights)
        # A row that was fitted keeps its coordinates, though encoding it again may round apart.
        step = spans(graph.points, points, near[:, :1])[:, 0]
        known = step <= 1e-4 * self._spacing[near[:, 0]]
        placed[known] = layout.coordinates[near[known, 0]]
        return placed

    @cached_property
    def _spacing(self) -> np.ndarray:
        return self.graph.spacing()
