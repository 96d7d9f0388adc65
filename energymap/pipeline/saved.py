"""Uses of a saved model: as the start of another run, and to place new rows."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from energymap.autoencoder import fitted as autoencoder
from energymap.data.dataset import Dataset
from energymap.data.roles import listing
from energymap.errors import InputError
from energymap.records import Record
from energymap.report.compare_runs import FILE, Run
from energymap.stages.fitted import FittedMap
from energymap.stages.plan import Plan


@dataclass(eq=False)
class AlreadyFitted(Record):
    """Stands for the `encode` or `model` settings. The cache keys on its content."""

    result: Any

    def fit(self, *args: Any, **kwargs: Any) -> Any:
        return self.result


def open_model(folder: Path) -> FittedMap | autoencoder.FittedAutoencoder:
    """`folder` is a run's, or the model/ within it."""
    if not folder.is_dir():
        raise InputError(f"there is no saved model at {folder}")
    home = folder / "model" if (folder / "model").is_dir() else folder
    if (home / autoencoder.FILE).is_file():
        return autoencoder.FittedAutoencoder.load(home)
    return FittedMap.load(home)


def run_of(folder: Path) -> Run | None:
    """The run that saved the model, unless model/ was taken out of its folder."""
    home = folder.parent if folder.name == "model" else folder
    return Run.open(home) if (home / FILE).is_file() else None


def require_same_columns(folder: Path, dataset: Dataset) -> None:
    run, width = run_of(folder), open_model(folder).n_features
    if dataset.features.shape[1] != width:
        raise InputError(
            f"{folder} was fitted to {width} columns, and these rows have "
            f"{dataset.features.shape[1]}"
        )
    if run and run.features and dataset.feature_names not in ([], run.features):
        raise InputError(
            f"{folder} was fitted to the columns {listing(run.features)}. Name them, in that "
            "order, in dataset.features."
        )


def reuse(plan: Plan, folder: Path) -> Plan:
    if not isinstance(fitted := open_model(folder), FittedMap):
        raise InputError(f"{folder} holds an autoencoder, and saved= needs an energy")
    return replace(plan, encode=AlreadyFitted(fitted.codec), model=AlreadyFitted(fitted.energy))
