"""The paths that the report shows, taken from those that the run has already found."""

from dataclasses import dataclass

import numpy as np

from energymap.context import Context
from energymap.data.codecs.pca import Pca
from energymap.energies.transformer import Transformer
from energymap.metrics.forms import energies
from energymap.neighbours.polylines import plain_lengths, resample
from energymap.neighbours.sampling import sample
from energymap.neighbours.search import Index
from energymap.stages.fitted import FittedMap
from energymap.stages.refine import Refinement

WAYPOINTS = 33
_ANCHORS = 32
_COSTLY_ANCHORS = 12  # a transformer takes milliseconds a point, so it gets 2,500 of them
_NEIGHBOURS = 10


@dataclass(eq=False)
class Paths:
    anchors: np.ndarray  # (a,) points of the graph
    ends: np.ndarray  # (pairs, 2) rows of `anchors`
    points: np.ndarray  # (pairs, T, D)
    lengths: dict[str, np.ndarray]  # (pairs,) each
    converged: np.ndarray | None  # (pairs,), or None where the paths are graph routes
    energy: np.ndarray  # (2, pairs, samples): along the path, and along the straight line
    usual: np.ndarray  # the range of energy that holds 90% of the data


def anchor_paths(fitted: FittedMap, refined: Refinement | None, context: Context) -> Paths:
    """Between all pairs of the first anchors, which are spread over the data."""
    routing, data = fitted.routing, fitted.graph.points
    costly = isinstance(getattr(fitted.energy, "architecture", None), Transformer)
    anchors = routing.landmarks[routing.anchors][: _COSTLY_ANCHORS if costly else _ANCHORS]
    pairs = np.arange(len(routing.routes.nodes)) if refined is None else refined.shown
    kept = np.isin(routing.routes.nodes[pairs][:, [0, -1]], anchors).all(axis=1)
    pairs = pairs[kept]
    nodes = routing.routes.nodes[pairs]
    lines = context.tensor(data[nodes[:, [0, -1]]])
    paths = context.tensor(data[nodes] if refined is None else refined.paths[kept])
    lengths = {
        "path": plain_lengths(paths).cpu().numpy(),
        "straight": plain_lengths(lines).cpu().numpy(),
        "metric": (routing.routes if refined is None else refined).lengths[pairs],
    }
    points, straight = (resample(way, WAYPOINTS).cpu().numpy() for way in (paths, lines))
    step = 2 if costly else 1
    return Paths(
        anchors,
        (nodes[:, [0, -1], None] == anchors).argmax(axis=2),
        points,
        lengths,
        None if refined is None else refined.converged[pairs],
        np.stack([energies(fitted.energy, way[:, ::step], context) for way in (points, straight)]),
        np.quantile(energies(fitted.energy, sample(data, 256, 0), context), [0.05, 0.95]),
    )


def trace(
    waypoints: np.ndarray, points: np.ndarray, coordinates: np.ndarray, context: Context
) -> tuple[np.ndarray, np.ndarray]:
    """Where waypoints (m, D) lie among the `coordinates` of the points, and their nearest points.

    Each is written as a blend of its neighbours, and takes the same blend of their coordinates.
    `FittedMap.place` would cost dozens of energy evaluations for each.
    """
    codec = Pca().fit(points, None)
    waypoints, points = codec.encode(waypoints, context), codec.encode(points, context)
    near = Index(points).search(waypoints, _NEIGHBOURS)
    offsets, mapped = points[near] - waypoints[:, None], coordinates[near]
    gram = offsets @ offsets.transpose(0, 2, 1)
    gram /= np.trace(gram, axis1=1, axis2=2)[:, None, None].clip(min=np.finfo(float).tiny)
    # A neighbour on another fold of the data lies far away on the map, and must get no weight.
    apart = np.linalg.norm(mapped - mapped[:, :1], axis=2)
    stray = apart > 4 * np.median(apart, axis=1, keepdims=True)
    gram += np.where(stray, 1e6, 1e-2)[:, None] * np.eye(near.shape[1])
    weights = np.linalg.solve(gram, np.ones((*near.shape, 1)))
    return (weights * mapped).sum(axis=1) / weights.sum(axis=1), near[:, 0]
