"""dSprites (Matthey et al. 2017): 64 x 64 shapes, with the factors that drew them."""

import zipfile
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from energymap.data.dataset import Dataset
from energymap.data.datasets.download import Remote
from energymap.data.loading import reading, require_fits, sample, sample_notes
from energymap.data.readers.npy import read_array, read_header, read_rows
from energymap.errors import InputError, require_choice, require_count
from energymap.records import Record

FILE = Remote(
    "dsprites",
    "https://github.com/deepmind/dsprites-dataset/raw/master/"
    "dsprites_ndarray_co1sh3sc6or40x32y32_64x64.npz",
    "md5:7da33b31b13a06f4b04a70402ce90c2e",
)
SHAPES = ("square", "ellipse", "heart")
STEPS = {"scale": 6, "orientation": 40, "x": 32, "y": 32}


@dataclass(eq=False)
class DSprites(Record):
    """By default the 1,536 unrotated ellipses at even positions."""

    path: str | None = None  # a copy of the official file, or of some of its rows
    shape: str = "ellipse"  # square, ellipse, heart or all
    # The steps of each factor to keep, counted from 0; null keeps them all.
    scale: list[int] | None = None
    orientation: list[int] | None = field(default_factory=lambda: [0])
    x: list[int] | None = None
    y: list[int] | None = None
    position_step: int = 2  # keep every such step of x and y, unless they are listed
    subset: int | None = 20_000  # at most so many images, drawn with the seed
    truth: list[str] = field(default_factory=lambda: ["x", "y"])

    def __post_init__(self) -> None:
        require_choice("dataset.shape", self.shape, (*SHAPES, "all"))
        require_count("dataset.position_step", self.position_step)
        if self.subset is not None:
            require_count("dataset.subset", self.subset)
        for name in self.truth:
            require_choice("dataset.truth", name, STEPS)
        for name, count in STEPS.items():
            if not set(getattr(self, name) or ()) <= set(range(count)):
                raise InputError(f"dataset.{name} must list steps from 0 to {count - 1}")

    def load(self, seed: int) -> Dataset:
        file = FILE.locate(self.path)
        with reading(file, "dSprites", KeyError, IndexError), zipfile.ZipFile(file) as archive:
            # Factor columns: colour, shape, scale, orientation, x, y.
            classes = read_array(archive, "latents_classes")
            matching = self._matching(classes, file)
            rows = matching[sample(len(matching), self.subset, seed)]
            values = read_array(archive, "latents_values")[rows]
            with archive.open("imgs.npy") as stream:
                header = read_header(stream)
                require_fits(len(rows), header.width)
                images = read_rows(stream, header, rows)
        columns = {name: values[:, place] for place, name in enumerate(STEPS, start=2)}
        columns["shape"] = np.array(SHAPES, dtype=object)[classes[rows, 1]]
        return Dataset(
            images.reshape(len(rows), -1).astype(np.float32),
            columns,
            label="shape" if self.shape == "all" else None,
            truth=list(self.truth),
            shape=(1, *images.shape[1:]),
            notes=sample_notes(rows, len(matching)),
        )

    def _matching(self, classes: np.ndarray, file: Path) -> np.ndarray:
        keep = np.ones(len(classes), bool)
        if self.shape != "all":
            keep &= classes[:, 1] == SHAPES.index(self.shape)
        for place, name in enumerate(STEPS, start=2):
            if (steps := getattr(self, name)) is not None:
                keep &= np.isin(classes[:, place], list(steps))
            elif name in ("x", "y"):
                keep &= classes[:, place] % self.position_step == 0
        if not keep.any():
            raise InputError(f"no image in {file} has the chosen shape and factors")
        return np.flatnonzero(keep)
