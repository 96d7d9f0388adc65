"""The paper's energy for grids of latents: a diffusion transformer (Peebles and Xie, 2023)."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from energymap.records import Record


@dataclass(eq=False)
class Transformer(Record):
    shape: tuple[int, ...]  # (channels, height, width); the patch divides both sides
    width: int
    depth: int
    heads: int
    patch: int

    def build(self) -> nn.Module:
        return _Network(self)


class _Network(nn.Module):
    """E(x) = x . f(x), where f takes patches to patches."""

    def __init__(self, size: Transformer) -> None:
        super().__init__()
        channels, rows, columns = size.shape
        self.grid = (channels, rows // size.patch, size.patch, columns // size.patch, size.patch)
        self.embed = nn.Linear(channels * size.patch**2, size.width)
        self.position = nn.Parameter(torch.randn(self.grid[1] * self.grid[3], size.width) / 2)
        # The layer norms adapt to a constant, never to the noise level: there is one landscape.
        self.condition = nn.Parameter(torch.randn(size.width) / size.width**0.5)
        self.blocks = nn.ModuleList(_Block(size.width, size.heads) for _ in range(size.depth))
        self.modulation = _zero_linear(size.width, 2 * size.width)
        self.unembed = _zero_linear(size.width, channels * size.patch**2)

    def forward(self, x: Tensor) -> Tensor:
        patches = x.unflatten(1, self.grid).permute(0, 2, 4, 1, 3, 5).flatten(3).flatten(1, 2)
        condition = F.silu(self.condition)
        h = self.embed(patches) + self.position
        for block in self.blocks:
            h = block(h, condition)
        output = self.unembed(_adaptive_norm(h, *self.modulation(condition).chunk(2)))
        return (patches * output).sum((1, 2))


class _Block(nn.Module):
    """Attention, then a perceptron, each behind a gate that starts shut (adaLN-Zero)."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.modulation = _zero_linear(width, 6 * width)
        self.qkv = nn.Linear(width, 3 * width)
        self.merge = nn.Linear(width, width)
        self.mlp = nn.Sequential(
            nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width)
        )

    def forward(self, h: Tensor, condition: Tensor) -> Tensor:
        shift1, scale1, gate1, shift2, scale2, gate2 = self.modulation(condition).chunk(6)
        qkv = self.qkv(_adaptive_norm(h, shift1, scale1))
        q, k, v = qkv.unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        attended = F.scaled_dot_product_attention(q, k, v).transpose(1, 2).flatten(2)
        h = h + gate1 * self.merge(attended)
        return h + gate2 * self.mlp(_adaptive_norm(h, shift2, scale2))


def _adaptive_norm(h: Tensor, shift: Tensor, scale: Tensor) -> Tensor:
    return F.layer_norm(h, h.shape[-1:], (1 + scale).to(h.dtype), shift.to(h.dtype), eps=1e-6)


def _zero_linear(inputs: int, outputs: int) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    nn.init.zeros_(layer.weight)
    nn.init.zeros_(layer.bias)
    return layer
