"""Scores and remarks that only a geodesic map has."""

import numpy as np
from scipy.spatial.distance import cdist

from energymap.context import Context
from energymap.evaluation.scores import stress
from energymap.graph.landmarks import corrected
from energymap.metrics.forms import PROBES, energies
from energymap.neighbours.polylines import resample
from energymap.neighbours.sampling import sample
from energymap.stages.fitted import FittedMap
from energymap.stages.refine import Refinement

_PROFILE = 33  # samples along a path
_CHANGED = 1e-3


def assess(fitted: FittedMap, refined: Refinement | None, context: Context) -> dict[str, float]:
    routing, embedded = fitted.routing, fitted.embedded
    nodes = sample(np.arange(len(fitted.graph.points)), 5000, 0)
    before = routing.distances[:, nodes]
    after = corrected(before, embedded.correction)
    mapped = cdist(embedded.coordinates[routing.landmarks], embedded.coordinates[nodes])
    scores = {
        "stress": stress(after, mapped),
        "negative_eigenvalue_share": embedded.layout.triangulation.negative_share,
        "graph_pieces": fitted.graph.pieces,
        "vetoed_edges": fitted.graph.vetoed,
        "local_spacings": fitted.graph.scales is not None,
        "landmarks": len(routing.landmarks),
        "refined_pairs": 0 if refined is None else len(refined.lengths),
    }
    if refined is not None:
        scores["converged_share"] = refined.converged.mean()
        scores["refined_over_route"] = np.median(refined.shrinkage)
        scores["distances_changed_share"] = np.mean(np.abs(after - before) > _CHANGED * before)
    for kind, profile in energy_profiles(fitted, refined, context).items():
        scores[f"energy_{kind}"] = profile.mean()
    scores |= getattr(fitted.energy, "scores", {})
    return {name: float(value) for name, value in scores.items()}


def example_paths(
    fitted: FittedMap, refined: Refinement | None, context: Context
) -> dict[str, np.ndarray]:
    """The same pairs of anchors joined in each way: (pairs, samples, D) by kind."""
    nodes = fitted.routing.routes.nodes
    pairs = np.arange(len(nodes)) if refined is None else refined.shown
    some = sample(np.arange(len(pairs)), 32, 0)
    routes = fitted.graph.points[nodes[pairs[some]]]
    paths = {"straight": routes[:, [0, -1]], "route": routes}
    if refined is not None:
        paths["geodesic"] = refined.paths[some]
    return {k: resample(context.tensor(path), _PROFILE).cpu().numpy() for k, path in paths.items()}


def energy_profiles(
    fitted: FittedMap, refined: Refinement | None, context: Context
) -> dict[str, np.ndarray]:
    """The energy of the data (n,), and along each kind of path (pairs, samples)."""
    places = {"data": sample(fitted.graph.points, PROBES // 4, 0)}
    places |= example_paths(fitted, refined, context)
    return {kind: energies(fitted.energy, points, context) for kind, points in places.items()}


def remarks(fitted: FittedMap, refined: Refinement | None) -> list[str]:
    notes = list(getattr(fitted.energy, "warnings", []))
    if copies := len(fitted.node_of_row) - len(fitted.graph.points):
        notes.append(f"Rows that repeat an earlier one share its coordinates: {copies:,}.")
    if fitted.graph.pieces > 1:
        notes.append(
            f"The neighbour graph had {fitted.graph.pieces} pieces. They were joined across "
            "their narrowest gaps, which flattens each piece and says little of their "
            "arrangement. For clusters, embed=neighbour draws a better map."
        )
    if fitted.graph.scales is not None:
        notes.append("Distances are counted in local spacings, which made them flatter.")
    if refined is not None and fitted.embedded.correction is None:
        notes.append("The map keeps the graph's distances: the refined ones were no flatter.")
    if refined is not None and refined.converged.mean() < 0.5:
        notes.append(
            f"Only {refined.converged.sum()} of {len(refined.converged)} refined paths converged."
        )
    return notes
