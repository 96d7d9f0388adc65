"""Runs a stage: in this process, or in all the job's processes if its work can be shared."""

import logging
import random
import signal
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import numpy as np
import torch

from energymap.errors import InputError
from energymap.training.distributed import process_group as team
from energymap.training.distributed import signals
from energymap.training.distributed.context import Hardware, StageContext
from energymap.training.distributed.process_group import Place, Team

SHARED_STAGES = ("encode", "train", "graph", "refine")


def place_in(hardware: Hardware) -> Place:
    """This process's place, if torchrun or srun started the job's processes."""
    if hardware.processes == 1:
        return Place()
    place = Place.from_environment()
    if place.size != hardware.processes and (place.size > 1 or hardware.num_nodes > 1):
        raise InputError(
            f"trainer.devices x trainer.num_nodes is {hardware.processes}, but {place.size} "
            "process(es) were started. Start one for each device with srun or torchrun."
        )
    return place


class Crew(ExitStack):
    """The leader's side. It starts local followers only once a shared stage misses the cache."""

    def __init__(self, hardware: Hardware) -> None:
        super().__init__()
        self.hardware = hardware
        self.startup_seconds = 0.0
        self._team: Team | None = None
        self._idle = True

    def __enter__(self) -> "Crew":
        place = place_in(self.hardware)
        if place.size > 1:
            self._team = team.join(place, self.hardware.device_type())
            self.callback(self._team.leave)
            self.callback(self._dismiss, self._team)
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
        members = self._team = self._team or self._start()
        threads = torch.get_num_threads()
        if Place.from_environment().size == 1:  # the followers use this machine's cores too
            torch.set_num_threads(team.threads_each(self.hardware.processes))
        try:
            self._idle = False
            members.share((stage, inputs, self.hardware, checkpoints.resolve()))
            result = _call(stage, inputs, StageContext(self.hardware, checkpoints, members, log))
            members.gather(None)  # nobody is still writing checkpoints
            self._idle = True
            return result
        finally:
            torch.set_num_threads(threads)

    def _start(self) -> Team:
        started = time.perf_counter()
        kind = self.hardware.device_type()
        command = [sys.executable, "-m", __name__, kind]
        members = self.enter_context(team.start(self.hardware.processes, kind, command))
        import energymap.training.distributed.sharding  # noqa: F401  (while the followers import it)

        members.gather(None)
        self.callback(self._dismiss, members)
        self.startup_seconds += time.perf_counter() - started
        return members

    def _dismiss(self, members: Team) -> None:
        if self._idle:  # otherwise they are not listening, and end when the connection does
            with suppress(RuntimeError):  # they have ended already
                members.share(None)


def follow_if_asked(hardware: Hardware) -> bool:
    """Serve the leader until its job ends, if torchrun or srun made this process a follower."""
    place = place_in(hardware)
    if place.rank > 0:
        follow(team.join(place, hardware.device_type()))
    return place.rank > 0


def follow(members: Team) -> None:
    """Do a share of each stage that the leader sends, until it sends None."""
    while task := members.share():
        stage, inputs, hardware, checkpoints = task
        _call(stage, inputs, StageContext(hardware, checkpoints, members))
        members.gather(None)
    members.leave()


def _call(stage: Callable[..., Any], inputs: dict[str, Any], context: StageContext) -> Any:
    # A user's model may draw from the global generators. What it gets must not depend on
    # which stages were cached, or on the jobs before it.
    seed = inputs.get("seed", 0)
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    torch.manual_seed(seed)
    return stage(context, **inputs)


def _be_local_follower(accelerator: str) -> None:
    signals.install(dict.fromkeys(signals.SIGNALS, signal.SIG_IGN))  # the leader ends us
    members = team.join(Place.from_environment(), accelerator)
    import energymap.training.distributed.sharding  # noqa: F401

    members.gather(None)
    try:
        follow(members)
    except InputError as error:
        logging.error("process %d: %s", members.place.rank, error)
        sys.exit(1)


if __name__ == "__main__":
    _be_local_follower(sys.argv[1])
