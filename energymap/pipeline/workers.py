"""Runs a stage: in this process, or in all the job's processes if its work can be shared.

Rank 0 alone reads the data, uses the cache and writes results. The other ranks are workers, which
wait to be sent a stage and do their share of it.
"""

import json
import logging
import random
import signal
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch

from energymap.errors import InputError
from energymap.training.distributed import cluster, signals
from energymap.training.distributed.context import StageContext
from energymap.training.distributed.hardware import Hardware

SHARED_STAGES = ("encode", "train", "graph", "refine")


class Workers(ExitStack):
    """Rank 0's side. It starts local workers only once a shared stage misses the cache."""

    def __init__(self, hardware: Hardware) -> None:
        super().__init__()
        self.hardware = hardware
        self.startup_seconds = 0.0
        self._external = _started_externally(hardware)
        self._group: Any = None
        self._idle = True

    def __enter__(self) -> "Workers":
        if self._external:
            self._connect()
        return self

    def run(
        self,
        name: str,
        stage: Callable[..., Any],
        inputs: dict[str, Any],
        checkpoints: Path,
        log: Callable[[Mapping[str, float], int], None],
    ) -> Any:
        if self.hardware.processes == 1 or name not in SHARED_STAGES:
            return _call(stage, inputs, StageContext(self.hardware, checkpoints, log=log))
        group, threads = self._group or self._connect(), torch.get_num_threads()
        if not self._external:  # the workers use this machine's cores too
            torch.set_num_threads(self.hardware.threads_each())
        try:
            self._idle = False
            group.broadcast((stage, inputs, checkpoints.resolve()))
            result = _call(stage, inputs, StageContext(self.hardware, checkpoints, group, log))
            group.all_gather()  # nobody is still writing checkpoints
            self._idle = True
            return result
        finally:
            torch.set_num_threads(threads)

    def _connect(self) -> Any:
        started = time.perf_counter()
        from energymap.training.distributed.process_group import join, start  # imports Lightning

        command = [sys.executable, "-m", __name__, json.dumps(asdict(self.hardware))]
        meeting = join(self.hardware) if self._external else start(self.hardware, command)
        self._group = self.enter_context(meeting)
        self.callback(self._dismiss)
        self.startup_seconds += time.perf_counter() - started
        return self._group

    def _dismiss(self) -> None:
        if self._idle:  # otherwise they are not listening, and end when the connection does
            with suppress(RuntimeError):  # they have ended already
                self._group.broadcast(None)


def serve_if_worker(hardware: Hardware) -> bool:
    """Serve rank 0 until its job ends, if torchrun or srun gave this process another rank."""
    if is_worker := _started_externally(hardware) and cluster.rank() > 0:
        _serve(hardware)
    return is_worker


def _started_externally(hardware: Hardware) -> bool:
    size = cluster.world_size()
    if hardware.processes == 1 or size == hardware.num_nodes == 1:
        return False
    if size != hardware.processes:
        raise InputError(
            f"trainer.devices x trainer.num_nodes is {hardware.processes}, but {size} "
            "process(es) were started. Start one for each device with srun or torchrun."
        )
    return True


def _serve(hardware: Hardware, store: str | None = None) -> None:
    from energymap.training.distributed.process_group import join

    with join(hardware, store) as group:
        while task := group.broadcast():
            stage, inputs, checkpoints = task
            _call(stage, inputs, StageContext(hardware, checkpoints, group))
            group.all_gather()


def _call(stage: Callable[..., Any], inputs: dict[str, Any], context: StageContext) -> Any:
    # A user's model may draw from the global generators. What it gets must not depend on
    # which stages were cached, or on the jobs before it.
    seed = inputs.get("seed", 0)
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    torch.manual_seed(seed)
    return stage(context, **inputs)


def _local_worker(hardware: str, store: str) -> None:
    signals.install(dict.fromkeys(signals.SIGNALS, signal.SIG_IGN))  # rank 0 ends this process
    from energymap.training.distributed.process_group import end_with_parent

    end_with_parent()
    try:
        _serve(Hardware(**json.loads(hardware)), store)
    except InputError as error:
        logging.error("process %d: %s", cluster.rank(), error)
        sys.exit(1)


if __name__ == "__main__":
    _local_worker(*sys.argv[1:])
