"""The files of a run's folder that people and their programs read."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader

from energymap.records import replacing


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
