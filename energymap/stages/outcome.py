"""What a run found, and the report stage that writes it to the run's folder."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from energymap.autoencoder.fitted import FittedAutoencoder
from energymap.context import Context
from energymap.data.dataset import Dataset
from energymap.stages.fitted import FittedMap
from energymap.stages.paths import distances_from
from energymap.stages.refine import Refinement

if TYPE_CHECKING:  # a fit that draws nothing must not wait for matplotlib
    from energymap.report.findings import Findings


@dataclass(eq=False)
class Outcome:
    dataset: Dataset
    embedding: np.ndarray  # (rows, n_components)
    scores: dict[str, float]
    notes: list[str]
    fitted: FittedMap | None = None  # a baseline has none
    refined: Refinement | None = None
    autoencoder: FittedAutoencoder | None = None
    trained_on: np.ndarray | None = None  # row numbers, if some were held out

    @property
    def models(self) -> list[FittedMap | FittedAutoencoder]:
        return [model for model in (self.fitted, self.autoencoder) if model is not None]

    def root_distances(self) -> dict[str, np.ndarray]:
        """The column that `dataset.root` asks for, if any."""
        if (root := self.dataset.root) is None:
            return {}
        if self.fitted is None:
            self.notes.append("dataset.root had no effect: only an energy map has distances.")
            return {}
        point = self.fitted.graph.points[self.fitted.node_of_row[[root]]]
        return {"distance_from_root": distances_from(self.fitted, point)[0]}

    def findings(self, context: Context, title: str, settings: dict[str, Any]) -> "Findings":
        from energymap.report.findings import Findings
        from energymap.stages.findings import gather

        found = Findings(self.dataset, self.embedding, self.scores, self.notes, title, settings)
        for model in self.models:
            gather(model, found, context, refined=self.refined, trained_on=self.trained_on)
        return found


def write_outcome(
    context: Context,
    outcome: Outcome,
    folder: Path,
    config: dict[str, Any],
    title: str = "energymap",
    formats: Sequence[str] = (),
    split: np.ndarray | None = None,
) -> None:
    """`formats` are the figures' besides PNG, and `split` (rows,) is the one that was scored."""
    from energymap.report.folder import write_report, write_results

    # The results first: a fault in a figure must not lose them.
    measures = outcome.root_distances()
    write_results(folder, outcome.embedding, measures, outcome.dataset.columns, outcome.scores)
    for model in outcome.models:
        model.save(folder / "model")
    findings = outcome.findings(context, title, config)
    findings.measures |= measures
    write_report(folder, findings if split is None else findings.with_split(split), formats)
