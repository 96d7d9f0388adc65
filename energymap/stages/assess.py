"""Scores and remarks that only a geodesic map has."""

import numpy as np

from energymap.context import Context
from energymap.graph.landmarks import corrected
from energymap.graph.net import Net
from energymap.metrics.forms import PROBES, energies
from energymap.neighbours.polylines import resample
from energymap.neighbours.sampling import sample
from energymap.stages.fitted import FittedMap
from energymap.stages.refine import Refinement

_PROFILE = 33  # samples along a path
_CHANGED = 1e-3
_DOUBTFUL = 0.04  # distortion
_CRUMB = 5  # neighbourhoods in a piece


def assess(fitted: FittedMap, refined: Refinement | None, context: Context) -> dict[str, float]:
    routing, embedded = fitted.routing, fitted.embedded
    scores = {
        "stress": embedded.stress,
        "distortion": fitted.graph.distortion,
        "keeps_distances": embedded.keeps_distances,
        "negative_eigenvalue_share": embedded.layout.triangulation.negative_share,
        "graph_pieces": fitted.graph.pieces,
        "local_spacings": fitted.graph.scales is not None,
        "landmarks": len(routing.landmarks),
        "refined_pairs": 0 if refined is None else len(refined.lengths),
    }
    if refined is not None:
        before = routing.distances[:, sample(np.arange(len(fitted.graph.points)), 5000, 0)]
        change = np.abs(corrected(before, embedded.correction) - before)
        scores["converged_share"] = refined.converged.mean()
        scores["refined_over_route"] = np.median(refined.shrinkage)
        scores["distances_changed_share"] = np.mean(change > _CHANGED * before)
    for kind, profile in energy_profiles(fitted, refined, context).items():
        scores[f"energy_{kind}"] = profile.mean()
    scores |= getattr(fitted.energy, "scores", {})
    return {name: float(value) for name, value in scores.items() if value is not None}


def example_paths(
    fitted: FittedMap, refined: Refinement | None, context: Context
) -> dict[str, np.ndarray]:
    """The same pairs of anchors joined in each way: (pairs, samples, D) by kind."""
    nodes = fitted.routing.with_routes(fitted.graph).routes.nodes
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
    """How the map was made, and then the `cautions`."""
    graph, embedded = fitted.graph, fitted.embedded
    notes = []
    if embedded.method == "neighbour":
        notes.append(
            "The map lays out neighbours: read who is near whom and the rough arrangement, and "
            "not the distances or the widths of gaps."
        )
    elif embedded.keeps_distances:
        unit = "" if graph.scales is None else ", counted in local spacings"
        notes.append(f"Distances on the map can be read as distances along the data{unit}.")
    else:
        notes.append("Distances on the map are only part of those between the rows.")
    if copies := len(fitted.node_of_row) - len(graph.points):
        notes.append(f"Rows that repeat an earlier one share its coordinates: {copies:,}.")
    return notes + cautions(fitted, refined)


def cautions(fitted: FittedMap, refined: Refinement | None) -> list[str]:
    """Why the map may mislead. Python gives these as warnings."""
    graph, embedded = fitted.graph, fitted.embedded
    notes = list(getattr(fitted.energy, "warnings", []))
    by_distances = embedded.method != "neighbour"
    # Separate clusters are what the neighbour layout is for. Crumbs of a few rows are not.
    crumbs = len(graph.points) < _CRUMB * graph.pieces * fitted.linking.count(len(graph.points))
    if graph.pieces > 1 and graph.unfolding is None and (by_distances or crumbs):
        advice = "embed=neighbour draws clusters better" if by_distances else "raise n_neighbors"
        notes.append(
            f"The neighbour graph had {graph.pieces} pieces, which were joined across their "
            f"narrowest gaps, so their arrangement on the map is only rough: {advice}."
        )
    if by_distances and not embedded.keeps_distances and graph.unfolding is None:
        notes.append(
            f"The distances do not fit the map's dimensions (stress {embedded.stress:.2f}). "
            "Ask for more components, or for embed=neighbour."
        )
    if by_distances and isinstance(graph.unfolding, Net) and (graph.distortion or 0) > _DOUBTFUL:
        notes.append(
            "The map may be torn or folded: it distorts the distances between neighbours by "
            f"{graph.distortion:.1%} of its extent. Compare it with embed=neighbour."
        )
    if refined is not None and refined.converged.mean() < 0.5:
        notes.append(
            f"Only {refined.converged.sum()} of {len(refined.converged)} refined paths converged."
        )
    return notes
