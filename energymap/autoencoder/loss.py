"""The terms of the paper's Equation 5, as means over rows and neighbours."""

from dataclasses import dataclass, fields

import torch
from torch import Tensor

from energymap.autoencoder import ball
from energymap.autoencoder.model import Network
from energymap.errors import require_weight
from energymap.records import Record


@dataclass(eq=False)
class Loss(Record):
    """The weight of each term."""

    reconstruction: float = 1.0  # |x - x'|, in each branch
    geodesic: float = 0.1  # W_ij d(z_i, z_j) between neighbours in a ball
    euclidean: float = 0.1  # the same in a flat branch
    alignment: float = 0.001  # alpha, of |A_1 - A_2| with A = exp(-d) within the batch

    def __post_init__(self) -> None:
        for field in fields(self):
            require_weight(f"loss.{field.name}", getattr(self, field.name))

    def terms(self, network: Network, rows: Tensor, weights: Tensor) -> dict[str, Tensor]:
        """Unweighted. `rows` (2 m, D) are m anchors, then a neighbour of each with `weights`."""
        codes, m = network.encoder(rows), len(weights)
        terms: dict[str, Tensor] = {}
        similarities = []

        def add(name: str, values: Tensor) -> None:
            terms[name] = terms.get(name, 0) + values.mean()

        for code, decoder, c in zip(codes, network.decoders, network.curvatures, strict=True):
            add("reconstruction", ball.norm(decoder(code) - rows))
            if c:
                anchors, neighbours = ball.exp0(code, c).split(m)
                add("geodesic", weights * ball.distance(anchors, neighbours, c))
            else:
                anchors, neighbours = code.split(m)
                add("euclidean", weights * ball.norm(anchors - neighbours)[:, 0])
            if len(codes) == 2 and self.alignment:
                apart = ball.pairwise(anchors, c) if c else torch.cdist(anchors, anchors)
                similarities.append(torch.exp(-apart))
        if similarities:
            add("alignment", torch.linalg.vector_norm(similarities[0] - similarities[1]) / m)
        return terms

    def total(self, terms: dict[str, Tensor]) -> Tensor:
        return torch.stack([getattr(self, name) * term for name, term in terms.items()]).sum()
