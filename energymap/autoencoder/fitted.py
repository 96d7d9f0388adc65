"""A trained autoencoder, as plain arrays."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from energymap import records
from energymap.autoencoder import ball
from energymap.autoencoder.model import Architecture, Encoder, Network
from energymap.context import Context
from energymap.data.loading import dense
from energymap.errors import InputError
from energymap.records import Record

FILE = "autoencoder.safetensors"
_BLOCK = 256


def blockwise(work: Callable[[np.ndarray], Tensor], rows: np.ndarray) -> np.ndarray:
    with torch.no_grad():
        blocks = [work(rows[start : start + _BLOCK]) for start in range(0, rows.shape[0], _BLOCK)]
    return torch.cat(blocks).cpu().numpy()


@dataclass(eq=False)
class Scaling(Record):
    """Centres rows and makes their mean length 1. Raw pixels would all lie at the ball's edge."""

    centre: np.ndarray
    unit: float
    directions: bool  # rows are first cut to unit length, as the cosine distance sees them

    @classmethod
    def fit(cls, rows: np.ndarray, directions: bool) -> "Scaling":
        if len(rows) < 2:
            raise InputError("an autoencoder needs at least two rows, and there is 1 sample")
        rows = _directions(rows) if directions else rows
        if not np.ptp(rows, axis=0).any():
            raise InputError(f"all {len(rows)} rows are equal, so there is nothing to learn")
        centre = rows.mean(axis=0, dtype=np.float64)
        lengths = blockwise(lambda block: ball.norm(torch.as_tensor(block - centre)), rows)
        return cls(centre, float(lengths.mean()), directions)

    def apply(self, rows: np.ndarray, dtype: Any = np.float32) -> np.ndarray:
        rows = _directions(rows) if self.directions else rows
        # Subtracted in float64, where a large offset does not drown the differences.
        scaled = np.subtract(rows, self.centre, out=np.empty(rows.shape, dtype))
        scaled /= self.unit
        return scaled

    def undo(self, scaled: np.ndarray) -> np.ndarray:
        return scaled * self.unit + self.centre


def _directions(rows: np.ndarray) -> np.ndarray:
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    return rows / np.where(lengths > 0, lengths, 1)


@dataclass(eq=False)
class FittedAutoencoder(Record):
    architecture: Architecture
    weights: dict[str, np.ndarray]
    scaling: Scaling
    health: dict[str, float]
    settings: Record  # with which it was trained
    seed: int
    feature_names: list[str] = field(default_factory=list)
    preparation: Any = None  # as in Dataset

    @property
    def n_features(self) -> int:
        return self.architecture.n_features

    @property
    def code_width(self) -> int:
        return self.architecture.code_size * len(self.architecture.curvatures)

    def network(self) -> Network:
        with torch.random.fork_rng(devices=[]):
            network = Network(self.architecture)
        network.load_state_dict({name: torch.tensor(w) for name, w in self.weights.items()})
        return network

    def transform(self, rows: np.ndarray, context: Context) -> np.ndarray:
        """The branches' codes side by side, in float64 if the rows are."""
        if rows.shape[1] != self.n_features:
            raise InputError(
                f"the model was fitted to {self.n_features} columns, not {rows.shape[1]}"
            )
        dtype = np.float64 if rows.dtype == np.float64 else np.float32
        network = self._ready(dtype, context)

        def encode(block: np.ndarray) -> Tensor:
            return network.encode(context.tensor(self.scaling.apply(dense(block), dtype)))

        return blockwise(encode, rows)

    def inverse_transform(self, code: np.ndarray, context: Context) -> np.ndarray:
        network = self._ready(code.dtype, context)
        return self.scaling.undo(
            blockwise(lambda z: network.decode(context.tensor(z.copy())), code)
        )

    def _ready(self, dtype: Any, context: Context) -> Network:
        precision = torch.float64 if dtype == np.float64 else torch.float32
        return self.network().to(context.device, precision).eval()

    def save(self, folder: Path) -> None:
        records.write(self, folder / FILE)

    @staticmethod
    def load(folder: Path) -> "FittedAutoencoder":
        if not (path := folder / FILE).is_file():
            raise InputError(f"{folder} is not a saved autoencoder: it has no {FILE}")
        if not isinstance(fitted := records.read(path), FittedAutoencoder):
            raise InputError(f"{path} does not hold an autoencoder")
        return fitted


def weights_of(module: nn.Module) -> dict[str, np.ndarray]:
    return {name: weight.cpu().numpy() for name, weight in module.state_dict().items()}


@torch.no_grad()
def health(encoder: Encoder, rows: Tensor) -> dict[str, float]:
    """Signs of a collapsed code, or of one at the ball's edge."""
    features = encoder.trunk(rows)
    heads: Any = encoder.heads
    codes = [head(features).double() for head in heads]
    spectra = [torch.linalg.svdvals((z - z.mean(0)).nan_to_num()) ** 2 / len(z) for z in codes]
    found = {
        "code_spread": min(float(s.sum().sqrt()) for s in spectra),
        # The participation ratio: the number of axes that share the variance.
        "code_rank": min(float((s.sum() ** 2 / (s @ s)).nan_to_num()) for s in spectra),
    }
    for head, code in zip(heads, codes, strict=True):
        if head.c:
            found["ball_radius"] = float(head.c**0.5 * ball.norm(ball.exp0(code, head.c)).mean())
            found["clipped_share"] = float(head.clipped(features).float().mean())
    return found
