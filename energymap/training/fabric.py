"""Lightning Fabric, which places a network on its device, sets its precision and runs DDP."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from lightning_fabric import Fabric
from lightning_fabric.plugins.environments import LightningEnvironment, TorchElasticEnvironment

from energymap.context import Context


def fabric_for(context: Context) -> Fabric:
    """That of the job's process group, or else one for this process alone."""
    if context.fabric is not None:
        return context.fabric
    device = context.device
    options: dict[str, Any] = {
        "devices": 1 if device.index is None else [device.index],
        "precision": context.precision,
        # Left to detect a scheduler, Fabric would take the other tasks of a SLURM job for its own.
        "plugins": [LightningEnvironment()],
    }
    with _quiet():
        return Fabric(accelerator=device.type, **options)


def launched_fabric(accelerator: str, devices: int, num_nodes: int, precision: Any) -> Fabric:
    """DDP over processes that already run, each with the variables that torchrun sets."""
    with _quiet():
        fabric = Fabric(
            accelerator=accelerator,
            strategy="ddp",
            devices=devices,
            num_nodes=num_nodes,
            precision=precision,
            plugins=[TorchElasticEnvironment()],
        )
        fabric.launch()
    return fabric


@contextmanager
def _quiet() -> Iterator[None]:
    log = logging.getLogger("lightning_fabric")
    level = log.level
    log.setLevel(logging.WARNING)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="lightning_fabric")
            yield
    finally:
        log.setLevel(level)
