"""A training loop on Fabric whose batches are a function of the seed and the step.

A checkpoint therefore needs no random state, and a resumed run ends with the weights of an
unbroken one.
"""

import io
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from tqdm.auto import tqdm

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


@dataclass
class Trapezoid:
    """A learning rate that rises linearly to its peak, holds, and falls linearly to zero."""

    steps: int
    peak: float
    warm_up: float  # in steps
    decay: float  # as a share of the steps

    def rate(self, step: int) -> float:
        return self.peak * min((step + 1) / self.warm_up, 1, (1 - step / self.steps) / self.decay)


class Resumable(nn.Module, ABC):
    """`forward(step)` gives the terms to log for this process's share of a batch, `LOSS` too."""

    LOSS = "loss"
    RATE = "model.learning_rate"  # the setting to lower if training diverges
    MAX_GRADIENT_NORM: float | None = None

    def __init__(self, seed: int, context: Context) -> None:
        super().__init__()
        self.seed, self.context = seed, context
        self.device = torch.device("cpu")  # until `fit`

    @abstractmethod
    def optimiser(self) -> torch.optim.Optimizer:
        """A group's `factor`, if it has one, multiplies its learning rate."""

    @abstractmethod
    def check(self) -> dict[str, float]:
        """Scores of the weights so far, logged with each checkpoint."""

    def after_step(self, done: int) -> None:
        """Called once the weights have been updated `done` times."""

    def generator(self, *key: int) -> torch.Generator:
        return torch.Generator(self.device).manual_seed(stream(self.seed, *key))

    def shard(self, batch: Tensor) -> Tensor:
        return batch[self.context.rank :: self.context.processes]

    def fit(self, schedule: Trapezoid, batch_size: int, check_every: int) -> None:
        """Train from the last checkpoint, if there is one, to the schedule's end."""
        from energymap.training.fabric import fabric_for  # Lightning takes seconds to import

        context, steps = self.context, schedule.steps
        if steps and batch_size < 2 * context.processes:
            raise InputError(f"batch_size must be at least {2 * context.processes} here")
        fabric = fabric_for(context)
        self.device = fabric.device
        optimiser = self.to(self.device).optimiser()
        first = self._restore(optimiser)
        model, stepper = fabric.setup(self, optimiser)
        logged: dict[str, list[Tensor]] = defaultdict(list)
        shown = {"initial": first, "total": steps, "delay": 2, "leave": False}
        for step in tqdm(range(first, steps), "training", disable=not context.progress, **shown):
            for group in optimiser.param_groups:
                group["lr"] = schedule.rate(step) * group.get("factor", 1)
            optimiser.zero_grad()
            terms = model(step)
            fabric.backward(terms[self.LOSS])
            if limit := self.MAX_GRADIENT_NORM:
                fabric.clip_gradients(model, stepper, max_norm=limit, error_if_nonfinite=False)
            stepper.step()
            self.after_step(done := step + 1)
            for name, term in terms.items():
                logged[name].append(term.detach())
            if done % check_every == 0 or done == steps:
                means = {name: float(torch.stack(each).mean()) for name, each in logged.items()}
                logged.clear()
                self._checkpoint(optimiser, done, means | self.eval().check())
                self.train()
        self.eval()

    def _restore(self, optimiser: torch.optim.Optimizer) -> int:
        """The number of steps done. After a damaged checkpoint, training starts again."""
        if folder := self.context.checkpoints:
            with suppress(InputError):
                content = records.read(folder / "training.ckpt")
                saved = torch.load(io.BytesIO(content.tobytes()), "cpu", weights_only=True)
                self.load_state_dict(saved["weights"])
                optimiser.load_state_dict(saved["optimiser"])
                return saved["done"]
        return 0

    def _checkpoint(
        self, optimiser: torch.optim.Optimizer, done: int, values: dict[str, float]
    ) -> None:
        if not np.isfinite(list(values.values())).all():
            raise InputError(f"training diverged by step {done}: lower {self.RATE}")
        self.context.log(values, done)
        if (folder := self.context.checkpoints) and self.context.rank == 0:
            state = {"weights": self.state_dict(), "optimiser": optimiser.state_dict()}
            torch.save({**state, "done": done}, content := io.BytesIO())
            # Unlike `fabric.save`, a record has a checksum, and a full disk gives a plain OSError.
            records.write(np.frombuffer(content.getbuffer(), np.uint8), folder / "training.ckpt")
