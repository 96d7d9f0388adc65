"""The autoencoder's two trainings: without labels, then with them."""

from abc import abstractmethod
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from energymap.autoencoder.fitted import FittedAutoencoder, Scaling, blockwise, health, weights_of
from energymap.autoencoder.layers import bias_rate_factors, overreach
from energymap.autoencoder.model import Architecture, Classifier, Network
from energymap.context import Context
from energymap.neighbours.heat import Neighbours
from energymap.training.autoencoder.augmentation import blend, disturb
from energymap.training.autoencoder.options import Autoencoder, FineTuning, Schedule
from energymap.training.resumable import Resumable, Trapezoid, seeded

CHECK_EVERY = 500  # steps between checkpoints
WARM_UP = 0.1  # its share of the steps
EDGE_WEIGHT = 0.1  # of the penalty that keeps the encoder inside the ball
# Independent streams of random numbers.
WEIGHTS, ORDER, BATCH = range(3)


def train(
    settings: Autoencoder,
    architecture: Architecture,
    scaling: Scaling,
    rows: np.ndarray,
    neighbours: Neighbours,
    seed: int,
    context: Context,
) -> FittedAutoencoder:
    with seeded(seed, WEIGHTS):
        network = Network(architecture)
        module = _Unsupervised(settings, network, scaling.apply(rows), seed, context)
        module.data["near"] = torch.tensor(neighbours.rows)
        module.data["w"] = torch.tensor(neighbours.weights, dtype=torch.float32)
        found = module.run()
    return FittedAutoencoder(architecture, weights_of(network), scaling, found, settings, seed)


def fine_tune(
    settings: FineTuning,
    fitted: FittedAutoencoder,
    rows: np.ndarray,
    classes: np.ndarray,
    unseen: np.ndarray,
    seed: int,
    context: Context,
) -> tuple[np.ndarray, dict[str, float]]:
    """The probability of each class, counted from 0, for the `unseen` rows; and the health."""
    scaling = fitted.scaling
    with seeded(seed, WEIGHTS):
        code_size = fitted.architecture.code_size
        network = Classifier(fitted.network().encoder, code_size, int(classes.max()) + 1)
        module = _Supervised(settings, network, scaling.apply(rows), seed, context)
        mean = torch.tensor(scaling.centre / scaling.unit, dtype=torch.float32)
        module.data |= {"classes": torch.tensor(classes), "mean": mean}
        module.shape = fitted.architecture.shape
        found = module.run()
    scores = blockwise(lambda block: network(context.tensor(scaling.apply(block))), unseen)
    return torch.as_tensor(scores).double().mean(dim=2).softmax(dim=1).numpy(), found


class _Training(Resumable):
    ROWS_PER_DRAW = 1

    def __init__(
        self, settings: Schedule, network: nn.Module, rows: np.ndarray, seed: int, context: Context
    ) -> None:
        super().__init__(seed, context)
        self.settings: Any = settings
        self.network: Any = network
        # Not buffers, which DDP would send again at every step.
        self.data = {"rows": torch.as_tensor(rows)}
        self.draws = min(settings.batch_size // self.ROWS_PER_DRAW, len(rows))
        self.order: tuple[int, Tensor] | None = None

    def run(self) -> dict[str, float]:
        self.data = {name: values.to(self.context.device) for name, values in self.data.items()}
        steps = self.settings.steps(len(self.data["rows"]))
        schedule = Trapezoid(steps, self.settings.learning_rate, WARM_UP * steps, 1 - WARM_UP)
        self.fit(schedule, self.draws * self.ROWS_PER_DRAW, CHECK_EVERY)
        return self.check()

    def optimiser(self) -> torch.optim.Optimizer:
        groups: dict[float, list[Tensor]] = {}
        factors = bias_rate_factors(self.network)
        for weight in self.parameters():
            groups.setdefault(factors.get(weight, 1), []).append(weight)
        return torch.optim.AdamW(
            [{"params": weights, "factor": factor} for factor, weights in groups.items()],
            betas=(0.9, 0.99),
            weight_decay=self.settings.weight_decay,
            fused=True,
        )

    def forward(self, step: int) -> dict[str, Tensor]:
        count = len(self.data["rows"])
        epoch, batch = divmod(step, count // self.draws)
        if self.order is None or self.order[0] != epoch:
            shuffle = self.generator(ORDER, epoch)
            self.order = epoch, torch.randperm(count, generator=shuffle, device=self.device)
        drawn = self.order[1][batch * self.draws : (batch + 1) * self.draws]
        with overreach(self.network.encoder) as excesses:
            terms = self.losses(self.shard(drawn), self.generator(BATCH, step, self.context.rank))
        return terms | {"loss": terms["loss"] + EDGE_WEIGHT * sum(excesses)}

    @abstractmethod
    def losses(self, drawn: Tensor, generator: torch.Generator) -> dict[str, Tensor]: ...

    def check(self) -> dict[str, float]:
        return health(self.network.encoder, self.sample())

    def sample(self) -> Tensor:
        rows = self.data["rows"]
        return rows[:: len(rows) // 512 + 1]


class _Unsupervised(_Training):
    """Half of a batch is drawn, and the other half is one neighbour of each drawn row."""

    ROWS_PER_DRAW = 2

    def losses(self, drawn: Tensor, generator: torch.Generator) -> dict[str, Tensor]:
        near, loss = self.data["near"], self.settings.loss
        which = torch.randint(near.shape[1], drawn.shape, generator=generator, device=self.device)
        rows = self.data["rows"].index_select(0, torch.cat([drawn, near[drawn, which]]))
        terms = loss.terms(self.network, rows, self.data["w"][drawn, which])
        return {"loss": loss.total(terms), **terms}

    @torch.no_grad()
    def check(self) -> dict[str, float]:
        rows = self.sample()
        errors = self.network.decode(self.network.encode(rows)) - rows
        share = errors.square().sum() / rows.square().sum().clamp_min(1e-12)
        return super().check() | {"unreconstructed": float(share)}


class _Supervised(_Training):
    RATE = "model.finetune.learning_rate"
    shape: tuple[int, ...] | None

    def losses(self, drawn: Tensor, generator: torch.Generator) -> dict[str, Tensor]:
        settings, data = self.settings, self.data
        rows, targets = data["rows"].index_select(0, drawn), data["classes"][drawn]
        rows = disturb(rows, self.shape, data["mean"], settings, generator)
        if settings.mixup:
            rows, targets = blend(rows, targets, self.network.classes, generator)
        scores = self.network(rows)
        loss = nn.functional.cross_entropy(
            scores,
            targets[..., None].expand(*targets.shape, scores.shape[2]),
            label_smoothing=settings.smoothing,
        )
        return {"loss": loss}
