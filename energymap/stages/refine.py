"""The refine stage: geodesics between the anchors."""

from dataclasses import dataclass
from math import isqrt

import numpy as np

from energymap.context import Context
from energymap.geometry.geodesics import batches
from energymap.geometry.length import Metric, plain_lengths, resample
from energymap.geometry.routes import Routes
from energymap.geometry.solver import Solver, Unrefined
from energymap.records import Record

_SHOWN = 32  # the paths among this many anchors are kept, for figures and the report
_WAYPOINTS = 33


@dataclass(eq=False)
class Refinement(Record):
    distances: np.ndarray  # (pairs,) as the map measures them
    lengths: np.ndarray  # (pairs,) Riemannian
    converged: np.ndarray  # (pairs,)
    shown: np.ndarray  # (s,) the pairs whose paths were kept
    paths: np.ndarray  # (s, 33, D)


def refine(
    context: Context,
    solver: Solver,
    metric: Metric,
    points: np.ndarray,
    routes: Routes,
    straight: bool,
    plain: bool,
) -> Refinement | None:
    if isinstance(solver, Unrefined) and not straight:
        return None
    nodes, known = (routes.nodes[:, [0, -1]], None) if straight else (routes.nodes, routes.lengths)
    solve, blocks = batches(solver, metric, context.tensor(points), nodes, known)
    anchors = isqrt(2 * len(nodes)) + 1
    shown = np.flatnonzero(np.triu_indices(anchors, 1)[1] < _SHOWN)

    def work(batch: int) -> list[np.ndarray]:
        paths, lengths, converged = solve(blocks[batch])
        distances = plain_lengths(paths) if plain else lengths
        kept = resample(paths[np.isin(blocks[batch], shown)], _WAYPOINTS)
        return [x.cpu().numpy() for x in (distances, lengths, converged, kept)]

    parts = zip(*context.map(work, len(blocks), "geodesics"), strict=True)
    distances, lengths, converged, paths = map(np.concatenate, parts)
    return Refinement(distances, lengths, converged, shown, paths)
