"""A multilayer perceptron's energy, for points of any kind."""

from dataclasses import dataclass

from torch import Tensor, nn

from energymap.energies.matching import CURVATURE
from energymap.records import Record


@dataclass(eq=False)
class MLP(Record):
    dimension: int
    width: int
    depth: int  # hidden layers

    def build(self) -> nn.Module:
        return _Network(self)


class _Network(nn.Module):
    """E(x) = a |x - f(x)|^2, where a is the curvature that matching asks for beside the data.

    Unlike x . f(x), this is steep in every direction until f learns to follow it, so it has few
    false valleys. The activation is smooth, because training differentiates twice.
    """

    def __init__(self, size: MLP) -> None:
        super().__init__()
        self.first = nn.Linear(size.dimension, size.width)
        self.hidden = nn.ModuleList(
            nn.Linear(size.width, size.width) for _ in range(size.depth - 1)
        )
        self.last = nn.Linear(size.width, size.dimension)

    def forward(self, x: Tensor) -> Tensor:
        h = nn.functional.silu(self.first(x))
        for layer in self.hidden:
            h = h + nn.functional.silu(layer(h))
        return CURVATURE / 2 * (x - self.last(h)).square().sum(1)
