"""The `trainer` group: which devices a job uses."""

from dataclasses import dataclass

import torch

from energymap.context import Context
from energymap.errors import InputError, require_choice, require_count
from energymap.records import Record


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

    def threads_each(self) -> int:
        return max(1, torch.get_num_threads() // self.devices)

    def device_type(self) -> str:
        # Under an old driver, torch counts GPUs that it cannot use.
        gpus = torch.cuda.device_count() if torch.cuda.is_available() else 0
        if self.accelerator == "cpu" or (self.accelerator == "auto" and not gpus):
            return "cpu"
        if gpus < self.devices:
            raise InputError(
                f"trainer asks for {self.devices} GPU(s), and torch can use {gpus}. "
                "Lower trainer.devices, or use trainer=cpu."
            )
        return "cuda"

    def training_precision(self) -> str:
        if self.precision != "auto":
            return self.precision
        return Context(self.device_type()).precision
