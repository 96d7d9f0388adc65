"""What a run found, and the report stage that writes it to the run's folder."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from energymap.autoencoder.fitted import FittedAutoencoder
from energymap.context import Context
from energymap.data.dataset import Dataset
from energymap.geometry.geodesics import solve_all
from energymap.metrics.forms import energies
from energymap.metrics.length import path_lengths
from energymap.report import codes, figures
from energymap.report.files import write_embedding, write_scores
from energymap.report.page.write import write_page
from energymap.stages.assess import energy_profiles
from energymap.stages.explore import explore
from energymap.stages.fitted import FittedMap
from energymap.stages.image_figures import draw_images
from energymap.stages.refine import Refinement


@dataclass(eq=False)
class Outcome:
    dataset: Dataset
    embedding: np.ndarray  # (rows, n_components)
    scores: dict[str, float]
    notes: list[str]
    fitted: FittedMap | None = None  # a baseline has none
    refined: Refinement | None = None
    autoencoder: FittedAutoencoder | None = None
    trained_on: np.ndarray | None = None  # row numbers, if some were held out


def write_outcome(context: Context, outcome: Outcome, folder: Path, config: dict[str, Any]) -> None:
    # The results first: a fault in a figure must not lose them.
    write_embedding(folder / "embedding.csv", outcome.embedding, outcome.dataset.columns)
    write_scores(folder / "metrics.json", outcome.scores)
    fitted, shown, pictures = outcome.fitted, outcome.dataset, folder / "figures"
    if fitted is not None:
        fitted.save(folder / "model")
    warnings = getattr(fitted and fitted.energy, "warnings", [])
    if outcome.autoencoder is not None:
        outcome.autoencoder.save(folder / "model")
        codes.draw(
            outcome.autoencoder, outcome.embedding, shown, outcome.trained_on, pictures, context
        )
    else:
        figures.save(
            figures.the_map(outcome.embedding, outcome.dataset, warnings), pictures / "map.png"
        )
    if fitted is not None:
        profiles = energy_profiles(fitted, outcome.refined, context)
        figures.save(figures.energy_along_paths(profiles), pictures / "path_energy.png")
        if fitted.graph.points.shape[1] == 2:
            _draw_starts(fitted, pictures / "geodesics.png", context)
        outcome.notes += draw_images(fitted, outcome.dataset, pictures, context)
        scores = fitted.outlier_scores(fitted.graph.points, context)[fitted.node_of_row]
        write_embedding(
            folder / "outliers.csv", np.empty((len(scores), 0)), {"outlier_score": scores}
        )
        shown = replace(shown, columns={"outlier_score": scores} | shown.columns)
    view = explore(context, shown, outcome.embedding, fitted, outcome.refined)
    write_page(folder / "report.html", view, outcome.scores, outcome.notes, pictures, config)


def _draw_starts(fitted: FittedMap, path: Path, context: Context) -> None:
    """The paper's Figure 2, for the routes that a straight line serves worst."""
    routes, points = fitted.routing.routes, fitted.graph.points
    ends = points[routes.nodes[:, [0, -1]]]
    detour = np.linalg.norm(np.diff(points[routes.nodes], axis=1), axis=2).sum(axis=1)
    detour -= np.linalg.norm(ends[:, 0] - ends[:, 1], axis=1)
    pair = np.argsort(detour)[[int(0.85 * len(detour))]]
    nodes, tensor = routes.nodes[pair], context.tensor(points)
    straight = solve_all(fitted.solver, fitted.metric, tensor, nodes[:, [0, -1]], None)
    refined = solve_all(fitted.solver, fitted.metric, tensor, nodes, routes.lengths[pair])
    panels = {
        "Refined from a straight start": (straight.paths[0].cpu().numpy(), straight.lengths.item()),
        "Graph route": (points[nodes[0]], path_lengths(fitted.metric, tensor[nodes]).item()),
        "Refined from the graph route": (refined.paths[0].cpu().numpy(), refined.lengths.item()),
    }
    landscape = figures.starts(points, lambda grid: energies(fitted.energy, grid, context), panels)
    figures.save(landscape, path)
