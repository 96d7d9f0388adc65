"""EnergyMap's methods for paths through the data."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.utils.validation import check_is_fitted

from energymap.estimators.base import Estimator, finite, plain
from energymap.stages import paths
from energymap.stages.fitted import FittedMap


class Geodesic(NamedTuple):
    path: np.ndarray  # (T, n_features), decoded
    length: float  # Riemannian, in the codec's space: crossing a void makes it huge
    converged: bool


class Trajectories(Estimator):
    map_: FittedMap

    def inverse_transform(self, Z: Any) -> np.ndarray:
        """Rows decoded from low-energy points between the data that map near each row of Z."""
        check_is_fitted(self, "map_")
        return paths.inverse_transform(self.map_, self._coordinates(Z), self._context)

    def geodesic(self, start: Any, end: Any) -> Geodesic:
        """The path behind the distance between two rows, fitted or new."""
        check_is_fitted(self, "map_")
        rows = np.stack([np.asarray(plain(row), dtype=float).ravel() for row in (start, end)])
        points = self.map_.encode(finite(rows), self._context)
        found = paths.geodesic(self.map_, points[:1], points[1:], self._context)
        path = self.map_.codec.decode(found.paths[0].cpu().numpy(), self._context)
        return Geodesic(path, found.lengths.item(), bool(found.converged))
