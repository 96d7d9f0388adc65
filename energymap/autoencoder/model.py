"""Autoencoders side by side, each in a geometry of its own."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from energymap.autoencoder.layers import Stack, Trunk
from energymap.records import Record


@dataclass(eq=False)
class Architecture(Record):
    n_features: int
    hidden: list[int]
    code_size: int  # of each branch
    curvatures: list[float]  # each branch's c; 0 is Euclidean
    channels: list[int]  # of the trunk, if there is one
    shape: tuple[int, ...] | None  # of a row that is an image


class Encoder(nn.Module):
    """Rows of about unit length to each branch's code. A ball's code is its log0."""

    def __init__(self, plan: Architecture) -> None:
        super().__init__()
        self.trunk: nn.Module = nn.Identity()
        width = plan.n_features
        if plan.channels and plan.shape:
            self.trunk = Trunk(plan.shape, plan.channels)
            width = self.trunk.width
        widths = [width, *plan.hidden, plan.code_size]
        self.heads = nn.ModuleList(Stack(widths, c) for c in plan.curvatures)

    def forward(self, rows: Tensor) -> list[Tensor]:
        features = self.trunk(rows)
        return [head(features) for head in self.heads]


class Network(nn.Module):
    def __init__(self, plan: Architecture) -> None:
        super().__init__()
        self.curvatures, self.code_size = plan.curvatures, plan.code_size
        self.encoder = Encoder(plan)
        widths = [plan.code_size, *reversed(plan.hidden), plan.n_features]
        self.decoders = nn.ModuleList(Stack(widths, c) for c in plan.curvatures)

    def encode(self, rows: Tensor) -> Tensor:
        return torch.cat(self.encoder(rows), dim=1)

    def decode(self, code: Tensor) -> Tensor:
        """The mean of the decoders' rows."""
        parts = zip(self.decoders, code.split(self.code_size, dim=1), strict=True)
        return torch.stack([decoder(part) for decoder, part in parts]).mean(dim=0)


class Classifier(nn.Module):
    """A linear layer on each branch's code. Each learns alone, as together they overfit sooner."""

    # Lets short codes give confident scores, so that training has no cause to seek the edge.
    GAIN = 8.0

    def __init__(self, encoder: Encoder, code_size: int, classes: int) -> None:
        super().__init__()
        self.encoder, self.classes = encoder, classes
        self.layers = nn.ModuleList(nn.Linear(code_size, classes) for _ in encoder.heads)

    def forward(self, rows: Tensor) -> Tensor:
        """Scores (rows, classes, branches)."""
        pairs = zip(self.layers, self.encoder(rows), strict=True)
        with torch.autocast(rows.device.type, enabled=False):
            return torch.stack([layer(self.GAIN * code) for layer, code in pairs], dim=2)
