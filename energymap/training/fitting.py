"""A Lightning fit that behaves like a function call."""

import logging
import signal
import warnings
from collections.abc import Iterable
from typing import Any

import pytorch_lightning as pl
from pytorch_lightning.utilities.exceptions import SIGTERMException

from energymap.context import Context


def fit_quietly(module: pl.LightningModule, batches: Iterable[int], context: Context) -> None:
    """One pass over `batches`, with no banner, no files and no interruption swallowed."""
    log = logging.getLogger("pytorch_lightning")
    supplied = context.trainer_options()  # first, as the context may set the level for good
    level = log.level
    log.setLevel(logging.WARNING)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="pytorch_lightning")
            options: dict[str, Any] = {
                "enable_checkpointing": False,
                "enable_model_summary": False,
                "use_distributed_sampler": False,
                "max_epochs": 1,
            }
            pl.Trainer(**supplied | options).fit(module, batches)
    except SIGTERMException:  # would exit with status 0
        raise SystemExit(128 + signal.SIGTERM) from None
    except SystemExit as stop:  # what Lightning makes of Ctrl-C
        if isinstance(stop.__context__, KeyboardInterrupt):
            raise stop.__context__ from None
        raise
    finally:
        log.setLevel(level)
