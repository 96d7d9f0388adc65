"""The files of a run's folder that people and their programs read."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader

from energymap.records import replacing


def write_embedding(path: Path, embedding: np.ndarray, columns: dict[str, np.ndarray]) -> None:
    """As Parquet, with text exactly as it is, or else as CSV that is safe in a spreadsheet."""
    exact = path.suffix.lower() == ".parquet"
    table: dict[str, Any] = {f"z{i + 1}": axis for i, axis in enumerate(embedding.T)}
    for name, column in columns.items():
        heading = name if exact else as_text(name)
        while heading in table:
            heading += "_input"
        as_is = exact or column.dtype.kind in "fiub"
        table[heading] = column if as_is else list(map(as_text, column))
    with replacing(path) as partial:
        frame = pd.DataFrame(table)
        (frame.to_parquet if exact else frame.to_csv)(partial, index=False)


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
