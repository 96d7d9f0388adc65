"""Uses of a saved model: as the start of another run, and to place new rows."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from energymap.autoencoder import fitted as autoencoder
from energymap.data.dataset import Dataset, Source
from energymap.data.names import key, listing
from energymap.data.preparation import Preparation, TablePreparation
from energymap.data.readers.assembly import TABLES
from energymap.data.readers.file import File
from energymap.errors import InputError
from energymap.records import Record
from energymap.report.compare.runs import FILE, Run
from energymap.stages.fitted import FittedMap
from energymap.stages.plan import Plan


@dataclass(eq=False)
class AlreadyFitted(Record):
    """Stands for the `encode` or `model` settings. The cache keys on its content."""

    result: Any
    takes_sparse = True

    def fit(self, *args: Any, **kwargs: Any) -> Any:
        return self.result


@dataclass(eq=False)
class AsFitted(Record):
    """Stands for the `dataset` settings, where the rows are to join a saved model's."""

    source: Source
    preparation: Preparation

    def load(self, seed: int) -> Dataset:
        if isinstance(self.source, File):
            return self.source.load(seed, self.preparation)
        dataset = self.source.load(seed)
        if not isinstance(self.preparation, TablePreparation):
            return dataset
        features = self.preparation.apply(dataset.features)
        return replace(dataset, features=features, preparation=self.preparation)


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
    return fitted.feature_names or (run.features if (run := run_of(folder)) else [])


def require_same_columns(folder: Path, dataset: Dataset) -> None:
    fitted = open_model(folder)
    width, names = fitted.n_features, columns_of(folder, fitted)
    if dataset.features.shape[1] != width:
        raise InputError(
            f"{folder} was fitted to {width} columns, and these rows have "
            f"{dataset.features.shape[1]}"
        )
    if names and list(map(key, dataset.feature_names)) not in ([], list(map(key, names))):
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
    fitted = open_model(folder)
    # A model without a preparation took its columns as they were.
    return AsFitted(source, fitted.preparation or Preparation(columns_of(folder, fitted)))


def as_recorded(dataset: dict[str, Any], run: Run) -> dict[str, Any]:
    """A run's `dataset` settings, with those that its release lacked set to what it did."""
    if "carry" in dataset or "drop" not in dataset or "annotations" not in dataset:
        return dataset
    is_table = Path(dataset["path"]).suffix.lower() in TABLES
    # `drop` kept its columns in the outputs, and no text or truth value was a feature.
    kept = {"carry": dataset["drop"], "drop": [], "scale": "none", "missing": "stop"}
    return dataset | kept | ({"features": run.features} if is_table and run.features else {})


def reuse(plan: Plan, folder: Path) -> Plan:
    if not isinstance(fitted := open_model(folder), FittedMap):
        raise InputError(f"{folder} holds an autoencoder, and saved= needs an energy")
    return replace(plan, encode=AlreadyFitted(fitted.codec), model=AlreadyFitted(fitted.energy))
