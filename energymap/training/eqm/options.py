"""The `model` options that learn an energy by equilibrium matching."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from energymap.context import Context
from energymap.energies.base import Cloud
from energymap.energies.mlp import MLP
from energymap.energies.network import NetworkBuilder, NetworkEnergy
from energymap.energies.transformer import Transformer
from energymap.errors import InputError, require_count
from energymap.training.eqm.loop import train
from energymap.training.eqm.settings import Matching

MOST_PATCHES = 256  # the paper's; training keeps every attention matrix, which grows as its square


class _Learned(Matching, ABC):
    @abstractmethod
    def architecture(self, cloud: Cloud) -> NetworkBuilder: ...

    def fit(self, cloud: Cloud, seed: int, context: Context) -> NetworkEnergy:
        return train(self, self.architecture(cloud), cloud.points, seed, context)


@dataclass(eq=False)
class MatchedMLP(_Learned):
    width: int = 256
    depth: int = 3

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("width", "depth"):
            require_count(f"model.{name}", getattr(self, name))

    def architecture(self, cloud: Cloud) -> MLP:
        return MLP(cloud.points.shape[1], self.width, self.depth)


@dataclass(eq=False)
class MatchedTransformer(_Learned):
    """Sized for a CPU. The paper's has width 256 and depth 8."""

    steps: int = 2000
    batch_size: int = 32
    learning_rate: float = 4e-3
    width: int = 64
    depth: int = 3
    heads: int = 4
    patch: int = 2

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("width", "depth", "heads", "patch"):
            require_count(f"model.{name}", getattr(self, name))
        if self.width % self.heads:
            raise InputError(f"width {self.width} must be a multiple of heads {self.heads}")

    def architecture(self, cloud: Cloud) -> Transformer:
        if cloud.shape is None:
            raise InputError(
                "eqm_transformer needs points that are grids, and these are plain vectors. Use "
                "model=eqm_mlp, or give it images with encode=identity or encode=sd_vae."
            )
        _, rows, columns = cloud.shape
        if rows % self.patch or columns % self.patch:
            raise InputError(
                f"patch {self.patch} must divide both sides of the {rows} x {columns} grid"
            )
        if (patches := rows * columns // self.patch**2) > MOST_PATCHES:
            raise InputError(
                f"the {rows} x {columns} grid has {patches:,} patches, and the limit is "
                f"{MOST_PATCHES}: raise model.patch, or shrink the images with encode=sd_vae"
            )
        return Transformer(tuple(cloud.shape), self.width, self.depth, self.heads, self.patch)
