"""Classical MDS, on all points or on landmarks (de Silva and Tenenbaum 2004).

With D the landmarks' distances and H the centring matrix, B = -H D^2 H / 2 = V L V'. A point
at distances d from the landmarks lies at -L^(-1/2) V' (d^2 - mean(D^2)) / 2, which for a
landmark is its row of V L^(1/2).
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.sparse import csr_array

from energymap.errors import require_count
from energymap.records import Record

_ZERO = 1e-10  # eigenvalues below this share of the largest are rounding


@dataclass(eq=False)
class Triangulation(Record):
    mean_squares: np.ndarray  # (m,)
    projector: np.ndarray  # (m, n_components)
    eigenvalues: np.ndarray  # (m,), falling

    def place(self, distances: np.ndarray) -> np.ndarray:
        """Coordinates (n, n_components) from distances (m, n) to the landmarks."""
        return np.square(distances).T @ self.projector - self.mean_squares @ self.projector

    @property
    def negative_share(self) -> float:
        """How far the distances are from any Euclidean space's: 0 if they fit one."""
        total = np.abs(self.eigenvalues).sum()
        return float(np.maximum(-self.eigenvalues, 0).sum() / total) if total else 0.0


def triangulate(between: np.ndarray, n_components: int) -> Triangulation:
    """From the landmarks' distances (m, m). Axes without a positive eigenvalue are zero."""
    squares = np.square((between + between.T) / 2, dtype=np.float64)
    means = squares.mean(axis=0)
    spectrum, vectors = np.linalg.eigh(-(squares - means - means[:, None] + means.mean()) / 2)
    spectrum, vectors = spectrum[::-1], vectors[:, ::-1]
    kept = min(n_components, int((spectrum > _ZERO * abs(spectrum[0])).sum()))
    axes = vectors[:, :kept]
    # The first landmark well off an axis's centre fixes its sign, whatever the solver chose.
    lead = (np.abs(axes) > 0.3 * np.abs(axes).max(axis=0)).argmax(axis=0)
    projector = np.zeros((len(between), n_components))
    projector[:, :kept] = axes * np.sign(axes[lead, range(kept)]) / (2 * spectrum[:kept] ** 0.5)
    return Triangulation(means, projector, spectrum.copy())


@dataclass(eq=False)
class Layout(Record):
    """The coordinates of the points fitted, and the rule that places others."""

    method: ClassVar[str] = "mds"

    coordinates: np.ndarray  # (n, n_components)
    triangulation: Triangulation

    def place(self, distances: np.ndarray, near: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """From distances (m, q) to the landmarks, and affine `weights` of the points `near`."""
        return self.triangulation.place(distances)


@dataclass(eq=False)
class ClassicalMds(Record):
    """Every option of the `embed` group starts from this one's map."""

    n_components: int = 2

    def __post_init__(self) -> None:
        require_count("n_components", self.n_components)

    def fit(
        self, distances: np.ndarray, landmarks: np.ndarray, edges: csr_array, seed: int
    ) -> Layout:
        """From distances (m, n) to the `landmarks` (m,), and the graph's weights (n, n)."""
        triangulation = triangulate(distances[:, landmarks], self.n_components)
        return Layout(triangulation.place(distances), triangulation)
