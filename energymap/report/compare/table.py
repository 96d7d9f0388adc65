"""Runs as a table: one row for each combination of settings, summarised over its seeds."""

import json
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import pandas as pd

from energymap.errors import InputError
from energymap.report.compare.runs import Run


@dataclass
class Row:
    settings: dict[str, Any]  # only those that differ between rows
    runs: list[Run]  # finished, one for each seed
    missing: dict[int, str]  # the status of each seed that was tried and has no result

    @property
    def title(self) -> str:
        return " ".join(f"{key}={value}" for key, value in self.settings.items()) or "all runs"


def group_runs(runs: list[Run]) -> list[Row]:
    """`runs` come oldest first. Of those with equal settings and seed, the last result counts."""
    runs = [run for run in runs if run.status != "stopped"]
    if not runs:
        raise InputError("these folders hold no run that went as far as a map")
    flat = [
        _flatten(run) | {"data": version}
        for run, version in zip(runs, _versions(runs), strict=True)
    ]
    differing = _differing(flat)
    groups: dict[str, dict[int, Run]] = defaultdict(dict)
    for run, settings in zip(runs, flat, strict=True):
        seeds = groups[json.dumps({key: settings[key] for key in differing if key in settings})]
        seed = run.settings["seed"]
        if run.status == "finished" or seed not in seeds or seeds[seed].status != "finished":
            seeds[seed] = run
    return [
        Row(
            json.loads(settings),
            [run for run in seeds.values() if run.status == "finished"],
            {seed: run.status for seed, run in seeds.items() if run.status != "finished"},
        )
        for settings, seeds in groups.items()
    ]


def summarise(rows: list[Row]) -> pd.DataFrame:
    """Settings, `n`, `missing`, then `<score> mean`, `<score> std` (ddof 1) and `<score> n`."""
    keys = dict.fromkeys(key for row in rows for key in row.settings)
    lines = []
    for row in rows:
        line: dict[str, Any] = {key: str(row.settings.get(key, "")) for key in keys}
        line["n"] = len(row.runs)
        line["missing"] = ", ".join(f"seed {seed} {why}" for seed, why in row.missing.items())
        scores = pd.DataFrame([run.scores for run in row.runs], dtype=float)
        for name, values in scores.items():
            line[f"{name} mean"], line[f"{name} std"] = values.mean(), values.std()
            line[f"{name} n"] = values.count()
        lines.append(line)
    return pd.DataFrame(lines)


def readable(table: pd.DataFrame, scores: list[str] | None = None) -> pd.DataFrame:
    """`summarise`'s table with one column of `mean ± std` for each of `scores`, or for all."""
    known = [column.removesuffix(" mean") for column in table if column.endswith(" mean")]
    if unknown := [name for name in scores or [] if name not in known]:
        raise InputError(f"no run has the score {unknown[0]}. They have: {', '.join(known)}")
    shown = table.loc[:, : "missing" if table["missing"].any() else "n"].copy()
    for name in scores or known:
        columns = table[[f"{name} mean", f"{name} std", f"{name} n", "n"]]
        shown[name] = [_cell(*values) for values in columns.itertuples(index=False)]
    return shown


def _cell(mean: float, spread: float, count: float, runs: int) -> str:
    if pd.isna(mean):
        return ""
    text = f"{mean:.4g}" if pd.isna(spread) else f"{mean:.4g} ± {spread:.2g}"
    return text if count == runs else f"{text} (n={count:.0f})"


def _flatten(run: Run) -> dict[str, Any]:
    """`model` is the option's name, and `model.bandwidth` one of its values."""
    flat = {}
    for key, value in run.settings.items():
        if isinstance(value, dict):
            flat[key] = run.choices[key]
            flat |= pd.json_normalize({key: value}).astype(object).iloc[0].to_dict()
        elif key != "seed":
            flat[key] = value
    return flat


def _differing(flat: list[dict[str, Any]]) -> list[str]:
    """A group's value differs only if it does among runs that chose the same option."""
    values: dict[str, dict[Any, set[str]]] = defaultdict(lambda: defaultdict(set))
    for settings in flat:
        for key, value in settings.items():
            group, dot, _ = key.partition(".")
            values[key][settings[group] if dot else None].add(repr(value))
    # Runs that start from a saved model have no `model`, and the others no `saved`.
    for key in {"saved", "model"} & values.keys():
        if any(key not in settings for settings in flat):
            values[key][None].add("")
    return [key for key in values if any(len(seen) > 1 for seen in values[key].values())]


def _versions(runs: list[Run]) -> list[str]:
    """Tells runs apart whose settings are equal but whose data file was changed between them."""
    seen: dict[str, list[str]] = defaultdict(list)
    versions = []
    for run in runs:
        known = seen[json.dumps([run.settings["dataset"], run.settings["seed"]])]
        if run.data and run.data not in known:
            known.append(run.data)
        versions.append(f"version {known.index(run.data) + 1 if run.data else max(1, len(known))}")
    return versions
