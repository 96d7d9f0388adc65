"""A fitted map: its coordinates and distances, and the placing of new rows."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from energymap import records
from energymap.context import Context
from energymap.data.codecs.base import Codec
from energymap.embedding.mds import Layout
from energymap.energies.base import Cloud, Energy
from energymap.energies.own import OwnEnergy
from energymap.errors import InputError
from energymap.geometry.solver import Solver
from energymap.graph.knn import Graph, KnnGraph
from energymap.graph.landmarks import Correction, Routing, corrected
from energymap.graph.out_of_sample import Joiner
from energymap.metrics.forms import EnergyMetric, energies
from energymap.records import Record

FILE = "map.safetensors"
_CELLS = 2**22  # landmark distances held at once while placing rows


@dataclass(eq=False)
class Embedded(Record):
    layout: Layout
    correction: Correction | None  # None where refinement was off, or was set aside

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
        return self.embedded.coordinates[self.node_of_row]

    @cached_property
    def row_of_node(self) -> np.ndarray:
        """(graph's points,) the first fitted row at each."""
        return np.unique(self.node_of_row, return_index=True)[1]

    def distances(self) -> np.ndarray:
        """(landmarks, graph's points): the distances that were embedded."""
        return corrected(self.routing.distances, self.embedded.correction)

    def encode(self, rows: np.ndarray, context: Context) -> np.ndarray:
        if rows.shape[1] != self.n_features:
            raise InputError(
                f"the map was fitted to {self.n_features} columns, and these rows have "
                f"{rows.shape[1]}"
            )
        return self.codec.encode(rows, context)

    def transform(self, rows: np.ndarray, context: Context) -> np.ndarray:
        return self.place(self.encode(rows, context), context)

    def place(self, points: np.ndarray, context: Context) -> np.ndarray:
        """Coordinates of encoded points."""
        blocks = np.array_split(points, len(points) * len(self.routing.landmarks) // _CELLS + 1)
        return np.concatenate([self._place(block, context) for block in blocks])

    def routes(
        self, starts: np.ndarray, ends: np.ndarray, context: Context
    ) -> tuple[np.ndarray, np.ndarray]:
        """Points, and the rows (pairs, H) of them that lead through the graph to each end."""
        return self._joiner.routes(starts, ends, context)

    def outlier_scores(self, points: np.ndarray, context: Context) -> np.ndarray:
        """How far off the data each encoded point is, by the metric's own measure."""
        return energies(self.metric.excess, points, context)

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
    def _joiner(self) -> Joiner:
        return Joiner(self.graph, self.linking, self.metric)

    def _place(self, points: np.ndarray, context: Context) -> np.ndarray:
        """Extend each landmark's routes to the points, through their nearest nodes."""
        near, weights, steps = self._joiner.join(points, context)
        best = np.full((len(self.routing.landmarks), len(points)), np.inf)
        through, last = np.empty_like(best), np.empty_like(best)
        for node, weight, step in zip(near.T, weights.T, steps.T, strict=True):
            cost = self.routing.costs[:, node] + weight
            np.copyto(through, self.routing.distances[:, node], where=cost < best)
            np.copyto(last, step if self.plain else weight, where=cost < best)
            np.minimum(best, cost, out=best)
        # The last step is straight already, and a far row's would magnify the correction.
        distances = corrected(through, self.embedded.correction) + last
        placed = self.embedded.layout.place(distances, near, weights)
        # A row that was fitted keeps its coordinates, though encoding it again may round apart.
        known = steps[:, 0] <= 1e-4 * steps.max(axis=1)
        placed[known] = self.embedded.coordinates[near[known, 0]]
        return placed
