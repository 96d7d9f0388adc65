"""What the codecs that run a downloaded network share: its settings, and batches of images."""

from collections.abc import Callable
from math import ceil
from pathlib import Path

import numpy as np
import torch

from energymap.context import Context
from energymap.data.digests import file_digest
from energymap.errors import InputError
from energymap.records import fingerprint

PRECISIONS = ("float32", "bfloat16")
NOT_A_SETTING = {"omegaconf_ignore": True}  # metadata of a field that the command does not offer


def folder_digest(model: str) -> str:
    """A hash of the configuration and weights, if `model` is a folder, and otherwise empty."""
    folder = Path(model).expanduser()
    files = sorted(file for kind in ("*.json", "*.safetensors") for file in folder.glob(kind))
    digests = {file.name: file_digest(file) for file in files if file.is_file()}
    return fingerprint(digests) if digests else ""


def require_pixels(option: str, rows: np.ndarray) -> None:
    if len(rows) and (rows.min() < 0 or rows.max() > 1):
        raise InputError(f"{option} needs pixels in [0, 1], not [{rows.min():g}, {rows.max():g}]")


def in_batches(
    step: Callable[[torch.Tensor], torch.Tensor],
    rows: np.ndarray,
    size: int,
    precision: str,
    context: Context,
    label: str,
) -> np.ndarray:
    """`step` on `size` rows at a time, as flat float32 rows. There must be at least one row."""

    def work(batch: int) -> np.ndarray:
        inputs = context.tensor(np.array(rows[batch * size : (batch + 1) * size], np.float32))
        halved = torch.autocast(context.device.type, torch.bfloat16, precision == "bfloat16")
        with torch.no_grad(), halved:
            return step(inputs).flatten(1).float().cpu().numpy()

    return np.concatenate(context.map(work, ceil(len(rows) / size), label))
