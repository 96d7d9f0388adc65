"""Which files a run leaves for people to read."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from energymap.report import figures
from energymap.report.files import write_embedding, write_scores
from energymap.report.findings import Findings
from energymap.report.page.write import write_page


def write_results(
    folder: Path, embedding: np.ndarray, columns: dict[str, np.ndarray], scores: dict[str, float]
) -> None:
    for name in ("embedding.csv", "embedding.parquet"):
        write_embedding(folder / name, embedding, columns)
    write_scores(folder / "metrics.json", scores)


def write_report(folder: Path, findings: Findings, formats: Sequence[str]) -> None:
    if (scores := findings.measures.get("outlier_score")) is not None:
        own = findings.dataset.columns
        others = {f"{n}_input" if n == "outlier_score" else n: own[n] for n in own}
        no_axes = np.empty((len(scores), 0))
        write_embedding(folder / "outliers.csv", no_axes, {"outlier_score": scores} | others)
    drawn = figures.draw(findings)
    for name, figure in drawn.items():
        for suffix in dict.fromkeys(("png", *formats)):
            figures.save(figure, folder / "figures" / f"{name}.{suffix}")
    write_page(folder / "report.html", findings, drawn)
