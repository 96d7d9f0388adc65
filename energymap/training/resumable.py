"""A Lightning module whose batches are a function of the seed and the step.

A checkpoint therefore needs no random state, and a resumed run ends with the weights of an
unbroken one.
"""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pytorch_lightning as pl
import torch

from energymap import records
from energymap.context import Context
from energymap.errors import InputError


def stream(*key: int) -> int:
    return int(np.random.SeedSequence(key).generate_state(1)[0])


@contextmanager
def seeded(*key: int) -> Iterator[None]:
    """For building and training a network, whatever the caller's mode. Its random state stays."""
    with torch.random.fork_rng(devices=[]), torch.inference_mode(False), torch.enable_grad():
        torch.default_generator.manual_seed(stream(*key))
        yield


class Stepped(pl.LightningModule):
    def __init__(self, name: str, seed: int, context: Context) -> None:
        super().__init__()
        self.seed, self.context = seed, context
        self.done = 0
        self.moments: dict[str, Any] | None = None
        self.file = context.checkpoints and context.checkpoints / f"{name}.ckpt"

    def generator(self, *key: int) -> torch.Generator:
        return torch.Generator(self.device).manual_seed(stream(self.seed, *key))

    def optimiser(self) -> torch.optim.Optimizer:
        raise NotImplementedError

    def resume(self) -> None:
        if self.file and self.file.exists():
            try:
                content = records.read(self.file)
            except InputError:  # damaged: training again from the start gives the same weights
                return
            saved = torch.load(io.BytesIO(content.tobytes()), "cpu", weights_only=True)
            self.load_state_dict(saved["state_dict"])
            self.done, self.moments = saved["global_step"], saved["optimizer"]

    def configure_optimizers(self) -> torch.optim.Optimizer:
        self.adam = self.optimiser()
        if self.moments:
            self.adam.load_state_dict(self.moments)
        return self.adam

    def require_shares(self, batch_size: int) -> None:
        if batch_size < 2 * self.trainer.world_size:
            raise InputError(f"batch_size must be at least {2 * self.trainer.world_size} here")

    def checkpoint(self, values: dict[str, float], rate: str = "model.learning_rate") -> None:
        """Log the values and save the state, unless they show that training has diverged."""
        if not np.isfinite(list(values.values())).all():
            raise InputError(f"training diverged by step {self.done}: lower {rate}")
        self.context.log(values, self.done)
        if self.file and self.trainer.is_global_zero:
            state = {"state_dict": self.state_dict(), "optimizer": self.adam.state_dict()}
            torch.save({**state, "global_step": self.done}, content := io.BytesIO())
            # As a record it gains a checksum, and a full disk gives a plain OSError.
            records.write(np.frombuffer(content.getbuffer(), np.uint8), self.file)
