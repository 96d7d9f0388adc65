"""The table with which a sweep ends."""

import shlex
from pathlib import Path

import pandas as pd

from energymap.report.compare.runs import NOT_STARTED, PLAN, Run, survey

SCORES_SHOWN = 3


def report_sweep(folder: Path, launched: float, objective: str | None) -> int:
    """Print this command's jobs, and count those that did not get to their end."""
    found = survey([folder])[0] if folder.is_dir() else []
    runs = [run for run in found if run.launched == launched]
    waiting = [run for run in runs if run.status == NOT_STARTED]
    if len(waiting) == len(runs):
        return 1
    if not waiting:
        (folder / PLAN).unlink(missing_ok=True)
    names = dict.fromkeys(name for run in runs for name in (objective, *run.scores) if name)
    table = pd.DataFrame([_row(run, list(names)[:SCORES_SHOWN]) for run in runs])
    print(table.to_string(index=False, na_rep="", float_format="{:.4g}".format))
    failed = [run for run in runs if run.status not in ("finished", "stopped")]
    for run in (run for run in failed if run.status != NOT_STARTED):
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
