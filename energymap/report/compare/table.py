"""Rows as a table: each score's mean and spread over the seeds, with the best of a block marked."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import floor, log10
from pathlib import Path
from typing import Any

import pandas as pd

from energymap.errors import InputError
from energymap.report.compare import scores
from energymap.report.compare.groups import Row, blocks, group_runs, outcome
from energymap.report.compare.runs import survey
from energymap.report.markup import Table

BEST = "*"  # in plain text
LEGEND = (
    "Mean ± standard deviation over n seeds. ↑: higher is better; ↓: lower is. The best mean is "
    "marked among rows with the same data, number of columns and way of scoring."
)


@dataclass
class Cell:
    text: str = ""
    value: float | None = None  # the mean, rounded as shown
    best: bool = False


@dataclass
class Comparison:
    rows: list[Row]
    known: list[str]  # every score
    shown: list[str]
    cells: list[dict[str, Cell]]  # for each row, by score
    notes: list[str]  # of what was left out

    @classmethod
    def of(
        cls, rows: list[Row], wanted: list[str] | None = None, notes: Sequence[str] = ()
    ) -> "Comparison":
        summaries = [statistics([run.scores for run in row.runs]) for row in rows]
        known = scores.ordered(summary.columns for summary in summaries)
        cells = [
            {name: _cell(summary.get(name), len(row.runs)) for name in known}
            for row, summary in zip(rows, summaries, strict=True)
        ]
        tasks = [row.task for row in rows]
        for task in blocks(rows):
            for name in scores.DIRECTIONS.keys() & known:
                rivals = [line[name] for line, own in zip(cells, tasks, strict=True) if own == task]
                _mark_best(rivals, scores.DIRECTIONS[name])
        shown = scores.choose(list(map(set, summaries)), known, wanted)
        return cls(rows, known, shown, cells, list(notes))

    def table(self) -> Table:
        labels = {"Data": [row.task for row in self.rows], "Method": [r.method for r in self.rows]}
        if any(details := [row.details for row in self.rows]):
            labels["Settings"] = details
        text = pd.DataFrame(labels | {"n": [str(len(row.runs)) for row in self.rows]})
        best = pd.DataFrame(False, text.index, text.columns)
        for name in self.shown:
            text[scores.heading(name)] = [line[name].text for line in self.cells]
            best[scores.heading(name)] = [line[name].best for line in self.cells]
        align = "l" * (len(labels) - 1) + "r" * (1 + len(self.shown))
        return Table("Comparison", [LEGEND, *self.remarks(), *self.notes], text, align, best)

    def remarks(self) -> list[str]:
        """Each seed that has no result, and whatever else a reader must know of a row."""
        several = len(blocks(self.rows)) > 1
        return [
            f"{row.name}{f' on {row.task}' * several}: {remark}"
            for row in self.rows
            for remark in [*map(outcome, row.missing), *row.notes]
        ]

    def __str__(self) -> str:
        table = self.table()
        marked = table.cells + table.bold.map(lambda best: BEST if best else " ")
        parts = []
        for task, part in table.sections():
            filled = marked.loc[part.index, part.columns[(part != "").any()]]
            parts.append(f"{task}\n{filled.to_string(index=False)}\n")
        return "\n".join([*parts, *table.notes])


def compare(folders: list[Path], wanted: list[str] | None = None) -> Comparison:
    """Of the runs in or under the folders."""
    runs, unreadable = survey(folders)
    notes = [f"Skipped {path}: it is empty, damaged or no run's record." for path in unreadable]
    scored = [run for run in runs if run.status != "stopped" or run.scores]
    if early := len(runs) - len(scored):
        notes.append(f"Skipped the runs that `stages` stopped before their scores: {early}.")
    if not scored:
        raise InputError(
            " ".join(["these folders hold no run that went as far as its scores.", *notes])
        )
    return Comparison.of(group_runs(scored), wanted, notes)


def statistics(seeds: list[dict[str, float | None]]) -> pd.DataFrame:
    """A column for each score, with its `mean`, `std` (ddof 1) and `n`."""
    values = pd.DataFrame(seeds, dtype=float).dropna(axis=1, how="all")
    return pd.DataFrame({"mean": values.mean(), "std": values.std(), "n": values.count()}).T


def summarise(rows: list[Row]) -> pd.DataFrame:
    """Settings, `n`, `missing`, `columns`, then `<score> mean`, `<score> std` and `<score> n`."""
    keys = dict.fromkeys(key for row in rows for key in row.settings)
    lines = []
    for row in rows:
        line: dict[str, Any] = {key: str(row.settings.get(key, "")) for key in keys}
        line |= {"n": len(row.runs), "missing": ", ".join(map(outcome, row.missing))}
        line["columns"] = row.width
        for name, values in statistics([run.scores for run in row.runs]).items():
            line |= {f"{name} mean": values["mean"], f"{name} std": values["std"]}
            line[f"{name} n"] = int(values["n"])
        lines.append(line)
    return pd.DataFrame(lines)


def _cell(summary: pd.Series | None, runs: int) -> Cell:
    """The mean to three significant digits, and its spread to as many decimals."""
    if summary is None:
        return Cell()
    mean, spread, count = summary["mean"], summary["std"], summary["n"]
    decimals = min(max(2 - floor(log10(abs(mean))), 0), 6) if mean else 3
    text = f"{mean:.{decimals}f}" + ("" if pd.isna(spread) else f" ± {spread:.{decimals}f}")
    return Cell(text if count == runs else f"{text} (n={count:.0f})", round(mean, decimals))


def _mark_best(cells: list[Cell], direction: int) -> None:
    merits = [(direction * cell.value, cell) for cell in cells if cell.value is not None]
    for merit, cell in merits if len(merits) > 1 else []:
        cell.best = merit == max(merit for merit, _ in merits)
