"""report.html: one file that needs no other, and no network."""

from collections.abc import Mapping
from pathlib import Path

import yaml
from matplotlib.figure import Figure

from energymap.report.figures import preview
from energymap.report.files import render
from energymap.report.findings import Findings
from energymap.report.page.packing import address, size
from energymap.report.page.script import modules
from energymap.report.page.view import view_of
from energymap.report.page.words import meaning
from energymap.report.summary import headlines

MOST_BYTES = 24_500_000  # with the template, under 25 MB


def write_page(path: Path, findings: Findings, figures: Mapping[str, Figure]) -> None:
    said = " ".join([findings.method, *findings.cautions])
    parts = {
        "title": findings.title,
        "method": findings.method,
        "keeps_distances": bool(findings.geometry and findings.geometry.keeps_distances),
        "cautions": findings.cautions,
        "notes": [note for note in findings.notes if note not in said],
        "headlines": headlines(findings.scores),
        "scores": [(name, _number(x), meaning(name)) for name, x in findings.scores.items()],
        "figures": [(name, address(preview(f), "image/png")) for name, f in figures.items()],
        "config": yaml.safe_dump(findings.settings, sort_keys=False, allow_unicode=True),
        "modules": {name: address(code, "text/javascript") for name, code in modules().items()},
    }
    view = view_of(findings, MOST_BYTES - size(parts))
    render("page/report.html.jinja", path, view=view, **parts)


def _number(value: float) -> str:
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e9 else f"{value:.4g}"
