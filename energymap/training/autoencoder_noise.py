"""The noise that keeps fine-tuning from learning its rows by heart."""

import torch
from torch import Tensor

from energymap.training.autoencoder import FineTuning


def disturb(
    rows: Tensor,
    shape: tuple[int, ...] | None,
    mean: Tensor,
    settings: FineTuning,
    generator: torch.Generator,
) -> Tensor:
    """Shifted, flipped and thinned copies of rows from which `mean` was subtracted."""
    if shape and (settings.shift or settings.flip):
        images = (rows + mean).view(-1, *shape)
        if settings.flip:  # the rows come in random order
            images[::2] = images[::2].flip(-1)
        if reach := settings.shift:
            padded = torch.nn.functional.pad(images, [reach] * 4, mode="replicate")
            windows = padded.unfold(2, shape[1], 1).unfold(3, shape[2], 1)
            down, across = torch.randint(
                2 * reach + 1, (2, len(rows)), generator=generator, device=rows.device
            )
            images = windows[torch.arange(len(rows), device=rows.device), :, down, across]
        rows = images.flatten(1) - mean
    if settings.dropout:
        # Random numbers are dear, so the rows of a batch share one mask, each at its own offset.
        keep, (n, width) = 1 - settings.dropout, rows.shape
        mask = rows.new_empty(n + width - 1).bernoulli_(keep, generator=generator) / keep
        rows = rows * mask.unfold(0, width, 1)
    return rows


def blend(
    rows: Tensor, classes: Tensor, count: int, generator: torch.Generator
) -> tuple[Tensor, Tensor]:
    """Each row mixed with the one before, and the share of each of `count` classes in the mix."""
    shares = torch.rand(len(rows), 1, generator=generator, device=rows.device)
    targets = torch.nn.functional.one_hot(classes, count).to(rows.dtype)
    return rows.roll(1, 0).lerp_(rows, shares), targets.roll(1, 0).lerp_(targets, shares)
