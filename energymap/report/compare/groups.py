"""Runs grouped by what they ran on: a row for a method's seeds, a block for what can be ranked."""

import json
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from energymap.report.compare.runs import Run
from energymap.report.compare.versions import data_versions, file_versions

Settings = dict[str, Any]  # flat: `model` is an option's name, and `model.bandwidth` a value of it

_DATA = ("dataset", "data")
_PROTOCOL = ("evaluate",)


@dataclass
class Row:
    settings: Settings  # only those that tell rows apart
    runs: list[Run] = field(default_factory=list)  # with scores, one for each seed
    missing: list[Run] = field(default_factory=list)  # the last attempt of each other seed
    notes: list[str] = field(default_factory=list)

    @property
    def sample(self) -> Run:
        return [*self.runs, *self.missing][0]

    @property
    def method(self) -> str:
        return "saved" if "saved" in self.sample.settings else self.sample.choices["model"]

    @property
    def details(self) -> str:
        """The settings that neither `method` nor the block's title gives."""
        given = ("model", "embed.n_components")
        own = [key for key in self.settings if _group(key) not in _DATA + _PROTOCOL]
        return self._words([key for key in own if key not in given], "model.")

    @property
    def name(self) -> str:
        return f"{self.method} {self.details}".strip()

    @property
    def data(self) -> str:
        option, path = self.sample.choices["dataset"], self.sample.settings["dataset"].get("path")
        given = ("dataset", "dataset.path") if option == "file" else ("dataset",)
        own = [key for key in self.settings if _group(key) in _DATA and key not in given]
        own = [key for key in own if self.settings[key] is not None]
        return f"{path if option == 'file' else option} {self._words(own, 'dataset.')}".strip()

    @property
    def width(self) -> int:
        """The columns that the scores were computed on."""
        run = self.sample
        model = run.settings.get("model", {})
        if "embed" not in run.settings:  # an autoencoder
            return model["code_size"] * len(model["branches"])
        return int(run.scores.get("code_columns") or run.settings["embed"]["n_components"])

    @property
    def task(self) -> str:
        """Rows can be ranked only if this is equal: the data, the width and the way of scoring."""
        protocol = self._words([key for key in self.settings if _group(key) in _PROTOCOL], "")
        columns = f"{self.width} column{'s' * (self.width != 1)}"
        return ", ".join(filter(None, [self.data, columns, protocol]))

    def _words(self, keys: list[str], prefix: str) -> str:
        words = []
        for key in keys:
            value = self.settings[key]
            versioned = isinstance(value, str) and value.startswith("version ")
            words.append(f"({key} {value})" if versioned else f"{key.removeprefix(prefix)}={value}")
        return " ".join(words)


def group_runs(runs: list[Run]) -> list[Row]:
    """`runs` come oldest first. The rows of one task are adjacent."""
    flat = [_flatten(run) for run in runs]
    for settings, data, files in zip(flat, data_versions(runs), file_versions(runs), strict=True):
        for key in [key for key in settings if _group(key) == "dataset"]:
            del settings[key]
        settings |= _of_group(data.first, "dataset") | {"data": data.name} | files
    shown = _telling(runs, flat)
    attempts: dict[str, dict[int, list[Run]]] = defaultdict(lambda: defaultdict(list))
    for run, settings in zip(runs, flat, strict=True):
        telling = json.dumps({key: settings[key] for key in shown if key in settings})
        attempts[telling][run.settings["seed"]].append(run)
    rows = [_row(json.loads(telling), seeds) for telling, seeds in attempts.items()]
    return [row for block in blocks(rows).values() for row in block]


def blocks(rows: list[Row]) -> dict[str, list[Row]]:
    found = defaultdict(list)
    for row in rows:
        found[row.task].append(row)
    return found


def outcome(run: Run) -> str:
    """Such as "seed 1 failed: the reason"."""
    status = "unfinished (killed, or still running)" if run.status == "unfinished" else run.status
    return f"seed {run.settings['seed']} {status}" + (f": {run.error}" if run.error else "")


def _row(settings: Settings, seeds: dict[int, list[Run]]) -> Row:
    """A seed's last result or failure counts. An attempt that was cut short replaces neither."""
    row = Row(settings)
    for _, attempts in sorted(seeds.items()):
        ended = [run for run in attempts if run.status in ("finished", "stopped", "failed")]
        last = (ended or attempts)[-1]
        if last.status not in ("finished", "stopped"):
            row.missing.append(last)
            continue
        # `stages=[evaluate]` leaves no map, so an equal run that has one is the better record.
        whole = [run for run in ended if run.status == "finished" and run.scores == last.scores]
        row.runs.append((whole or [last])[-1])
        if attempts[-1] is not last:
            row.notes.append(
                f"{outcome(attempts[-1])} in a later attempt; its earlier result counts"
            )
    if len({run.environment.get("code", {}).get("source") for run in row.runs}) > 1:
        row.notes.append("energymap's source was edited between these seeds")
    return row


def _flatten(run: Run) -> Settings:
    flat: Settings = {}
    for key, value in run.settings.items():
        if isinstance(value, dict):
            flat |= _of_group(run, key)
        elif key != "seed":
            flat[key] = value
    if "graph" not in flat:  # a baseline, which reads nothing else of `embed`
        unread = [key for key in flat if _group(key) == "embed" and key != "embed.n_components"]
        flat = {key: value for key, value in flat.items() if key not in unread}
    if flat.get("evaluate.distance", "") is None:
        flat["evaluate.distance"] = flat.get("encode.distance", "euclidean")
    if run.settings.get("encode", {}).get("_target_") == "Pretrained":
        # The map is scored against the model's features, where others are against the pixels.
        flat["evaluate.against"] = f"{flat['encode.model']} at {flat['encode.size']} px"
    if release := run.environment.get("code", {}).get("version"):
        flat["energymap"] = f"version {release}"
    return flat


def _of_group(run: Run, group: str) -> Settings:
    def leaves(name: str, value: Any) -> Settings:
        if not isinstance(value, dict):
            return {name: value}
        parts = (leaves(f"{name}.{key}", part) for key, part in value.items() if key != "_target_")
        return {key: leaf for part in parts for key, leaf in part.items()}

    flat = {group: run.choices[group]} | leaves(group, run.settings[group])
    if flat.get("dataset") == "file":
        flat.setdefault("dataset.scale", "none")  # the first release had no such setting
    return flat


def _telling(runs: list[Run], flat: list[Settings]) -> list[str]:
    """The settings that differ, and those that the user gave to only some of the methods."""
    values: dict[tuple[str, Any], set[str]] = defaultdict(set)
    for settings in flat:
        # Different data sets are never ranked together, so their settings need not be told.
        option, path = settings["dataset"], settings.get("dataset.path")
        for key, value in settings.items():
            among = option if key == "dataset.path" else (option, path)
            values[key, among if key.startswith("dataset.") else None].add(repr(value))
    given = {word.partition("=")[0].lstrip("+") for run in runs for word in run.overrides}
    given = {key for key in given if _group(key) != "dataset"}
    given |= {"saved", "model", "evaluate.against"}
    partly = {key for key in given if any(key not in settings for settings in flat)}
    telling = [key for (key, _), seen in values.items() if len(seen) > 1 or key in partly]
    return sorted(dict.fromkeys(telling), key=lambda key: _group(key) not in _DATA)


def _group(key: str) -> str:
    return key.partition(".")[0]
