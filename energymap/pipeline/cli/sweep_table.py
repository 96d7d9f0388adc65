"""The table with which a sweep ends."""

import shlex
from pathlib import Path

import pandas as pd

from energymap.report.compare.runs import Run, find_runs

SCORES_SHOWN = 3


def report_sweep(folder: Path, launched: float, objective: str | None) -> int:
    """Print this command's jobs, and count those that did not get to their end."""
    runs = (
        [run for run in find_runs([folder]) if run.launched == launched] if folder.is_dir() else []
    )
    if not runs:
        return 1
    names = dict.fromkeys(name for run in runs for name in (objective, *run.scores) if name)
    table = pd.DataFrame([_row(run, list(names)[:SCORES_SHOWN]) for run in runs])
    print(table.to_string(index=False, na_rep="", float_format="{:.4g}".format))
    failed = [run for run in runs if run.status not in ("finished", "stopped")]
    for run in failed:
        print(f"Job {run.job} {run.status}" + (f": {run.error}" if run.error else ""))
    path = shlex.quote(str(folder))
    if any(folder.glob("*/wandb/offline-run-*")):
        print(f"W&B: offline; upload with: wandb sync {path}/*/wandb/offline-run-*")
    print(f"Compare with: energymap compare {path}\nResults: {folder}")
    return len(failed)


def _row(run: Run, scores: list[str]) -> dict[str, object]:
    computed = [
        name for name, stage in run.stages.items() if not stage["cached"] and name != "load"
    ]
    return {
        "job": run.job,
        "name": run.name,
        "status": run.status,
        "seconds": round(sum(stage["seconds"] for stage in run.stages.values()), 1),
        "computed from": computed[0] if computed else "-",
        **{name: run.scores.get(name) for name in scores},
    }
