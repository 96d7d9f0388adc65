"""The published tables beside ours, from the result rows under experiments/."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd
import yaml
from filelock import FileLock

from energymap.records import replacing
from energymap.report.compare.runs import Run
from energymap.report.compare.table import Row, summarise
from energymap.report.files import as_text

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
    runs = [Run(Path(), cell.method, scores=r.scores | {"cpu": r.cpu_seconds}) for r in done]
    summary = summarise([Row({}, runs, {})]).iloc[0]
    line = {"seeds": len(done), "code size": summary["code_columns mean"]}
    for name in PROTOCOLS:
        if f"{name}_{score} mean" in summary:
            line["headline"] = line[f"{name} mean"] = 100 * summary[f"{name}_{score} mean"]
            line[f"{name} std"] = 100 * summary[f"{name}_{score} std"]
    return line | {"cpu seconds": summary["cpu mean"]}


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
    cells, title, notes = pd.DataFrame(text), published["title"], published["notes"]
    files = {
        "table.csv": table.round(3).map(as_text).to_csv(index=False),
        "table.md": _markdown(cells, title, notes),
        "table.tex": _latex(cells, title, notes),
    }
    for name, content in files.items():
        with replacing(folder / name) as partial:
            partial.write_text(content, encoding="utf-8")


def _markdown(cells: pd.DataFrame, title: str, notes: list[str]) -> str:
    lines = [f"# {title}", "", *(f"- {note}" for note in notes)]
    for data, part in cells.groupby("Data", sort=False):
        headings = list(part.columns[1:])
        rule = ["---", *["--:"] * (len(headings) - 2), "---"]
        rows = [headings, rule, *part[headings].to_numpy().tolist()]
        lines += ["", f"## {data}", "", *(f"| {' | '.join(row)} |" for row in rows)]
    return "\n".join(lines) + "\n"


def _latex(cells: pd.DataFrame, title: str, notes: list[str]) -> str:
    styled = cells.style.format(escape="latex").hide(axis="index")
    body = styled.to_latex(hrules=True, column_format=f"ll{'r' * (cells.shape[1] - 3)}l")
    remarks = pd.DataFrame([title, *notes]).style.format(escape="latex").hide().hide(axis="columns")
    below = remarks.to_latex(column_format=r"p{0.95\linewidth}")
    return f"% Needs booktabs.\n{body}\n{below}".replace("±", r"$\pm$")
