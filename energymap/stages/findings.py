"""From a fitted model to the plain records that its figures and its page are made from."""

from functools import singledispatch
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from energymap.autoencoder.fitted import FittedAutoencoder
from energymap.context import Context
from energymap.energies.transformer import Transformer
from energymap.geometry.geodesics import solve_all
from energymap.graph.routes import walk
from energymap.metrics.forms import energies
from energymap.metrics.length import path_lengths
from energymap.neighbours.polylines import resample
from energymap.neighbours.sampling import sample
from energymap.report.codes import Branches, Reconstructions
from energymap.report.figures import Landscape, PathEnergies
from energymap.report.findings import Findings, Geometry, RefinedPaths
from energymap.report.page import words
from energymap.stages.assess import cautions, remarks
from energymap.stages.fitted import FittedMap
from energymap.stages.image_figures import image_panels
from energymap.stages.paths import route_costs
from energymap.stages.refine import Refinement

_PLOTTED_PAIRS = 32
_SAMPLES = 33  # along a path
_COSTLY_ANCHORS, _COSTLY_SAMPLES = 12, 17  # a transformer takes milliseconds a point
_GRID = 140  # steps along each side of the energy's landscape
_RECONSTRUCTIONS = 12


@singledispatch
def gather(model: Any, findings: Findings, context: Context, **run: Any) -> None:
    """Add what the model knows to the findings. `run` holds the other fields of the outcome."""
    raise TypeError(f"a {type(model).__name__} has no report")


@gather.register
def _of_a_map(
    fitted: FittedMap,
    findings: Findings,
    context: Context,
    refined: Refinement | None = None,
    **run: Any,
) -> None:
    graph, embedded = fitted.graph, fitted.embedded
    method, keeps = embedded.method, embedded.keeps_distances
    costs = route_costs(fitted)
    paths, path_energies = _anchor_paths(fitted, refined, costs, context)
    reading = remarks(fitted, refined)[0] if keeps or method == "neighbour" else None
    findings.method, findings.cautions = words.layout(method, reading), cautions(fitted, refined)
    findings.warnings = getattr(fitted.energy, "warnings", [])
    findings.measures["outlier_score"] = fitted.fitted_outlier_scores
    findings.geometry = Geometry(
        graph.points,
        fitted.node_of_row,
        costs,
        fitted.routing.landmarks,
        fitted.distances(),
        method,
        keeps,
        paths,
    )
    findings.illustrations.append(path_energies)
    if graph.points.shape[1] == 2:
        findings.illustrations.append(_landscape(fitted, costs, context))
    findings.images, notes = image_panels(fitted, findings.dataset, context)
    findings.notes += notes


@gather.register
def _of_an_autoencoder(
    fitted: FittedAutoencoder,
    findings: Findings,
    context: Context,
    trained_on: np.ndarray | None = None,
    **run: Any,
) -> None:
    branches, dataset = Branches(list(fitted.architecture.curvatures)), findings.dataset
    findings.method = words.code(fitted.code_width)
    findings.axis_names = branches.axis_names(fitted.code_width)
    findings.illustrations.append(branches)
    if dataset.shape and dataset.shape[0] in (1, 3):
        rows = np.arange(len(findings.embedding))
        unseen = rows if trained_on is None else np.setdiff1d(rows, trained_on)
        rows = sample(unseen, _RECONSTRUCTIONS, 0)
        images = dataset.features[rows]
        decoded = fitted.inverse_transform(findings.embedding[rows], context)
        if fitted.scaling.directions:  # the code holds no brightness
            decoded *= np.linalg.norm(images, axis=1, keepdims=True)
        pairs = np.stack([images, decoded]).reshape(2, -1, *dataset.shape)
        findings.illustrations.append(Reconstructions(pairs))


def _anchor_paths(
    fitted: FittedMap, refined: Refinement | None, costs: csr_array, context: Context
) -> tuple[RefinedPaths | None, PathEnergies]:
    """The page and the figure share one evaluation of the energy along the paths."""
    routing, points = fitted.routing, fitted.graph.points
    costly = isinstance(getattr(fitted.energy, "architecture", None), Transformer)

    def along(paths: np.ndarray) -> np.ndarray:
        even = resample(context.tensor(paths), _COSTLY_SAMPLES if costly else _SAMPLES)
        return energies(fitted.energy, even.cpu().numpy(), context)

    def routes(ends: np.ndarray) -> np.ndarray:
        return points[walk(costs, ends[:, 0], ends[:, 1])]

    data = energies(fitted.energy, sample(points, 256, 0), context)
    if refined is None:
        ends = routing.routes.nodes[:_PLOTTED_PAIRS, [0, -1]]
        profiles = {"straight": along(points[ends]), "route": along(routes(ends))}
        return None, PathEnergies(data, profiles)
    anchors = routing.landmarks[routing.anchors][: _COSTLY_ANCHORS if costly else None]
    kept = np.isin(routing.routes.nodes[refined.shown][:, [0, -1]], anchors).all(axis=1)
    pairs, waypoints = refined.shown[kept], refined.paths[kept]
    ends = routing.routes.nodes[pairs][:, [0, -1]]
    energy = np.stack([along(waypoints), along(waypoints[:, [0, -1]])])
    lengths, converged = refined.lengths[pairs], refined.converged[pairs]
    paths = RefinedPaths(ends, waypoints, lengths, converged, energy, data)
    some = slice(_PLOTTED_PAIRS)  # these start from few anchors, so they take few searches
    profiles = {"straight": energy[1, some], "route": along(routes(ends[some]))}
    return paths, PathEnergies(data, profiles | {"geodesic": energy[0, some]})


def _landscape(fitted: FittedMap, costs: csr_array, context: Context) -> Landscape:
    """With one of the routes that a straight line serves worst."""
    routes, points = fitted.routing.routes, fitted.graph.points
    ends = points[routes.nodes[:, [0, -1]]]
    detour = np.linalg.norm(np.diff(points[routes.nodes], axis=1), axis=2).sum(axis=1)
    detour -= np.linalg.norm(ends[:, 0] - ends[:, 1], axis=1)
    pair = routes.nodes[np.argsort(detour)[[int(0.85 * len(detour))]]]
    nodes, tensor = walk(costs, pair[:, 0], pair[:, -1]), context.tensor(points)
    straight = solve_all(fitted.solver, fitted.metric, tensor, nodes[:, [0, -1]], None)
    refined = solve_all(fitted.solver, fitted.metric, tensor, nodes, None)
    paths = {
        "Refined from a straight start": (straight.paths[0].cpu().numpy(), straight.lengths.item()),
        "Graph route": (points[nodes[0]], path_lengths(fitted.metric, tensor[nodes]).item()),
        "Refined from the graph route": (refined.paths[0].cpu().numpy(), refined.lengths.item()),
    }
    margin = 0.06 * np.ptp(points, axis=0).max()
    sides = np.linspace(points.min(axis=0) - margin, points.max(axis=0) + margin, _GRID)
    grid = np.stack(np.meshgrid(*sides.T), axis=-1)
    return Landscape(points, sides, energies(fitted.energy, grid, context), paths)
