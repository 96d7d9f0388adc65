"""Composes a command's config with Hydra, and starts its job or its sweep."""

import os
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import OverrideParseException
from hydra.types import RunMode
from omegaconf import DictConfig

from energymap.errors import InputError
from energymap.pipeline.config.composer import CONFIG, Hydra, keys, quote
from energymap.pipeline.config.schemas import build
from energymap.report.compare.runs import PLAN, save_plan

# Mappings whose keys are the user's own, which Hydra would refuse as mistyped.
OPEN_ENDED = "model.arguments", "model.keywords"


def literal(word: str) -> str:
    """Quote a value that Hydra's grammar rejects, such as the path `données (2).csv`."""
    if word.startswith(OPEN_ENDED):
        word = f"++{word}"
    try:
        keys([word])
    except OverrideParseException:
        key, equals, value = word.partition("=")
        if not equals:
            way_out = (
                f"to map it, use dataset.path={word}" if os.path.exists(word) else "see --help"
            )
            raise InputError(f"{word} is neither a command nor KEY=VALUE: {way_out}") from None
        return f"{key}={quote(value)}"
    return word


def with_default_experiment(overrides: list[str]) -> list[str]:
    """The paper's spiral, unless the user chose the data."""
    given = dict(zip(keys(overrides), overrides, strict=True))
    if os.path.isfile(value := given.get("dataset", "").partition("=")[2]):
        raise InputError(f"dataset= takes a name. For a file: dataset=file dataset.path={value}")
    if "dataset" in given or "experiment" in given:
        return overrides
    return ["dataset=file" if "dataset.path" in given else "experiment=spiral", *overrides]


def launch(
    hydra: Hydra, overrides: list[str], multirun: bool, expected_data: str | None = None
) -> int:
    """Run, and give the exit code."""
    launched = time.time()
    preview = hydra.compose_config(
        CONFIG, _deferred(overrides), RunMode.MULTIRUN, validate_sweep_overrides=False
    )
    if multirun or preview.hydra.mode == RunMode.MULTIRUN:
        return _sweep(hydra, overrides, preview, launched, expected_data)

    from energymap.pipeline.config.overrides import compose_job, parse, require_effect
    from energymap.pipeline.config.request import Request
    from energymap.pipeline.job import Job, JobFailed
    from energymap.pipeline.workers import serve_if_worker

    # Before any folder is made: a mistake leaves nothing behind, and neither does a worker.
    composed = compose_job(hydra, overrides)
    config, folder = composed.config, Path(str(composed.hydra.run.dir))
    require_effect([composed], parse(hydra, overrides))
    build(config, "logger")
    if serve_if_worker(Request.from_config(config).hardware):
        return 0

    def failed(task: DictConfig) -> bool:
        try:
            _run(Job(launched, expected_data=expected_data), task)
        except JobFailed:  # reported already; Hydra would bury the cause under its own line
            return True
        return False

    if hydra.run(CONFIG, failed, [*overrides, f"hydra.run.dir={quote(folder)}"]).return_value:
        return 1
    print(f"Results: {folder}")
    return 0


def _sweep(
    hydra: Hydra, overrides: list[str], preview: DictConfig, launched: float, data: str | None
) -> int:
    from energymap.pipeline.cli.sweep_table import report_sweep
    from energymap.pipeline.config.overrides import grid, parse, require_effect
    from energymap.pipeline.job import Job, JobFailed
    from energymap.training.distributed import cluster

    if cluster.world_size() > 1:
        raise InputError(
            "srun or torchrun would start this sweep once in each process. Start it once, with "
            "hydra/launcher=submitit_slurm or trainer.devices=N."
        )
    folder = Path(str(preview.hydra.sweep.dir))  # its time stamp is pinned below
    sweeper = preview.hydra.sweeper
    extra = ["hydra.mode=MULTIRUN", f"hydra.sweep.dir={quote(folder)}"]
    if "n_trials" in sweeper:
        if preview.objective is None:
            raise InputError("a search needs a score: add, say, objective=stress")
        if "hydra.sweeper.max_failure_rate" not in keys(overrides):
            extra.append("hydra.sweeper.max_failure_rate=1.0")
    listed = [f"{key}={value}" for key, value in (sweeper.get("params") or {}).items()]
    parsed = parse(hydra, [*listed, *overrides])
    swept = {item.key_or_group: item.is_sweep_override() for item in parsed}
    varied = tuple(key for key in swept if swept[key])
    job = Job(launched, folder.resolve().name, varied, data)
    (folder / PLAN).unlink(missing_ok=True)
    if sweeper._target_.endswith("BasicSweeper"):  # a search's jobs are not known in advance
        jobs = grid(hydra, parsed)
        require_effect(jobs, parsed)
        save_plan(
            [job.describe(it.config, it.hydra, folder, n) for n, it in enumerate(jobs)], folder
        )
    try:
        hydra.multirun(CONFIG, partial(_run, job), [*_deferred(overrides), *extra])
    except JobFailed:
        pass  # all the jobs have run, and the table names those that failed
    except ValueError as error:
        if "No trials are completed" not in str(error):  # Optuna, when all its jobs failed
            raise
    finally:
        failures = report_sweep(folder, launched, preview.objective)
    return 1 if failures else 0


def _deferred(overrides: list[str]) -> list[str]:
    """A swept group's settings as sweeps of one value, for `dataset=usps,mnist dataset.subset=9`.

    Hydra would otherwise apply them to the group's default option too, which may lack them.
    """
    items = OverridesParser.create().parse_overrides(overrides)
    swept = {item.key_or_group for item in items if item.is_sweep_override()}
    words = []
    for item, word in zip(items, overrides, strict=True):
        group, dot, _ = item.key_or_group.partition(".")
        fixed = dot and group != "hydra" and not (item.is_sweep_override() or item.is_delete())
        if fixed and swept & {group, "experiment"}:
            word = f"{item.get_key_element()}=choice({word.partition('=')[2]})"
        words.append(word)
    return words


def _run(job: Callable[[DictConfig], float | None], composed: DictConfig) -> float | None:
    from energymap.pipeline.config.overrides import honour_width

    honour_width(composed, list(HydraConfig.get().overrides.task))
    return job(composed)
