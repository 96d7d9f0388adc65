"""The `model` options that are autoencoders."""

from dataclasses import dataclass, field, replace

from energymap.autoencoder.loss import Loss
from energymap.autoencoder.model import Architecture
from energymap.errors import (
    InputError,
    require_choice,
    require_count,
    require_positive,
    require_weight,
)
from energymap.records import Record

# The paper's hidden widths: for CIFAR-10 and wider rows, and for all others.
WIDE_FROM, WIDE, NARROW = 3072, [512, 256, 64], [256, 64, 32]
# Twenty passes over a few hundred rows would leave the network far behind PCA.
EPOCHS, FEWEST_STEPS = 20, 1000


@dataclass(eq=False)
class Schedule(Record):
    """Adam, with a short warm-up and then a linear decay to zero."""

    epochs: int | None = None  # by default 20, or as many as make 1,000 steps
    batch_size: int = 128  # over all devices
    learning_rate: float = 4e-3  # its peak
    weight_decay: float = 0.1

    def __post_init__(self) -> None:
        if self.epochs is not None:
            require_count("epochs", self.epochs, 0)
        require_count("batch_size", self.batch_size, 2)
        require_positive("learning_rate", self.learning_rate)
        require_weight("weight_decay", self.weight_decay)

    def steps(self, rows: int) -> int:
        each = -(-rows // self.batch_size)
        return max(EPOCHS * each, FEWEST_STEPS) if self.epochs is None else self.epochs * each


@dataclass(eq=False)
class FineTuning(Schedule):
    """Supervised training of a copy of the encoder. It gives scores, and changes no code."""

    weight_decay: float = 0.3
    smoothing: float = 0.1  # of the labels
    dropout: float = 0.1  # of the inputs
    mixup: bool = False  # pairs of rows, and their labels, are blended (Zhang et al. 2018)
    shift: int = 0  # half of the images move by up to so many pixels
    flip: bool = False  # half are mirrored
    erase: int = 0  # the side of a square that each image loses (DeVries and Taylor 2017)
    brightness: float = 0.0  # each row is multiplied by 1, give or take up to this

    def __post_init__(self) -> None:
        super().__post_init__()
        require_weight("finetune.smoothing", self.smoothing, below=1)
        require_weight("finetune.dropout", self.dropout, below=1)
        require_count("finetune.shift", self.shift, 0)
        require_count("finetune.erase", self.erase, 0)
        require_weight("finetune.brightness", self.brightness, below=1)

    @property
    def needs_images(self) -> bool:
        return bool(self.shift or self.flip or self.erase)


@dataclass(eq=False)
class Autoencoder(Schedule):
    """The paper's dual model, unless `branches` or `channels` say otherwise."""

    branches: list[str] = field(default_factory=lambda: ["hyperbolic", "euclidean"])
    curvature: float = 0.1  # c: the ball has curvature -c and radius 1 / sqrt(c)
    code_size: int = 16  # of each branch
    hidden: list[int] | None = None  # the paper's, by the width of the rows
    channels: list[int] = field(default_factory=list)  # of a convolutional trunk's blocks
    n_neighbors: int = 10
    distance: str = "euclidean"  # or cosine, under which only a row's direction counts
    loss: Loss = field(default_factory=Loss)
    finetune: FineTuning = field(default_factory=FineTuning)

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.loss, dict):
            self.loss = Loss(**self.loss)
        if isinstance(self.finetune, dict):
            self.finetune = FineTuning(**self.finetune)
        if len(self.branches) not in (1, 2):
            raise InputError(f"branches must name one or two geometries, not {self.branches!r}")
        for branch in self.branches:
            require_choice("each of branches", branch, ["hyperbolic", "euclidean"])
        require_positive("curvature, the c of a ball of curvature -c,", self.curvature)
        require_count("code_size", self.code_size)
        require_count("n_neighbors", self.n_neighbors)
        require_choice("distance", self.distance, ["euclidean", "cosine"])
        for name in ("hidden", "channels"):
            if not isinstance(widths := getattr(self, name), list | tuple | None):
                raise InputError(f"{name} must be a list of widths, not {widths!r}")
            for width in widths or []:
                require_count(f"each of {name}", width)

    def without_finetuning(self) -> "Autoencoder":
        return replace(self, finetune=FineTuning(epochs=0))

    def architecture(self, n_features: int, shape: tuple[int, ...] | None) -> Architecture:
        if shape is None and (self.channels or self.finetune.needs_images):
            raise InputError(
                "a convolutional trunk, shifts, flips and erasing need images, and these rows are "
                "plain vectors. Use model=dual_ae."
            )
        preset = WIDE if n_features >= WIDE_FROM else NARROW
        return Architecture(
            n_features,
            list(preset if self.hidden is None else self.hidden),
            self.code_size,
            [float(self.curvature) if kind == "hyperbolic" else 0.0 for kind in self.branches],
            list(self.channels),
            shape,
        )
