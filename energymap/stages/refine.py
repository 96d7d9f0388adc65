"""The refine stage: geodesics between the anchors."""

from dataclasses import dataclass

import numpy as np

from energymap.context import Context
from energymap.geometry.geodesics import batches
from energymap.geometry.length import Metric, plain_lengths
from energymap.geometry.routes import Routes
from energymap.geometry.solver import Solver, Unrefined
from energymap.records import Record

_SHOWN = 32  # paths kept for figures and scores


@dataclass(eq=False)
class Refinement(Record):
    distances: np.ndarray  # (pairs,) as the map measures them
    lengths: np.ndarray  # (pairs,) Riemannian
    converged: np.ndarray  # (pairs,)
    shown: np.ndarray  # (s,) the pairs whose paths were kept
    paths: np.ndarray  # (s, T, D)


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
    shown = np.unique(np.linspace(0, len(nodes) - 1, _SHOWN).astype(int))

    def work(batch: int) -> list[np.ndarray]:
        paths, lengths, converged = solve(blocks[batch])
        distances = plain_lengths(paths) if plain else lengths
        kept = paths[np.isin(blocks[batch], shown)]
        return [x.cpu().numpy() for x in (distances, lengths, converged, kept)]

    parts = zip(*context.map(work, len(blocks), "geodesics"), strict=True)
    distances, lengths, converged, paths = map(np.concatenate, parts)
    return Refinement(distances, lengths, converged, shown, paths)
