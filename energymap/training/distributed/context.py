"""The command's context: batches are checkpointed, and shared among the job's processes."""

from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from tqdm.auto import tqdm

from energymap import records
from energymap.context import Context
from energymap.errors import InputError
from energymap.training.distributed.hardware import Hardware
from energymap.training.distributed.signals import raise_if_interrupted

if TYPE_CHECKING:
    from energymap.training.distributed.process_group import ProcessGroup

T = TypeVar("T")


class StageContext(Context):
    """One attempt at one stage, by this process alone or by every process of `group`."""

    def __init__(
        self,
        hardware: Hardware,
        checkpoints: Path | None = None,
        group: "ProcessGroup | None" = None,
        log: Callable[[Mapping[str, float], int], None] | None = None,
    ) -> None:
        if group:
            self.fabric = group.fabric
            self.rank, self.processes = group.fabric.global_rank, group.fabric.world_size
        device = group.fabric.device if group else hardware.device_type()
        super().__init__(device, hardware.progress and self.rank == 0)
        self.precision = hardware.training_precision()
        self.checkpoints, self.group, self._log = checkpoints, group, log
        self._calls: Counter[str] = Counter()
        self._in_batch = False

    def log(self, values: Mapping[str, float], step: int) -> None:
        raise_if_interrupted()
        if self._log:
            self._log(values, step)

    def agree(self, value: int, label: str) -> int:
        if self._in_batch:
            return value
        values = self.group.all_gather(value) if self.group else [value]
        name = self._name(label)
        agreed = self._restore(name).get(0, min(values))
        if self.rank == 0:
            self._save(name, 0, agreed)
        return agreed

    def map(self, work: Callable[[int], T], count: int, label: str) -> list[T]:
        if count <= 1 or self._in_batch:  # nothing to share out, or to resume from
            return [work(batch) for batch in range(count)]
        name = self._name(f"{label} {count}")
        done, fresh = self._restore(name), {}
        missing = [batch for batch in range(count) if batch not in done]
        shown = {"disable": not self.progress, "delay": 2, "leave": False}
        self._in_batch = True
        try:
            with tqdm(desc=label, total=count, initial=len(done), **shown) as bar:
                for batch in missing[self.rank :: self.processes]:
                    fresh[batch] = work(batch)
                    raise_if_interrupted()
                    self._save(name, batch, fresh[batch])
                    bar.update(min(self.processes, count - bar.n))
        finally:
            self._in_batch = False
        for share in self.group.all_gather(fresh) if self.group else [fresh]:
            done |= share
        return [done[batch] for batch in range(count)]

    def _name(self, label: str) -> str:
        """Of this call's checkpoints. The same call of a later attempt gets the same name."""
        self._calls[label] += 1
        return records.fingerprint((label, self._calls[label]))[:12]

    def _save(self, name: str, batch: int, value: Any) -> None:
        if self.checkpoints:
            records.write(value, self.checkpoints / f"{name}-{batch}.safetensors")

    def _restore(self, name: str) -> dict[int, Any]:
        """The finished batches that rank 0 finds."""
        done = {}
        if self.checkpoints and self.rank == 0:
            for path in self.checkpoints.glob(f"{name}-*"):
                with suppress(InputError):  # a damaged batch is done again
                    done[int(path.stem.split("-")[1])] = records.read(path)
        return self.group.broadcast(done) if self.group else done
