"""What a run found, as plain arrays: all that its figures and its page are made from."""

from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np
from matplotlib.figure import Figure
from scipy.sparse import csr_array

from energymap.data.dataset import Dataset
from energymap.data.splits import names_the_split
from energymap.report.images import Panels


@dataclass(eq=False)
class RefinedPaths:
    """The geodesics that the run refined, between anchors."""

    ends: np.ndarray  # (pairs, 2) points of the graph
    waypoints: np.ndarray  # (pairs, T, D)
    lengths: np.ndarray  # (pairs,) Riemannian
    converged: np.ndarray  # (pairs,)
    energy: np.ndarray  # (2, pairs, samples): along the geodesic, and along the straight line
    data_energy: np.ndarray  # of a sample of the graph's points


@dataclass(eq=False)
class Geometry:
    """The graph behind an energy map, and the distances that were embedded."""

    points: np.ndarray  # (n, D), the distinct encoded rows
    node_of_row: np.ndarray  # (rows,)
    links: csr_array  # (n, n), symmetric: the costs that routes minimise
    landmarks: np.ndarray  # (m,) points of the graph
    distances: np.ndarray  # (m, n)
    layout: str  # mds, stress or neighbour
    keeps_distances: bool
    refined: RefinedPaths | None


class Illustration(Protocol):
    def figures(self, findings: "Findings") -> dict[str, Figure]:
        """By the stems of their files."""


@dataclass(eq=False)
class Findings:
    dataset: Dataset
    embedding: np.ndarray  # (rows, n_components)
    scores: dict[str, float]
    notes: list[str]
    title: str
    settings: dict[str, Any]
    method: str = ""  # how to read the map, in a sentence or two
    cautions: list[str] = field(default_factory=list)  # the notes that head the page
    warnings: list[str] = field(default_factory=list)  # those printed on the map's figure too
    axis_names: list[str] = field(default_factory=list)  # z1, z2, ... if empty
    measures: dict[str, np.ndarray] = field(default_factory=dict)  # (rows,) each
    geometry: Geometry | None = None
    images: Panels | None = None
    illustrations: list[Illustration] = field(default_factory=list)

    def with_split(self, split: np.ndarray) -> "Findings":
        """With the split (rows,) that the run used, under the name that the data's own had."""
        columns = {
            f"{name} (in the data)" if names_the_split(name) else name: values
            for name, values in self.dataset.columns.items()
        }
        return replace(self, dataset=replace(self.dataset, columns=columns | {"split": split}))
