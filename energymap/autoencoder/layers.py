"""Stacks of layers in either geometry, and the convolutional trunk."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import pairwise

import torch
from torch import Tensor, nn

from energymap.autoencoder import ball

_LARGE = 2**16  # weights, from which oneDNN repays the copies into its layout


def product(rows: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """torch's `linear`. In float32 that uses MKL, which has half oneDNN's speed on AMD's CPUs."""
    plain = rows.is_cpu and rows.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")
    if plain and weight.numel() >= _LARGE and torch.backends.mkldnn.is_available():
        return nn.functional.linear(rows.to_mkldnn(), weight, bias).to_dense()
    return nn.functional.linear(rows, weight, bias)


class FlatLinear(nn.Linear):
    def forward(self, u: Tensor) -> Tensor:
        return product(u, self.weight, self.bias)


class MobiusLinear(nn.Linear):
    """(W (x) x) (+) b in the unit ball (Ganea et al. 2018). Takes and gives log0 of the points.

    There W (x) x is a plain product and the Mobius ReLU a plain ReLU. The bias holds
    coordinates on the hyperboloid, which have no bound for Adam to cross.
    """

    def forward(self, u: Tensor) -> Tensor:
        v = product(u, self.weight)
        with torch.autocast(u.device.type, enabled=False):
            return ball.translate(v.to(self.bias.dtype), self.bias)


class Stack(nn.Sequential):
    """Layers with ReLUs between them: hyperbolic at curvature -c, or Euclidean if c is 0."""

    def __init__(self, widths: Sequence[int], c: float) -> None:
        layers: list[nn.Module] = []
        for inputs, outputs in pairwise(widths):
            layer = (MobiusLinear if c else FlatLinear)(inputs, outputs)
            # Each layer keeps a row's length, which in the ball decides how curved space is.
            nn.init.normal_(layer.weight, std=(2 / outputs) ** 0.5)
            nn.init.zeros_(layer.bias)
            layers += [layer, nn.ReLU()]
        with torch.no_grad():
            layer.weight *= 0.25
        super().__init__(*layers[:-1])
        self.c = c

    def forward(self, u: Tensor) -> Tensor:
        if self.c in (0, 1):
            return super().forward(u).to(next(self.parameters()).dtype)
        return super().forward(u * self.c**0.5) / self.c**0.5

    def clipped(self, u: Tensor) -> Tensor:
        """Whether each row comes to the ball's edge in any layer."""
        at_edge = torch.zeros(len(u), dtype=torch.bool, device=u.device)
        u = u * self.c**0.5
        for layer in self:
            u = layer(u)
            at_edge |= ball.norm(u)[:, 0] > 0.99 * ball.REACH
        return at_edge


def bias_rate_factors(network: nn.Module) -> dict[Tensor, float]:
    """Factors of the learning rate, by which a ball's bias moves rows as far as a flat one's."""
    return {
        layer.bias: 2 * stack.c**0.5
        for stack in network.modules()
        if isinstance(stack, Stack)
        for layer in stack
        if isinstance(layer, MobiusLinear)
    }


@contextmanager
def overreach(network: nn.Module) -> Iterator[list[Tensor]]:
    """Collects, from each hyperbolic layer that runs, how far its rows go past half of `REACH`."""
    excesses: list[Tensor] = []

    def collect(layer: nn.Module, inputs: object, u: Tensor) -> None:
        excesses.append((ball.norm(u) - ball.REACH / 2).relu().square().mean())

    with ExitStack() as hooks:
        for layer in network.modules():
            if isinstance(layer, MobiusLinear):
                hooks.enter_context(layer.register_forward_hook(collect))
        yield excesses


class Trunk(nn.Sequential):
    """Blocks that each halve an image's sides. Gives flat rows of about unit length."""

    def __init__(self, shape: Sequence[int], channels: Sequence[int]) -> None:
        layers: list[nn.Module] = []
        _, height, width = shape
        for inputs, outputs in pairwise([shape[0], *channels]):
            # Pooling first leaves the other two a quarter of the work.
            layers += [nn.Conv2d(inputs, outputs, 3, padding=1, bias=False)]
            layers += [nn.MaxPool2d(2, ceil_mode=True), nn.BatchNorm2d(outputs), nn.ReLU()]
            height, width = (height + 1) // 2, (width + 1) // 2
        super().__init__(*layers)
        self.shape, self.width = shape, channels[-1] * height * width
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, rows: Tensor) -> Tensor:
        images = rows.view(-1, *self.shape) * rows.shape[1] ** 0.5
        maps = super().forward(images.to(memory_format=torch.channels_last))
        return maps.permute(0, 2, 3, 1).flatten(1) / self.width**0.5
