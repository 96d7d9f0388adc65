"""Run folders of release 0.1.0, whose configs name our classes by module."""

import json
from typing import Any

from energymap.data.dataset import Dataset
from energymap.pipeline.config.schemas import TARGET
from energymap.pipeline.saved import as_recorded
from energymap.records import digest, pack
from energymap.report.compare.runs import Run

_FIELDS = ("features", "columns", "label", "truth", "shape", "curve", "unit")


class ReleasedFingerprint(str):
    """A released run's `data`. Equal means the same data, but unequal proves no change.

    That release parsed text to floats that could be one bit off, and made sparse rows dense.
    """


def is_released(config: dict[str, Any]) -> bool:
    return config["trainer"][TARGET].startswith("energymap.")


def upgrade(config: dict[str, Any], run: Run) -> list[str]:
    """Rewrite a released run's config and choices in today's terms, and say what that changes."""
    config["dataset"] = as_recorded(config["dataset"], run)
    metric, embed = config["metric"], config["embed"]
    changes = []
    if metric.get("measure") == "surface" or _is(metric, "Barrier"):
        if _is(config["graph"], "KnnGraph"):
            config["graph"][TARGET], run.choices["graph"] = "Multiscale", "multiscale"
        changes.append("graph=multiscale now removes the shortcuts")
    if metric.get("measure") in ("surface", "euclidean"):
        metric["measure"] = "euclidean"
        changes.append("distances are plain lengths along the graph")
    if _is(embed, "NeighbourEmbedding"):
        config["embed"] = {key: embed[key] for key in (TARGET, "n_components")}
        changes.append("embed=neighbour is a new layout")
    if "embed" in run.settings and "encode" not in run.settings and config["saved"] is None:
        # A baseline under evaluate=probes took the rows as they were.
        config["encode"], run.choices["encode"] = {TARGET: "Identity"}, "identity"
    if not changes or "graph" not in run.settings:  # only a map reads those groups
        return []
    return [f"The method has changed since this run, so the map will differ: {'; '.join(changes)}."]


def _is(settings: dict[str, Any], name: str) -> bool:
    return settings[TARGET].startswith("energymap.") and settings[TARGET].endswith(f".{name}")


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
