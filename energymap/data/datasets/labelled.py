"""What the named sets of labelled images share: splits, subsets and scaling."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from energymap.data.dataset import Dataset
from energymap.data.loading import sample, sample_notes
from energymap.errors import InputError, require_choice, require_count
from energymap.records import Record

SPLITS = ("train", "test")


class ImagesWithLabels(NamedTuple):
    images: np.ndarray  # (n, channels, height, width): bytes, or floats in [0, 1]
    labels: np.ndarray  # (n,)


@dataclass(eq=False)
class LabelledImages(Record):
    path: str | None = None  # a folder with a copy of the official files
    split: str = "all"  # train, test or all
    subset: int | None = None  # at most so many images, drawn with the seed

    def __post_init__(self) -> None:
        require_choice("dataset.split", self.split, (*SPLITS, "all"))
        if self.subset is not None:
            require_count("dataset.subset", self.subset)

    def read(self, split: str, seed: int) -> ImagesWithLabels:
        raise NotImplementedError

    def load(self, seed: int) -> Dataset:
        names = SPLITS if self.split == "all" else (self.split,)
        parts = [self.read(name, seed) for name in names]
        images, labels = map(np.concatenate, zip(*parts, strict=True))
        splits = np.repeat(np.array(names, dtype=object), [len(part.labels) for part in parts])
        rows = sample(len(images), self.subset, seed)
        features = images[rows].reshape(len(rows), -1).astype(np.float32)
        if images.dtype == np.uint8:
            features /= 255
        return Dataset(
            features,
            {"label": labels[rows].astype(np.int64), "split": splits[rows]},
            label="label",
            shape=images.shape[1:],
            notes=sample_notes(rows, len(images)),
        )

    def require_folder(self) -> None:
        """For sets of several files, where one file cannot stand for them all."""
        if self.path is not None and Path(self.path).expanduser().is_file():
            raise InputError(f"dataset.path must name the folder that holds {self.path}")
