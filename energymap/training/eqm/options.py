"""The `model` options that learn an energy by equilibrium matching."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from math import inf

from energymap.context import Context
from energymap.energies.base import Cloud
from energymap.energies.matching import Objective, require_below
from energymap.energies.mlp import MLP
from energymap.energies.network import NetworkBuilder, NetworkEnergy
from energymap.energies.transformer import Transformer
from energymap.errors import InputError, require_count, require_positive
from energymap.records import Record

MOST_PATCHES = 256  # the paper's; training keeps every attention matrix, which grows as its square


@dataclass(eq=False)
class Matching(Record, ABC):
    """How any network is trained."""

    steps: int = 4000
    batch_size: int = 64  # over all devices
    learning_rate: float = 2e-3  # its peak, between a short warm-up and a decay to zero
    ema: float = 0.99  # decay of the running average of the weights, which is the result
    check_every: int = 250  # steps between validations and checkpoints
    fence: float = 5.0  # steepness of a wall around the data; 0 leaves the network alone
    objective: Objective = field(default_factory=Objective)

    def __post_init__(self) -> None:
        if isinstance(self.objective, dict):
            self.objective = Objective(**self.objective)
        for name in ("steps", "batch_size", "check_every"):
            require_count(f"model.{name}", getattr(self, name))
        require_positive("model.learning_rate", self.learning_rate)
        require_below("model.ema", self.ema, 1)
        require_below("model.fence", self.fence, inf)

    @abstractmethod
    def architecture(self, cloud: Cloud) -> NetworkBuilder: ...

    def fit(self, cloud: Cloud, seed: int, context: Context) -> NetworkEnergy:
        architecture = self.architecture(cloud)
        from energymap.training.eqm.loop import train  # Lightning takes seconds to import

        return train(self, architecture, cloud.points, seed, context)


@dataclass(eq=False)
class MatchedMLP(Matching):
    width: int = 256
    depth: int = 3

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("width", "depth"):
            require_count(f"model.{name}", getattr(self, name))

    def architecture(self, cloud: Cloud) -> MLP:
        return MLP(cloud.points.shape[1], self.width, self.depth)


@dataclass(eq=False)
class MatchedTransformer(Matching):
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
