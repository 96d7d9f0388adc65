"""The published tables beside ours, from the result rows under experiments/."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd
import yaml
from filelock import FileLock

from energymap.records import replacing
from energymap.report.compare.table import statistics
from energymap.report.files import as_text
from energymap.report.markup import Table

SWEEP, RESULTS, PUBLISHED = "sweep.yaml", "results.jsonl", "published.yaml"
# The last of these that a method has is the one compared with the published value.
PROTOCOLS = {"linear": "Frozen, linear", "probe": "Frozen, chosen probe", "finetuned": "Fine-tuned"}


@dataclass
class Cell:
    """One method on one data set."""

    data: str
    method: str
    overrides: list[str]
    seeds: list[int]
    key: str = ""  # a fingerprint of its settings, the seed aside


@dataclass
class Result:
    data: str
    method: str
    seed: int
    key: str
    scores: dict[str, float | None]
    cpu_seconds: float
    machine: dict[str, Any] = field(default_factory=dict)


def read_sweep(folder: Path) -> list[Cell]:
    """Each method's overrides, filled in with each data set's values."""
    sweep = yaml.safe_load((folder / SWEEP).read_text(encoding="utf-8"))
    return [
        Cell(data, method, f"{words} {sweep['all']}".format(**values).split(), values["seeds"])
        for method, words in sweep["methods"].items()
        for data, values in sweep["data"].items()
    ]


def read_results(folder: Path) -> dict[tuple[str, int], Result]:
    path = folder / RESULTS
    lines = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
    results = [Result(**json.loads(line)) for line in lines]
    return {(result.key, result.seed): result for result in results}


def add_result(folder: Path, result: Result, lock: FileLock) -> None:
    with lock, replacing(folder / RESULTS) as partial:
        results = read_results(folder) | {(result.key, result.seed): result}
        lines = sorted(json.dumps(asdict(each)) + "\n" for each in results.values())
        partial.write_text("".join(lines), encoding="utf-8")


def numbers(
    published: dict[str, Any], cells: list[Cell], results: dict[tuple[str, int], Result]
) -> pd.DataFrame:
    """One line for each data set and method, in percent."""
    lines = []
    for data in dict.fromkeys(cell.data for cell in cells):
        values, ours = published["values"].get(data, {}), [c for c in cells if c.data == data]
        for cell in ours:
            line = {"data": data, "method": cell.method, "published": values.get(cell.method)}
            lines.append(line | _measured(cell, results, published["score"]))
            if line["published"] and "headline" in lines[-1]:
                lines[-1]["difference"] = lines[-1]["headline"] - line["published"]
            lines[-1]["remark"] = _remark(lines[-1], cell, cell.method == published["target"])
        for method, value in values.items():
            if method not in [cell.method for cell in ours]:
                lines.append(
                    {"data": data, "method": method, "published": value, "remark": "quoted"}
                )
    scores = [f"{name} {part}" for name in PROTOCOLS for part in ("mean", "std")]
    columns = ["data", "method", "code size", "published", *scores, "difference"]
    return pd.DataFrame(lines, columns=[*columns, "seeds", "cpu seconds", "remark"])


def _measured(cell: Cell, results: dict[tuple[str, int], Result], score: str) -> dict[str, Any]:
    done = [results[cell.key, seed] for seed in cell.seeds if (cell.key, seed) in results]
    if not done:
        return {"seeds": 0}
    summary = statistics([result.scores | {"cpu": result.cpu_seconds} for result in done])
    mean, spread = summary.loc["mean"], summary.loc["std"]
    line = {"seeds": len(done), "code size": mean["code_columns"]}
    for name in PROTOCOLS:
        if f"{name}_{score}" in summary:
            line["headline"] = line[f"{name} mean"] = 100 * mean[f"{name}_{score}"]
            line[f"{name} std"] = 100 * spread[f"{name}_{score}"]
    return line | {"cpu seconds": mean["cpu"]}


def _remark(line: dict[str, Any], cell: Cell, is_target: bool) -> str:
    if not line["seeds"]:
        return "not run"
    remarks = []
    if is_target and "difference" in line:
        remarks.append("met" if round(line["difference"], 6) >= 0 else "missed")
    if line["seeds"] < len(cell.seeds):
        remarks.append(f"{len(cell.seeds) - line['seeds']} of {len(cell.seeds)} seeds not run")
    return ", ".join(remarks)


def write_table(table: pd.DataFrame, published: dict[str, Any], folder: Path) -> None:
    def shown(column: str, form: str) -> pd.Series:
        return table[column].map(lambda value: "" if pd.isna(value) else format(value, form))

    text = {
        "Data": table["data"],
        "Method": table["method"],
        "Code size": shown("code size", ".0f"),
    }
    text["Published"] = shown("published", ".2f")
    for name, heading in PROTOCOLS.items():
        spread = shown(f"{name} std", ".2f").map(lambda value: value and f" ± {value}")
        text[heading] = shown(f"{name} mean", ".2f") + spread
    text |= {"Difference": shown("difference", "+.2f"), "Seeds": shown("seeds", ".0f")}
    text |= {"CPU s": shown("cpu seconds", ".0f"), "Remark": table["remark"]}
    cells = pd.DataFrame(text)
    align, bold = f"l{'r' * (len(text) - 3)}l", pd.DataFrame(False, cells.index, cells.columns)
    Table(published["title"], published["notes"], cells, align, bold).write(folder / "table")
    with replacing(folder / "table.csv") as partial:
        partial.write_text(table.round(3).map(as_text).to_csv(index=False), encoding="utf-8")
