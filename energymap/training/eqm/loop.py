"""Equilibrium matching of a network to the points."""

import copy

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
from energymap.training.eqm.settings import Matching
from energymap.training.resumable import Resumable, Trapezoid, seeded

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
        schedule = Trapezoid(settings.steps, settings.learning_rate, warm_up=50, decay=0.5)
        module.fit(schedule, settings.batch_size, settings.check_every)
        scores = module.check()
        noise = torch.randn(
            (SAMPLES, data.shape[1]), generator=module.generator(SAMPLE), device=module.device
        )
        level = module.average(module.held_out[:32]).median()
        samples = descend(module.average, noise, level).cpu().numpy() * scale + centre

    weights = {name: w.cpu().numpy() for name, w in module.average.state_dict().items()}
    fence = Fence.around(data.numpy(), settings.fence, seed) if settings.fence else None
    return NetworkEnergy(
        architecture, weights, centre, scale, fence, samples, scores, verdict(scores)
    )


class _Module(Resumable):
    LOSS = "train_loss"
    MAX_GRADIENT_NORM = 1.0

    def __init__(
        self, settings: Matching, network: nn.Module, data: Tensor, seed: int, context: Context
    ) -> None:
        super().__init__(seed, context)
        self.settings = settings
        self.network = network
        self.average = copy.deepcopy(network).requires_grad_(False)
        shuffled = data[torch.randperm(len(data), generator=self.generator(SPLIT))]
        held = int(np.clip(len(data) // 20, 8, 256))
        # Not buffers, which DDP would send again at every step.
        self.held_out, self.seen = shuffled.to(context.device).split([held, len(data) - held])

    def optimiser(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.network.parameters(), betas=(0.9, 0.99), foreach=True)

    def forward(self, step: int) -> dict[str, Tensor]:
        objective = self.settings.objective
        batch = objective.draw(self.seen, self.settings.batch_size, self.generator(BATCH, step))
        with sdpa_kernel(SDPBackend.MATH):  # fused attention has no second derivative
            return {self.LOSS: objective.loss(self.network, self.shard(batch))}

    @torch.no_grad()
    def after_step(self, done: int) -> None:
        # Early on the average must forget the initial weights.
        decay = min(self.settings.ema, done / (done + 9))
        torch._foreach_lerp_(
            list(self.average.parameters()), list(self.network.parameters()), 1 - decay
        )

    @torch.no_grad()
    def check(self) -> dict[str, float]:
        """Scores of the averaged weights on rows that training never sees."""
        held_out, objective = self.held_out, self.settings.objective
        generator = self.generator(CHECK)
        batches = objective.draw(held_out, 256, generator).split(32)
        losses = torch.stack([objective.loss(self.average, batch) for batch in batches])
        return {
            "validation_loss": float(losses.mean()),
            **midpoint_scores(self.average, held_out, generator),
        }
