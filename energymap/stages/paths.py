"""Paths through a fitted map, and rows for its coordinates."""

import numpy as np
from torch import Tensor

from energymap.context import Context
from energymap.embedding.inverse import low_energy_blend
from energymap.geometry.geodesics import solve_all, symmetrically
from energymap.geometry.solver import Geodesics
from energymap.stages.fitted import FittedMap


def geodesic(
    fitted: FittedMap, starts: np.ndarray, ends: np.ndarray, context: Context
) -> Geodesics:
    """Between encoded points (pairs, D), in the codec's space."""

    def solve(a: Tensor, b: Tensor) -> Geodesics:
        points, nodes = fitted.routes(a.cpu().numpy(), b.cpu().numpy(), context)
        return solve_all(fitted.solver, fitted.metric, context.tensor(points), nodes, None)

    return symmetrically(solve, context.tensor(starts), context.tensor(ends))


def inverse_transform(fitted: FittedMap, coordinates: np.ndarray, context: Context) -> np.ndarray:
    """Rows decoded from low-energy points between the data that map nearby."""
    points = low_energy_blend(
        coordinates, fitted.embedded.coordinates, fitted.graph.points, fitted.metric, context
    )
    return fitted.codec.decode(points, context)
