"""report.html: one file that needs no other, and no network."""

import base64
from pathlib import Path
from typing import Any

import yaml

from energymap.report.files import render
from energymap.report.page.data import Json
from energymap.report.page.words import meaning


def write_page(
    path: Path,
    view: Json,
    scores: dict[str, float],
    notes: list[str],
    figures: Path,
    config: dict[str, Any],
) -> None:
    """`view` is what the script draws, from `stages.explore`."""
    pictures = sorted(figures.glob("*.png"))
    render(
        "page/report.html.jinja",
        path,
        view=view,
        scores=[(name, _number(value), meaning(name)) for name, value in scores.items()],
        notes=notes,
        figures={file.stem: base64.b64encode(file.read_bytes()).decode() for file in pictures},
        config=yaml.safe_dump(config, sort_keys=False, allow_unicode=True),
    )


def _number(value: float) -> str:
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e9 else f"{value:.4g}"
