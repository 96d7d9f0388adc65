"""The W&B dashboard, over the keys that every run logs."""

from typing import Any

from energymap.errors import InputError
from energymap.stages.energy_map import STAGES

SCORES = ("unexplained", "trustworthiness", "continuity", "knn_accuracy", "stress")
FIGURES = ("map", "path_energy", "geodesics")
CURVES = ("train_loss", "validation_loss")


def workspace(entity: str, project: str) -> Any:
    """Built offline. Only its `save()` contacts W&B."""
    try:
        import wandb_workspaces.reports.v2 as panels
        import wandb_workspaces.workspaces as views
    except ImportError as error:
        raise InputError("the dashboard needs: pip install wandb-workspaces") from error

    sections: dict[str, list[Any]] = {
        "Scores": [panels.BarPlot(title=name, metrics=[f"scores/{name}"]) for name in SCORES],
        "Maps": [panels.MediaBrowser(media_keys=[f"figures/{name}"]) for name in FIGURES],
        "Training": [panels.LinePlot(x="train/step", y=[f"train/{name}"]) for name in CURVES],
        "Runs": [
            panels.BarPlot(title="Seconds", metrics=[f"seconds/{stage}" for stage in STAGES]),
            panels.RunComparer(diff_only=True),
            panels.WeavePanelSummaryTable(table_name="embedding"),
        ],
    }
    return views.Workspace(
        entity=entity,
        project=project,
        name="energymap",
        sections=[views.Section(name, panels=it, is_open=True) for name, it in sections.items()],
    )
