"""How a network is trained by equilibrium matching."""

from dataclasses import dataclass, field

from energymap.energies.matching import Objective
from energymap.errors import require_count, require_positive, require_weight
from energymap.records import Record


@dataclass(eq=False)
class Matching(Record):
    steps: int = 4000
    batch_size: int = 64  # over all devices
    learning_rate: float = 2e-3  # its peak, between a short warm-up and a decay to zero
    ema: float = 0.99  # decay of the running average of the weights, which is the result
    check_every: int = 250  # steps between validations and checkpoints
    fence: float = 5.0  # weight of the penalty on distance from the data; 0 for none
    objective: Objective = field(default_factory=Objective)

    def __post_init__(self) -> None:
        if isinstance(self.objective, dict):
            self.objective = Objective(**self.objective)
        for name in ("steps", "batch_size", "check_every"):
            require_count(f"model.{name}", getattr(self, name))
        require_positive("model.learning_rate", self.learning_rate)
        require_weight("model.ema", self.ema, below=1)
        require_weight("model.fence", self.fence)
