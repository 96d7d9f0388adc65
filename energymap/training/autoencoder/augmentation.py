"""Data augmentation for fine-tuning."""

import torch
from torch import Tensor

from energymap.training.autoencoder.options import FineTuning


def disturb(
    rows: Tensor,
    shape: tuple[int, ...] | None,
    mean: Tensor,
    settings: FineTuning,
    generator: torch.Generator,
) -> Tensor:
    """Altered copies of rows from which `mean` was subtracted. They come in random order."""
    if settings.brightness:
        change = rows.new_empty(len(rows), 1).uniform_(-1, 1, generator=generator)
        rows = torch.addcmul(rows, rows + mean, change, value=settings.brightness)
    if shape and (settings.shift or settings.flip):
        images = (rows + mean).view(-1, *shape)
        if settings.flip:
            images[::2] = images[::2].flip(-1)
        if settings.shift:
            half = len(images) // 2
            images[half:] = _shifted(images[half:], settings.shift, generator)
        rows = images.flatten(1) - mean
    if shape and settings.erase:
        rows = _erased(rows.view(-1, *shape), settings.erase, generator).flatten(1)
    if settings.dropout:
        # Drawing is slow, so the rows of a batch share one mask, each at its own offset.
        keep, (n, width) = 1 - settings.dropout, rows.shape
        mask = rows.new_empty(n + width - 1).bernoulli_(keep, generator=generator) / keep
        rows = rows * mask.unfold(0, width, 1)
    return rows


def _shifted(images: Tensor, reach: int, generator: torch.Generator) -> Tensor:
    count, _, height, width = images.shape
    padded = torch.nn.functional.pad(images, [reach] * 4, mode="replicate")
    windows = padded.unfold(2, height, 1).unfold(3, width, 1)
    down, across = torch.randint(
        2 * reach + 1, (2, count), generator=generator, device=images.device
    )
    return windows[torch.arange(count, device=images.device), :, down, across]


def _erased(images: Tensor, side: int, generator: torch.Generator) -> Tensor:
    """With zeros in a square, which may hang over the border."""

    def band(length: int) -> Tensor:
        middle = images.new_empty(len(images), 1, 1).uniform_(
            -0.5, length - 0.5, generator=generator
        )
        return ((torch.arange(length, device=images.device) - middle).abs() < side / 2).to(images)

    square = band(images.shape[2])[..., None] * band(images.shape[3])[:, :, None]
    return torch.addcmul(images, images, square, value=-1)


def blend(
    rows: Tensor, classes: Tensor, count: int, generator: torch.Generator
) -> tuple[Tensor, Tensor]:
    """Each row mixed with the one before, and the share of each of `count` classes in the mix."""
    shares = torch.rand(len(rows), 1, generator=generator, device=rows.device)
    targets = torch.nn.functional.one_hot(classes, count).to(rows.dtype)
    return rows.roll(1, 0).lerp_(rows, shares), targets.roll(1, 0).lerp_(targets, shares)
