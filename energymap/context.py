"""What a stage may use besides its inputs. None of it enters the stage's cache key."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
from tqdm.auto import tqdm

T = TypeVar("T")


class Context:
    """Plain loops on one device, leaving no files. The command substitutes Lightning's."""

    # Where the running stage may keep unfinished work for a later attempt, if anywhere.
    checkpoints: Path | None = None

    def __init__(self, device: str | torch.device = "cpu", progress: bool = False) -> None:
        self.device = torch.device(device)
        self.progress = progress

    def tensor(self, array: np.ndarray) -> torch.Tensor:
        return torch.as_tensor(array, device=self.device)

    def map(self, work: Callable[[int], T], count: int, label: str) -> list[T]:
        """`[work(0), ..., work(count - 1)]`, each of them a value that a record can hold.

        Batches are independent: a subclass may checkpoint them or shard them over processes.
        """
        batches = tqdm(range(count), label, disable=not self.progress, delay=2, leave=False)
        return [work(batch) for batch in batches]

    def trainer_options(self) -> dict[str, Any]:
        """Arguments of a Lightning `Trainer` that say where and how to run, not what."""
        return {
            "accelerator": self.device.type,
            "devices": 1 if self.device.index is None else [self.device.index],
            "precision": "bf16-mixed" if self.device.type == "cuda" else "32-true",
            "logger": False,
            "enable_progress_bar": self.progress,
        }

    def log(self, values: Mapping[str, float], step: int) -> None:
        """Record a point on a curve, such as a training loss."""
