"""A comparison as files: its table as CSV, and a page with the maps side by side."""

import base64
from pathlib import Path

from energymap.records import replacing
from energymap.report.compare.runs import Run
from energymap.report.compare.table import Row, readable, summarise
from energymap.report.files import as_text, render


def write_comparison(rows: list[Row], folder: Path, scores: list[str] | None = None) -> list[Path]:
    table = summarise(rows)
    csv, page = folder / "comparison.csv", folder / "comparison.html"
    with replacing(csv) as partial:
        table.map(as_text).rename(columns=as_text).to_csv(partial, index=False)
    shown = readable(table, scores)
    render(
        "compare/compare.html.jinja",
        page,
        columns=list(shown),
        cells=shown.to_numpy().tolist(),
        maps=[(row.title, [_picture(run) for run in row.runs]) for row in rows],
    )
    return [csv, page]


def _picture(run: Run) -> tuple[int, str]:
    path = run.folder / "figures" / "map.png"
    png = base64.b64encode(path.read_bytes()).decode() if path.is_file() else ""
    return run.settings["seed"], png
