"""A fitted map: places new rows, turns coordinates into rows, and shows its geodesics."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from energymap import records
from energymap.context import Context
from energymap.data.codec import Codec
from energymap.embedding.mds import Triangulation
from energymap.energies.base import Cloud, Energy
from energymap.energies.own import OwnEnergy
from energymap.errors import InputError
from energymap.geometry.blend import low_energy_blend
from energymap.geometry.geodesics import through_graph
from energymap.geometry.graph import Graph, KnnGraph, edge_lengths
from energymap.geometry.landmarks import Correction, Routing
from energymap.geometry.metric import EnergyMetric
from energymap.geometry.neighbours import Index, spans
from energymap.geometry.solver import Geodesics, Solver
from energymap.records import Record

FILE = "map.safetensors"
_CELLS = 2**22  # landmark distances held at once while placing rows


@dataclass(eq=False)
class Embedded(Record):
    coordinates: np.ndarray  # (n, n_components), of the graph's points
    triangulation: Triangulation
    correction: Correction | None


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

    @property
    def energy(self) -> Energy:
        return self.metric.energy

    @property
    def embedding(self) -> np.ndarray:
        return self.embedded.coordinates[self.node_of_row]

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

    def inverse_transform(self, coordinates: np.ndarray, context: Context) -> np.ndarray:
        """Rows decoded from low-energy points between the data that map nearby."""
        points = low_energy_blend(
            coordinates, self.embedded.coordinates, self.graph.points, self.metric, context
        )
        return self.codec.decode(points, context)

    def geodesic(self, starts: np.ndarray, ends: np.ndarray, context: Context) -> Geodesics:
        """Between encoded points (pairs, D), in the codec's space."""
        every = np.concatenate([starts, ends])
        near = self._index.search(every, self.linking.n_neighbors + 1)
        return through_graph(self.solver, self.metric, self.graph, every, near, context)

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
    def _index(self) -> Index:
        return self.linking.index(self.graph.points, Context())

    def _place(self, points: np.ndarray, context: Context) -> np.ndarray:
        """Extend each landmark's routes to the points, through their nearest nodes."""
        near = self._index.search(points, self.linking.n_neighbors)
        steps = spans(self.graph.points, points, near)
        edges = np.stack(
            [np.arange(near.size) // near.shape[1], len(points) + np.arange(near.size)]
        )
        ends = np.concatenate([points, self.graph.points[near.ravel()]])
        weights = edge_lengths(ends, edges.T, self.metric, context).reshape(near.shape)
        best = np.full((len(self.routing.landmarks), len(points)), np.inf)
        distances = np.empty_like(best)
        for node, weight, step in zip(near.T, weights.T, steps.T, strict=True):
            cost = self.routing.costs[:, node] + weight
            distance = self.routing.distances[:, node] + (step if self.plain else weight)
            np.copyto(distances, distance, where=cost < best)
            np.minimum(best, cost, out=best)
        placed = self.embedded.triangulation.place(corrected(distances, self.embedded.correction))
        known = steps[:, 0] <= 1e-6 * steps[:, -1]
        placed[known] = self.embedded.coordinates[near[known, 0]]
        return placed


def corrected(distances: np.ndarray, correction: Correction | None) -> np.ndarray:
    return distances if correction is None else correction.apply(distances)
