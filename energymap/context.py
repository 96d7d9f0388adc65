"""What a stage may use besides its inputs. None of it enters the stage's cache key."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
from tqdm.auto import tqdm

from energymap.errors import InputError

T = TypeVar("T")


class Context:
    """Plain loops on one device, leaving no files. The command substitutes its own."""

    # Where the running stage may keep unfinished work for a later attempt, if anywhere.
    checkpoints: Path | None = None
    # When several processes share the stage: this one's rank, their number and Lightning's Fabric.
    rank: int = 0
    processes: int = 1
    fabric: Any = None

    def __init__(self, device: str | torch.device = "cpu", progress: bool = False) -> None:
        self.device = torch.device(device)
        if self.device.type == "mps":
            raise InputError('mps has no float64, which paths and distances need: use "cpu"')
        self.progress = progress
        self.precision = "bf16-mixed" if self.device.type == "cuda" else "32-true"  # of training

    def tensor(self, array: np.ndarray) -> torch.Tensor:
        return torch.as_tensor(array, device=self.device)

    def map(self, work: Callable[[int], T], count: int, label: str) -> list[T]:
        """`[work(0), ..., work(count - 1)]`, each of them a value that a record can hold.

        Batches are independent: a subclass may checkpoint them or shard them over processes.
        """
        batches = tqdm(range(count), label, disable=not self.progress, delay=2, leave=False)
        return [work(batch) for batch in batches]

    def agree(self, value: int, label: str) -> int:
        """A size that depends on the machine, such as a batch's, fixed for the whole stage.

        A subclass gives every process the least of their values, and a resumed stage its first.
        """
        return value

    def log(self, values: Mapping[str, float], step: int) -> None:
        """Record a point on a curve, such as a training loss."""
