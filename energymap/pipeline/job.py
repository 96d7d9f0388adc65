"""One job: from a composed config to a run's folder."""

import logging
import os
import traceback
from contextlib import suppress
from dataclasses import dataclass
from math import isfinite
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig

from energymap.data.dataset import Dataset
from energymap.errors import InputError
from energymap.pipeline import provenance, results
from energymap.pipeline.cache.runner import CachingRunner, Stopped
from energymap.pipeline.cache.store import Cache
from energymap.pipeline.config.composer import REPEATED
from energymap.pipeline.config.request import GROUPS, Request, settings_in_effect
from energymap.pipeline.config.schemas import build, resolve
from energymap.pipeline.contents import contents
from energymap.pipeline.messages import job_log, short_message
from energymap.pipeline.released import ReleasedFingerprint, data_fingerprint
from energymap.pipeline.saved import require_same_columns, require_same_reading
from energymap.pipeline.tracking.loggers import Tracker
from energymap.pipeline.workers import Workers, serve_if_worker
from energymap.report.compare.runs import FILE, Run
from energymap.report.summary import summary
from energymap.training.distributed import cluster
from energymap.training.distributed.signals import Interrupted, interruptible, raise_if_interrupted

log = logging.getLogger(__name__)


class JobFailed(Exception):
    """Raised once the cause has been reported, so that a sweeper sees a failure."""


@dataclass
class Job:
    """Hydra's task function. It holds what the jobs of one command have in common."""

    launched: float
    group: str | None = None  # None outside a sweep
    varied: tuple[str, ...] = ()
    expected_data: str | None = None  # a fingerprint, when repeating a run

    def __call__(self, composed: DictConfig) -> float | None:
        config = resolve(composed)
        if cluster.rank() and serve_if_worker(build(config, "trainer")):
            return None
        hydra = HydraConfig.get()
        number = hydra.job.num if self.group else 0
        run = self.describe(config, hydra, Path(hydra.runtime.output_dir), number)
        results.begin(run, config)
        with job_log(run.folder, f"[{run.job}] " if self.group else ""), interruptible():
            try:
                self._track(run, config)
            except Interrupted:
                run.status = "interrupted"
                raise
            except Exception as error:
                if run.status != "failed":
                    _note_failure(run, error)
                raise JobFailed(run.error) from None
            finally:
                if run.status != "finished":
                    with suppress(OSError):  # a full disk has been reported already
                        run.save()
        return run.scores.get(config["objective"])

    def describe(self, config: dict[str, Any], hydra: Any, folder: Path, number: int) -> Run:
        """The record of a job that has not started. `hydra` is that part of its config."""
        settings = settings_in_effect(config)
        overrides = list(hydra.overrides.task)
        choices = {
            group: str(hydra.runtime.choices.get(group)).removesuffix(REPEATED)
            for group in ("dataset", *GROUPS)
        }
        varying = [o for o in overrides if o.split("=")[0].lstrip("+") in self.varied]
        return Run(
            folder / FILE,
            name=" ".join(varying) or f"{choices['dataset']} {choices['model']}",
            group=self.group,
            job=number,
            launched=self.launched,
            choices=choices,
            settings=settings,
            contents=contents(settings),
            overrides=overrides,
            directory=os.getcwd(),
            environment=provenance.environment(),
        )

    def _track(self, run: Run, config: dict[str, Any]) -> None:
        tracked = config | {"choices": run.choices}
        with build(config, "logger").track(run.folder, run.name, run.group, tracked) as tracker:
            try:
                self._execute(run, config, tracker)
            except Exception as error:
                raise_if_interrupted()
                _note_failure(run, error)  # while W&B still records the console
                tracker.summarise({"error": run.error})
                raise
        run.save()

    def _check_data(self, found: str) -> None:
        if self.expected_data in (None, found):
            return
        if not isinstance(self.expected_data, ReleasedFingerprint):
            raise InputError(
                "the data differ from those of the run being repeated. To use them anyway, "
                "name them again, as in dataset.path=FILE."
            )
        log.warning(
            "These rows are not, bit for bit, those of the run being repeated. Either the file "
            "has changed, or its numbers are now read more exactly than by release 0.1.0."
        )

    def _execute(self, run: Run, config: dict[str, Any], tracker: Tracker) -> None:
        request = Request.from_config(config)

        shown: list[str] = []

        def show(notes: list[str]) -> None:
            for note in notes:
                if note not in shown:
                    shown.append(note)
                    log.info("%s", note)

        def on_data(dataset: Dataset) -> None:
            show(dataset.notes)  # a wrong column is best seen before the work
            run.data, run.features = data_fingerprint(dataset), dataset.feature_names
            run.colour = dataset.label or next(iter(dataset.truth), None)
            run.settled = getattr(dataset, "settled", {})
            if config["saved"] is not None:
                require_same_columns(Path(config["saved"]), dataset)
                require_same_reading(Path(config["saved"]), run.settled)
            self._check_data(run.data)
            run.save()

        with Workers(request.hardware) as workers:
            runner = CachingRunner(
                Cache(Path(config["cache"]).expanduser()),
                workers,
                tracker,
                last=request.last,
                force=request.force,
                launched=self.launched,
                on_data=on_data,
            )
            run.stages = runner.timings
            try:
                outcome = request.run(runner)
            except Stopped as stop:
                run.status = "stopped"
                if request.last == "evaluate":
                    run.scores = _storable(stop.args[0])
                tracker.summarise(_summary(run))
                log.info(
                    "Stopped after %s. The cache keeps the result for a later run.", request.last
                )
                return
            results.write(runner, outcome, run, config)
        run.scores = _storable(outcome.scores)
        tracker.summarise(_summary(run))
        tracker.publish(run.folder)
        objective = config["objective"]
        if objective is not None and run.scores.get(objective) is None:
            raise InputError(
                f"objective={objective} is none of the scores: {', '.join(run.scores)}"
            )
        run.status = "finished"
        show(outcome.notes)
        if not self.group:
            print(summary(outcome.scores))


def _note_failure(run: Run, error: Exception) -> None:
    message = short_message(error)
    run.status, run.error = "failed", message or f"{type(error).__name__}: {error}"
    log.log(logging.DEBUG if message else logging.ERROR, "%s", traceback.format_exc().rstrip())
    log.error("Error: %s", run.error)


def _storable(scores: dict[str, float]) -> dict[str, float | None]:
    return {name: float(score) if isfinite(score) else None for name, score in scores.items()}


def _summary(run: Run) -> dict[str, Any]:
    values: dict[str, Any] = {f"scores/{name}": score for name, score in run.scores.items()}
    for stage, timing in run.stages.items():
        values |= {f"{kind}/{stage}": value for kind, value in timing.items()}
    return values | {"data": run.data, "code": run.environment["code"]["source"]}
