"""Run folders of release 0.1.0, whose configs name our classes by module."""

import json
from dataclasses import replace
from typing import Any

from scipy.sparse import issparse

from energymap.data.dataset import Dataset
from energymap.data.loading import MAX_VALUES
from energymap.pipeline.config.schemas import TARGET
from energymap.pipeline.saved import as_recorded
from energymap.records import _digest as digest
from energymap.records import _pack as pack
from energymap.report.compare.runs import Run

_FIELDS = ("features", "columns", "label", "truth", "shape", "curve", "unit")


def is_released(config: dict[str, Any]) -> bool:
    return config["trainer"][TARGET].startswith("energymap.")


def upgrade(config: dict[str, Any], run: Run) -> list[str]:
    """Rewrite a released run's config and choices in today's terms, and say what that changes."""
    config["dataset"] = as_recorded(config["dataset"], run)
    notes = []
    if "graph" in run.settings:
        notes.append("The method has changed since this run, so its map and scores will differ.")
    return notes


def data_fingerprint(dataset: Dataset) -> str:
    """A hash of the rows and of what is known about them, as in a run's `data`.

    It hashes what format 1 stored of a data set, so it is equal for equal data in any release.
    """
    content = {name: getattr(dataset, name) for name in _FIELDS}
    content |= {"notes": [], "feature_names": dataset.feature_names}
    kind = "energymap.data.dataset:Dataset"
    if hasattr(dataset, "settled"):
        kind, content["settled"] = "energymap.data.content:FileDataset", dataset.settled
    arrays: dict[str, Any] = {}
    return digest(json.dumps({"record": kind, "fields": pack(content, arrays)["dict"]}), arrays)


def had_fingerprint(dataset: Dataset, recorded: str) -> bool:
    """Whether a released run, which made sparse rows dense, recorded this for the same data."""
    rows: Any = dataset.features
    if not issparse(rows) or rows.shape[0] * rows.shape[1] > MAX_VALUES:
        return False
    return data_fingerprint(replace(dataset, features=rows.toarray())) == recorded
