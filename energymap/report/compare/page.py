"""A comparison as files: a page, the table as CSV, Markdown and LaTeX, and the maps as PDF."""

import base64
import os
from pathlib import Path
from urllib.parse import quote

from energymap.records import replacing
from energymap.report import palette
from energymap.report.compare import scores
from energymap.report.compare.groups import blocks, outcome
from energymap.report.compare.maps import galleries, write_pdf
from energymap.report.compare.runs import Run
from energymap.report.compare.table import LEGEND, Comparison, summarise
from energymap.report.files import as_text, render
from energymap.report.page.words import meaning

NAME = "comparison"


def write_comparison(comparison: Comparison, folder: Path) -> list[Path]:
    csv, page, pdf = (folder / f"{NAME}.{kind}" for kind in ("csv", "html", "pdf"))
    with replacing(csv) as partial:
        summarise(comparison.rows).map(as_text).rename(columns=as_text).to_csv(partial, index=False)
    tables = comparison.table().write(folder / NAME)
    found = galleries(comparison.rows)

    def link(run: Run, name: str) -> str | None:
        if (path := run.file(name)) is None:
            return None
        return quote(Path(os.path.relpath(path.resolve(), folder.resolve())).as_posix())

    render(
        "compare/compare.html.jinja",
        page,
        comparison=comparison,
        blocks=blocks(comparison.rows),
        cells=lambda row: comparison.cells[list(map(id, comparison.rows)).index(id(row))],
        names=[*comparison.shown, *(n for n in comparison.known if n not in comparison.shown)],
        galleries=found,
        legend=LEGEND,
        directions=scores.DIRECTIONS,
        shades=palette.SHADES,
        heading=scores.heading,
        meaning=meaning,
        outcome=outcome,
        link=link,
        base64=lambda content: base64.b64encode(content).decode(),
    )
    if not found:
        pdf.unlink(missing_ok=True)  # an earlier comparison's
        return [page, csv, *tables]
    write_pdf(found, pdf)
    return [page, csv, *tables, pdf]
