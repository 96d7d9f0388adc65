"""Which files a run leaves for people to read."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from energymap.report import figures
from energymap.report.files import write_embedding, write_scores
from energymap.report.findings import Findings
from energymap.report.page.write import write_page

Columns = dict[str, np.ndarray]


def write_results(
    folder: Path, embedding: np.ndarray, measures: Columns, given: Columns, scores: dict[str, float]
) -> None:
    for name in ("embedding.csv", "embedding.parquet"):
        write_embedding(folder / name, embedding, _joined(measures, given))
    write_scores(folder / "metrics.json", scores)


def write_report(folder: Path, findings: Findings, formats: Sequence[str]) -> None:
    if (scores := findings.measures.get("outlier_score")) is not None:
        columns = _joined({"outlier_score": scores}, findings.dataset.columns)
        write_embedding(folder / "outliers.csv", np.empty((len(scores), 0)), columns)
    drawn = figures.draw(findings)
    for name, figure in drawn.items():
        for suffix in dict.fromkeys(("png", *formats)):
            figures.save(figure, folder / "figures" / f"{name}.{suffix}")
    write_page(folder / "report.html", findings, drawn)


def _joined(ours: Columns, given: Columns) -> Columns:
    """A user's column with one of our names is kept under another."""
    return ours | {f"{name}_input" if name in ours else name: x for name, x in given.items()}
