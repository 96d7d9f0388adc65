"""The files of a run's folder that people and their programs read."""

import base64
import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml
from jinja2 import Environment, PackageLoader

from energymap.records import replacing

MEANINGS = {
    "unexplained": "Share of the known coordinates' variance that the map misses. 0 is best.",
    "spearman": "Rank agreement of z1 with the known coordinate. 1 is best.",
    "trustworthiness": "Neighbours in the map are neighbours in the data. 1 is best.",
    "continuity": "Neighbours in the data stay neighbours in the map. 1 is best.",
    "knn_accuracy": "Share of rows whose neighbours in the map vote for their label.",
    "stress": "Relative error of the map's distances against the geodesic ones. 0 is best.",
    "negative_eigenvalue_share": "How far the distances are from those of any flat space.",
    "graph_pieces": "Parts of the neighbour graph before they were bridged.",
    "landmarks": "Points whose distances to all others were embedded.",
    "refined_pairs": "Paths that were refined.",
    "converged_share": "Share of the refined paths that met the solver's tolerance.",
    "refined_over_route": "Median length of a refined path over that of its graph route.",
    "distances_changed_share": "Share of the embedded distances that refinement moved by 0.1%.",
    "energy_data": "Mean energy of the data.",
    "energy_straight": "Mean energy along straight lines between anchors.",
    "energy_route": "Mean energy along their graph routes.",
    "energy_geodesic": "Mean energy along their refined geodesics.",
    "linear_accuracy": "Share of held-out rows that logistic regression on the code gets right.",
    "probe_accuracy": "The same for the classifier that validated best: linear, kNN or SVM.",
    "finetuned_accuracy": "The same for a copy of the encoder that was trained with the labels.",
    "code_columns": "Columns of the code.",
    "code_spread": "Typical distance from the mean code in the narrower branch. 0 is collapse.",
    "code_rank": "How many axes share that branch's variance.",
    "ball_radius": "Mean distance of the code from the ball's centre. The edge is at 1.",
    "clipped_share": "Share of rows that reach the ball's edge in any layer of the encoder.",
}


def write_embedding(path: Path, embedding: np.ndarray, columns: dict[str, np.ndarray]) -> None:
    table = pd.DataFrame(embedding, columns=[f"z{i + 1}" for i in range(embedding.shape[1])])
    for name, column in columns.items():
        heading = as_text(name)
        while heading in table:
            heading += "_input"
        table[heading] = column if column.dtype.kind in "fiub" else list(map(as_text, column))
    with replacing(path) as partial:
        table.to_csv(partial, index=False)


def as_text(cell: Any) -> Any:
    """Keep a spreadsheet from running a user's text as a formula."""
    if not isinstance(cell, str) or not cell.lstrip(" ").startswith(tuple("=+-@\t\r")):
        return cell
    return cell if cell[1:].replace(".", "", 1).isdigit() and cell[0] == "-" else f"'{cell}"


def write_scores(path: Path, scores: dict[str, float]) -> None:
    with replacing(path) as partial:
        partial.write_text(json.dumps(scores, indent=2) + "\n")


def render(template: str, path: Path, **values: Any) -> None:
    pages = Environment(loader=PackageLoader("energymap.report", "."), autoescape=True)
    with replacing(path) as partial:
        partial.write_text(pages.get_template(template).render(values), encoding="utf-8")


def write_page(
    path: Path, scores: dict[str, float], notes: list[str], figures: Path, config: dict[str, Any]
) -> None:
    """One file that needs no other."""
    pictures = sorted(figures.glob("*.png"), key=lambda file: (file.stem != "map", file.stem))
    render(
        "report.html.jinja",
        path,
        scores=[(name, value, MEANINGS.get(name, "")) for name, value in scores.items()],
        notes=notes,
        figures={file.stem: base64.b64encode(file.read_bytes()).decode() for file in pictures},
        config=yaml.safe_dump(config, sort_keys=False, allow_unicode=True),
    )
