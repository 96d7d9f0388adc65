"""Equilibrium matching in Lightning."""

from __future__ import annotations

import copy
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel

from energymap.context import Context
from energymap.energies.distance_penalty import Fence
from energymap.energies.matching import descend
from energymap.energies.network import NetworkBuilder, NetworkEnergy
from energymap.errors import InputError
from energymap.training.eqm.checks import midpoint_scores, verdict
from energymap.training.fitting import fit_quietly
from energymap.training.resumable import Stepped, seeded

if TYPE_CHECKING:
    from energymap.training.eqm.options import Matching

FEWEST_ROWS = 20
SAMPLES = 8
# Independent streams of random numbers.
SPLIT, WEIGHTS, BATCH, CHECK, SAMPLE = range(5)


def train(
    settings: Matching,
    architecture: NetworkBuilder,
    points: np.ndarray,
    seed: int,
    context: Context,
) -> NetworkEnergy:
    if len(points) < FEWEST_ROWS:
        raise InputError(
            f"a learned energy needs at least {FEWEST_ROWS} rows, not {len(points)}: use model=kde"
        )
    if (points == points[0]).all():
        raise InputError("all rows are equal, so there is no energy to learn")
    centre = points.mean(0, dtype=np.float64)
    centred = points - centre
    scale = float(np.sqrt(np.mean(centred**2)))
    data = torch.as_tensor(centred / scale, dtype=torch.float32)

    with seeded(seed, WEIGHTS):
        module = _Module(settings, architecture.build(), data.clone(), seed, context)
        if module.done < settings.steps:
            fit_quietly(module, range(module.done, settings.steps), context)
        module.to(context.device)
        scores = module.check()
        noise = torch.randn(
            (SAMPLES, data.shape[1]), generator=module.generator(SAMPLE), device=module.device
        )
        level = module.average(module.held_out[:32].to(module.device)).median()
        samples = descend(module.average, noise, level).cpu().numpy() * scale + centre

    weights = {name: w.cpu().numpy() for name, w in module.average.state_dict().items()}
    fence = Fence.around(data.numpy(), settings.fence, seed) if settings.fence else None
    return NetworkEnergy(
        architecture, weights, centre, scale, fence, samples, scores, verdict(scores)
    )


class _Module(Stepped):
    def __init__(
        self, settings: Matching, network: nn.Module, data: Tensor, seed: int, context: Context
    ) -> None:
        super().__init__("matching", seed, context)
        self.settings = settings
        self.network = network
        self.average = copy.deepcopy(network).requires_grad_(False)
        shuffled = data[torch.randperm(len(data), generator=self.generator(SPLIT))]
        held = int(np.clip(len(data) // 20, 8, 256))
        self.held_out, self.seen = shuffled[:held], shuffled[held:]
        self.losses: list[Tensor] = []
        self.resume()

    def optimiser(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.network.parameters(), betas=(0.9, 0.99), foreach=True)

    def on_train_start(self) -> None:
        self.require_shares(self.settings.batch_size)
        # Not buffers, which DDP would send again at every step.
        self.seen = self.seen.to(self.device)

    def training_step(self, step: int) -> Tensor:
        settings = self.settings
        ramp = min((step + 1) / 50, 1, 2 * (1 - step / settings.steps))
        self.adam.param_groups[0]["lr"] = settings.learning_rate * ramp
        batch = settings.objective.draw(self.seen, settings.batch_size, self.generator(BATCH, step))
        shard = batch[self.global_rank :: self.trainer.world_size]
        with sdpa_kernel(SDPBackend.MATH):  # fused attention has no second derivative
            loss = settings.objective.loss(self.network, shard)
        self.losses.append(loss.detach())
        return loss

    def on_before_optimizer_step(self, optimizer: torch.optim.Optimizer) -> None:
        nn.utils.clip_grad_norm_(self.network.parameters(), 1.0, foreach=True)

    @torch.no_grad()
    def on_train_batch_end(self, outputs: Any, batch: int, batch_idx: int) -> None:
        self.done = batch + 1
        # Early on the average must forget the initial weights.
        decay = min(self.settings.ema, self.done / (self.done + 9))
        torch._foreach_lerp_(
            list(self.average.parameters()), list(self.network.parameters()), 1 - decay
        )
        if self.done % self.settings.check_every and self.done < self.settings.steps:
            return
        values = {"train_loss": float(torch.stack(self.losses).mean()), **self.check()}
        self.losses.clear()
        self.checkpoint(values)

    @torch.no_grad()
    def check(self) -> dict[str, float]:
        """Scores of the averaged weights on rows that training never sees."""
        held_out, objective = self.held_out.to(self.device), self.settings.objective
        generator = self.generator(CHECK)
        batches = objective.draw(held_out, 256, generator).split(32)
        losses = torch.stack([objective.loss(self.average, batch) for batch in batches])
        return {
            "validation_loss": float(losses.mean()),
            **midpoint_scores(self.average, held_out, generator),
        }
