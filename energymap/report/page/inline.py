"""The page as a value, which a notebook shows in place."""

import tempfile
from dataclasses import dataclass, field
from html import escape
from pathlib import Path

from energymap.report.figures import draw
from energymap.report.findings import Findings
from energymap.report.page.write import write_page


@dataclass
class Report:
    """What `model.report` returns. As a cell's last value, it shows itself in Jupyter."""

    html: str = field(repr=False)
    path: Path | None  # where it was saved, if anywhere

    @classmethod
    def of(cls, findings: Findings, path: Path | None) -> "Report":
        with tempfile.TemporaryDirectory() as scratch:
            write_page(file := path or Path(scratch) / "report.html", findings, draw(findings))
            return cls(file.read_text(encoding="utf-8"), path)

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles and ids apart from those of the notebook.
        return (
            f'<iframe srcdoc="{escape(self.html)}" sandbox="allow-scripts allow-downloads" '
            'title="energymap report" style="width: 100%; height: 46rem; border: 0"></iframe>'
        )
