"""The command's context: batches are checkpointed, and Lightning shares them among devices."""

from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import torch
from tqdm.auto import tqdm

from energymap import records
from energymap.context import Context
from energymap.errors import InputError, require_choice, require_count
from energymap.records import Record
from energymap.training.distributed.process_group import Place, Team
from energymap.training.distributed.signals import raise_if_interrupted

T = TypeVar("T")


@dataclass(eq=False)
class Hardware(Record):
    """The `trainer` group."""

    accelerator: str = "auto"  # cuda if there is a GPU, otherwise cpu
    devices: int = 1  # on each node: GPUs, or processes on the CPU
    num_nodes: int = 1
    precision: str = "auto"  # of training alone: bf16-mixed on a GPU, otherwise 32-true
    progress: bool = True

    def __post_init__(self) -> None:
        require_choice("trainer.accelerator", self.accelerator, ["auto", "cpu", "cuda"])
        require_count("trainer.devices", self.devices)
        require_count("trainer.num_nodes", self.num_nodes)
        precisions = ["auto", "32-true", "bf16-mixed", "16-mixed"]
        require_choice("trainer.precision", self.precision, precisions)

    @property
    def processes(self) -> int:
        return self.devices * self.num_nodes

    def device_type(self) -> str:
        gpus = torch.cuda.device_count()
        if self.accelerator == "cpu" or (self.accelerator == "auto" and not gpus):
            return "cpu"
        if gpus < self.devices:
            raise InputError(
                f"trainer asks for {self.devices} GPU(s), and torch sees {gpus}. "
                "Lower trainer.devices, or use trainer=cpu."
            )
        return "cuda"

    def training_precision(self) -> str:
        if self.precision != "auto":
            return self.precision
        return Context(self.device_type()).trainer_options()["precision"]


class StageContext(Context):
    """One attempt at one stage, by this process alone or by every process of `team`."""

    def __init__(
        self,
        hardware: Hardware,
        checkpoints: Path | None = None,
        team: Team | None = None,
        log: Callable[[Mapping[str, float], int], None] | None = None,
    ) -> None:
        self.place = team.place if team else Place()
        kind = hardware.device_type()
        device = f"cuda:{self.place.local_rank}" if kind == "cuda" else kind
        super().__init__(device, hardware.progress and self.place.rank == 0)
        self.hardware, self.checkpoints, self.team = hardware, checkpoints, team
        self._log = log
        self._calls: Counter[str] = Counter()
        self._in_batch = False

    def log(self, values: Mapping[str, float], step: int) -> None:
        raise_if_interrupted()
        if self._log:
            self._log(values, step)

    def trainer_options(self) -> dict[str, Any]:
        from energymap.training.distributed import sharding  # Lightning takes seconds to import

        options = super().trainer_options() | {
            "precision": self.hardware.training_precision(),
            "logger": sharding.Relay(self.log),
            "strategy": sharding.Alone(self.device),
            "plugins": [sharding.Started(self.place, self.hardware.devices)],
        }
        if self.team:
            options["strategy"] = sharding.Together()
            options["devices"] = self.hardware.devices
            options["num_nodes"] = self.hardware.num_nodes
        return options

    def map(self, work: Callable[[int], T], count: int, label: str) -> list[T]:
        if count <= 1 or self._in_batch:  # nothing to share out, or to resume from
            return [work(batch) for batch in range(count)]
        from energymap.training.distributed.sharding import run_batches

        self._calls[label] += 1
        call = records.fingerprint((label, self._calls[label], count))[:12]
        done = self._restore(call) if self.place.rank == 0 else {}
        if self.team:
            done = self.team.share(done)
        missing = [batch for batch in range(count) if batch not in done]
        mine = missing[self.place.rank :: self.place.size]
        fresh: dict[int, T] = {}

        def do(batch: int) -> None:
            fresh[batch] = work(batch)
            raise_if_interrupted()
            if self.checkpoints:
                records.write(fresh[batch], self.checkpoints / f"{call}-{batch}.safetensors")
            bar.update(min(self.place.size, count - bar.n))

        shown = {"disable": not self.progress, "delay": 2, "leave": False}
        with tqdm(desc=label, total=count, initial=len(done), **shown) as bar:
            self._in_batch = True
            try:
                run_batches(do, mine, self.trainer_options())
            finally:
                self._in_batch = False
        for share in self.team.gather(fresh) if self.team else [fresh]:
            done |= share
        return [done[batch] for batch in range(count)]

    def _restore(self, call: str) -> dict[int, Any]:
        done = {}
        for path in self.checkpoints.glob(f"{call}-*") if self.checkpoints else []:
            with suppress(InputError):  # a damaged batch is done again
                done[int(path.stem.split("-")[1])] = records.read(path)
        return done
