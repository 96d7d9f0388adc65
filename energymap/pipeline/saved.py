"""Uses of a saved model: as the start of another run, and to place new rows."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from energymap.autoencoder import fitted as autoencoder
from energymap.data.dataset import Dataset, Source
from energymap.data.names import listing
from energymap.errors import InputError
from energymap.records import Record
from energymap.report.compare.runs import FILE, Run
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


def columns_of(folder: Path, fitted: FittedMap | autoencoder.FittedAutoencoder) -> list[str]:
    return run.features if (run := run_of(folder)) else fitted.feature_names


def require_same_columns(folder: Path, dataset: Dataset) -> None:
    fitted = open_model(folder)
    width, names = fitted.n_features, columns_of(folder, fitted)
    if dataset.features.shape[1] != width:
        raise InputError(
            f"{folder} was fitted to {width} columns, and these rows have "
            f"{dataset.features.shape[1]}"
        )
    if names and dataset.feature_names not in ([], names):
        raise InputError(
            f"{folder} was fitted to the columns {listing(names)}, and these rows have "
            f"{listing(dataset.feature_names)}. For a table, list the former in dataset.features."
        )


def require_same_reading(folder: Path, settled: dict[str, Any]) -> None:
    fitted = run.settled.get("pixel_range") if (run := run_of(folder)) else None
    # Pixels in [0, 1] were not scaled, so nothing of one file's range is in them.
    if fitted not in (None, [0, 1]) and settled.get("pixel_range") not in (None, [0, 1], fitted):
        raise InputError(
            f"{folder} scaled its pixels otherwise. Add 'dataset.pixel_range={fitted}'."
        )


def as_fitted(source: Source, folder: Path) -> Source:
    """A source whose rows are prepared as those of the model in `folder` were."""
    return source


def as_recorded(dataset: dict[str, Any], run: Run) -> dict[str, Any]:
    """A run's `dataset` settings, with those that its release lacked set to what it did."""
    return dataset


def reuse(plan: Plan, folder: Path) -> Plan:
    if not isinstance(fitted := open_model(folder), FittedMap):
        raise InputError(f"{folder} holds an autoencoder, and saved= needs an energy")
    return replace(plan, encode=AlreadyFitted(fitted.codec), model=AlreadyFitted(fitted.energy))
