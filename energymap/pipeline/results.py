"""A run's folder. The report stage's files reach it through the cache."""

import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
from omegaconf import OmegaConf

from energymap.context import Context
from energymap.errors import InputError, require_choice
from energymap.evaluation.probes import Probes
from energymap.pipeline.config.schemas import build
from energymap.records import replacing
from energymap.report.compare.runs import ATTEMPT, CONFIG_FILE, FILE, Run
from energymap.stages.outcome import Outcome, write_outcome
from energymap.stages.runner import Runner

OUR_NAMES = (
    *(CONFIG_FILE, "embedding.csv", "embedding.parquet", "outliers.csv", "metrics.json"),
    *("report.html", "figures", "model"),
)
FORMATS = ("png", "pdf", "svg")

Files = dict[str, np.ndarray]  # the bytes of each relative path


class Unfinished(Exception):
    """Its cause stopped the report, after the files in its argument had been written."""


def begin(run: Run, config: dict[str, Any]) -> None:
    """Mark the folder as this run's, unless an earlier run's results must stay whole meanwhile."""
    _formats(config)  # refused before any work
    if run.path.exists():
        run.files = Run.open(run.folder).files  # refuses another program's run.json
    elif taken := [name for name in OUR_NAMES if (run.folder / name).exists()]:
        raise InputError(f"a run would overwrite {run.folder / taken[0]}: choose another folder")
    if run.files:
        run.path = run.folder / ATTEMPT
        run.save()
    else:
        _claim(run, config)


def _claim(run: Run, config: dict[str, Any]) -> None:
    run.path = run.folder / FILE
    run.save()
    with replacing(run.folder / CONFIG_FILE) as partial:
        OmegaConf.save(config, partial)
    (run.folder / ATTEMPT).unlink(missing_ok=True)


def write(runner: Runner, outcome: Outcome, run: Run, config: dict[str, Any]) -> None:
    options = {"title": _title(run), "formats": _formats(config), "split": _split(outcome, config)}
    try:
        files, outcome.notes = runner(
            "report", report, outcome=vars(outcome), config=run.settings, options=options
        )
    except Unfinished as failure:
        if not run.files:  # a fault in a figure loses no embedding, and replaces no earlier one
            _deliver(failure.args[0], run)
        raise failure.__cause__ or failure from None
    _deliver(files, run)
    _claim(run, config)


def report(
    context: Context, outcome: dict[str, Any], config: dict[str, Any], options: dict[str, Any]
) -> tuple[Files, list[str]]:
    """The files, and the notes with any that drawing added."""
    found = Outcome(**outcome)
    with tempfile.TemporaryDirectory(dir=context.checkpoints) as scratch:
        try:
            write_outcome(context, found, Path(scratch), config, **options)
        except Exception as error:
            raise Unfinished(_collect(Path(scratch))) from error
        return _collect(Path(scratch)), found.notes


def _title(run: Run) -> str:
    """The data, the method and the seed."""
    settings, choices = run.settings, run.choices
    path = settings["dataset"].get("path") if choices["dataset"] == "file" else None
    method = "a saved model" if "saved" in settings else choices["model"]
    if "metric" in settings:
        method = f"energymap with {method}"
    return f"{Path(path).name if path else choices['dataset']} · {method} · seed {settings['seed']}"


def _formats(config: dict[str, Any]) -> list[str]:
    wanted = config.get("figures") or []
    formats = wanted if isinstance(wanted, list) else [wanted]
    for name in formats:
        require_choice("each of figures", name, FORMATS)
    return formats


def _split(outcome: Outcome, config: dict[str, Any]) -> np.ndarray | None:
    """Each row's part, where the classifiers were not scored on the data's own test rows."""
    probes = build(config, "evaluate")
    if not isinstance(probes, Probes) or (probes.split, probes.rows) == ("official", "test"):
        return None
    split = probes.divide(outcome.dataset, config["seed"])
    parts = np.full(len(outcome.embedding), "unused", dtype=object)
    parts[split.train], parts[split.test] = "train", probes.rows
    return parts


def _collect(folder: Path) -> Files:
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): np.fromfile(path, np.uint8) for path in paths}


def _deliver(files: Files, run: Run) -> None:
    """Replace the files of an earlier run in this folder only once all the new ones fit."""
    with ExitStack() as stack:
        for name, content in files.items():
            stack.enter_context(replacing(_within(run.folder, name))).write_bytes(content.data)
    for name in set(run.files) - set(files):
        _within(run.folder, name).unlink(missing_ok=True)
    run.files = list(files)


def _within(folder: Path, name: str) -> Path:
    if Path(name).is_absolute() or ".." in Path(name).parts:
        raise InputError(f"{name} is not a file of the run in {folder}")
    return folder / name
