"""Lightning over a team of processes, or over one: its strategies, and batches as predictions."""

import logging
import warnings
from collections.abc import Callable, Mapping
from typing import Any

import torch
from pytorch_lightning import LightningModule, Trainer
from pytorch_lightning.loggers import Logger
from pytorch_lightning.plugins.environments import LightningEnvironment
from pytorch_lightning.strategies import DDPStrategy, SingleDeviceStrategy, Strategy

from energymap.training.distributed import signals
from energymap.training.distributed.process_group import Place

NO_BATCH = -1

for _name in ("pytorch_lightning", "lightning_fabric"):
    logging.getLogger(_name).setLevel(logging.WARNING)  # banners for every trainer


class KeepsSignals(Strategy):
    """Takes SIGTERM back from Lightning, which would exit 0, or under DDP hang."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._handlers = signals.current_handlers()

    def on_train_start(self) -> None:
        signals.install(self._handlers)

    def on_predict_start(self) -> None:
        signals.install(self._handlers)


class Alone(KeepsSignals, SingleDeviceStrategy):
    pass


class Together(KeepsSignals, DDPStrategy):
    pass


class Started(LightningEnvironment):
    """Processes that already run, so Lightning starts none and detects no scheduler."""

    def __init__(self, place: Place, per_node: int = 1) -> None:
        super().__init__()
        self._place, self._per_node = place, per_node

    @property
    def creates_processes_externally(self) -> bool:
        return True

    def local_rank(self) -> int:
        return self._place.local_rank

    def node_rank(self) -> int:
        return self._place.rank // self._per_node

    def teardown(self) -> None:
        """Keep WORLD_SIZE, which the parent class deletes."""


class Relay(Logger):
    """Passes what a module logs with `self.log` on to the job's tracker."""

    name, version = "energymap", None

    def __init__(self, log: Callable[[Mapping[str, float], int], None]) -> None:
        super().__init__()
        self._log = log

    def log_metrics(self, metrics: dict[str, float], step: int | None = None) -> None:
        self._log(metrics, step or 0)

    def log_hyperparams(self, params: Any, *args: Any, **kwargs: Any) -> None:
        """The tracker already has the whole config."""


class Batches(LightningModule):
    def __init__(self, work: Callable[[int], None]) -> None:
        super().__init__()
        self.work = work
        self.needs_gradients = torch.is_grad_enabled()

    def predict_step(self, batch: int) -> None:
        if batch != NO_BATCH:
            with torch.set_grad_enabled(self.needs_gradients):
                self.work(batch)


def run_batches(work: Callable[[int], None], batches: list[int], options: dict[str, Any]) -> None:
    """Do this rank's batches, in the precision of their own tensors."""
    fixed: dict[str, Any] = {"precision": "32-true", "enable_progress_bar": False, "logger": False}
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="pytorch_lightning")
        trainer = Trainer(
            **options | fixed,
            inference_mode=False,
            enable_checkpointing=False,
            use_distributed_sampler=False,
        )
        # A rank with nothing to do must still take part.
        trainer.predict(Batches(work), iter(batches or [NO_BATCH]), return_predictions=False)
