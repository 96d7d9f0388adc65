"""scikit-learn's Swiss roll, with optional noise and outliers."""

from dataclasses import dataclass

import numpy as np

from energymap.data.dataset import Dataset
from energymap.data.datasets.spiral import arc_length
from energymap.errors import InputError, require_count, require_positive
from energymap.records import Record


@dataclass(eq=False)
class SwissRoll(Record):
    n: int = 2000
    noise: float = 0.0
    outliers: float = 0.0  # further points, as a share of n, uniform in the bounding box

    def __post_init__(self) -> None:
        require_count("dataset.n", self.n, 2)
        if self.noise != 0:
            require_positive("dataset.noise", self.noise)
        if not 0 <= self.outliers <= 1:
            raise InputError(f"dataset.outliers is a share from 0 to 1, not {self.outliers}")

    def load(self, seed: int) -> Dataset:
        from sklearn.datasets import make_swiss_roll

        points, theta = make_swiss_roll(self.n, noise=self.noise, random_state=seed)
        shape = (round(self.outliers * self.n), 3)
        strays = np.random.default_rng(seed).uniform(points.min(0), points.max(0), shape)
        unknown = np.full(len(strays), np.nan)  # outliers are mapped but not scored
        columns = {
            "arc_length": np.concatenate([arc_length(theta), unknown]),
            "height": np.concatenate([points[:, 1], unknown]),
        }
        return Dataset(np.concatenate([points, strays]), columns, truth=list(columns))
