"""The command's runner: each stage goes through the cache, and is timed and tracked."""

import logging
import time
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from energymap import __version__, records
from energymap.errors import InputError
from energymap.pipeline.cache.sources import code_digest
from energymap.pipeline.cache.store import Cache
from energymap.pipeline.tracking.loggers import Tracker
from energymap.pipeline.workers import Workers
from energymap.records import fingerprint
from energymap.stages.runner import Runner
from energymap.training.distributed.context import StageContext
from energymap.training.distributed.signals import raise_if_interrupted

log = logging.getLogger(__name__)

T = TypeVar("T")
TRAINING = ("train", "finetune")  # the stages whose results the trainer's settings change


class Stopped(Exception):
    """The last stage that the user asked for is done. The argument is its result."""


class _Curve:
    """What a stage logs, kept with its checkpoints so that a resumed run's curves are whole."""

    def __init__(self, path: Path, show: Callable[[dict[str, float], int], None]) -> None:
        self.path, self.show = path, show
        self.points: list[tuple[dict[str, float], int]] = []
        with suppress(InputError):
            self.points = records.read(path)
        for point in self.points:
            show(*point)

    def add(self, values: Mapping[str, float], step: int) -> None:
        point = {key: float(value) for key, value in values.items()}, step
        if point not in self.points:  # logged, then killed before the checkpoint
            self.points.append(point)
            records.write(self.points, self.path)
            self.show(*point)


class CachingRunner(Runner):
    def __init__(
        self,
        cache: Cache,
        workers: Workers,
        tracker: Tracker,
        *,
        last: str | None = None,
        force: Collection[str] = (),
        launched: float = 0,
        on_data: Callable[[Any], None] = lambda dataset: None,
    ) -> None:
        super().__init__(StageContext(workers.hardware))
        self.cache, self.workers, self.tracker = cache, workers, tracker
        self.last, self.force, self.launched, self.on_data = last, force, launched, on_data
        self.timings: dict[str, dict[str, Any]] = {}

    def __call__(self, name: str, stage: Callable[..., T], /, **inputs: Any) -> T:
        started, overhead = time.perf_counter(), self.workers.startup_seconds
        if name == "load":  # always read again: later keys hash the content
            result, cached = stage(self.context, **inputs), False
            self.on_data(result)
        else:
            result, cached = self._fetch(name, stage, inputs)
        seconds = time.perf_counter() - started - (self.workers.startup_seconds - overhead)
        self.timings[name] = {"seconds": round(seconds, 3), "cached": cached}
        log.info("%-10s %s", name, "cached" if cached else f"{seconds:.1f} s")
        raise_if_interrupted()
        if name == self.last:
            raise Stopped(result)
        return result

    def _fetch(self, name: str, stage: Callable[..., T], inputs: dict[str, Any]) -> tuple[T, bool]:
        def compute(checkpoints: Path) -> Any:
            curve = _Curve(checkpoints / "curve.safetensors", partial(self.tracker.curve, name))
            result = self.workers.run(name, stage, inputs, checkpoints, curve.add)
            raise_if_interrupted()
            return result, curve.points

        # A sweep forces a stage once, not once for each job.
        newer_than = self.launched if name in self.force else 0
        key = self._key(name, stage, inputs)
        (result, stored_curve), cached = self.cache.fetch(name, key, compute, newer_than)
        for point in stored_curve if cached else []:
            self.tracker.curve(name, *point)
        return result, cached

    def _key(self, name: str, stage: Callable[..., Any], inputs: dict[str, Any]) -> str:
        hardware = self.workers.hardware
        # A loss need not be a mean over rows, so it matters how batches are split.
        training = hardware.training_precision(), hardware.processes
        return fingerprint(
            {
                "stage": f"{name} {stage.__module__}.{stage.__qualname__}",
                "inputs": dict(sorted(inputs.items())),
                "code": code_digest(stage, inputs),
                "version": __version__,
                "device": hardware.device_type(),
                "training": training if name in TRAINING else None,
            }
        )
