"""The record that every data source returns."""

from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np

from energymap.records import Record


@dataclass(eq=False)
class Dataset(Record):
    """Rows to map, and what is known about them. Only `features` shape the map."""

    features: Any  # (n, D), finite, dense or CSR; an image is flat, with values in [0, 1]
    # Columns (n,) carried into embedding.csv: labels, identifiers and known coordinates.
    columns: dict[str, np.ndarray] = field(default_factory=dict)
    label: str | None = None  # the column that colours the map and is scored by kNN
    truth: list[str] = field(default_factory=list)  # the columns that are known coordinates
    shape: tuple[int, ...] | None = None  # (channels, height, width) of a row that is an image
    curve: np.ndarray | None = None  # (m, D): the noise-free curve, if the rows came from one
    unit: float = 1.0  # what one unit of the curve's own formula became on normalising
    notes: list[str] = field(default_factory=list)  # shown to the user, such as the columns used
    feature_names: list[str] = field(default_factory=list)  # of the columns of `features`
    preparation: Any = None  # the `Preparation` that turned a user's file into `features`
    # A table's feature columns (n,) before scaling, filling and encoding, if any of that was done.
    inputs: dict[str, np.ndarray] = field(default_factory=dict)
    root: int | None = None  # the row from which a column of distances is measured

    def given(self) -> dict[str, np.ndarray]:
        """A table's feature columns as the user gave them: numbers with NaN for gaps, or text."""
        if self.inputs or self.shape is not None or not isinstance(self.features, np.ndarray):
            return self.inputs
        return dict(zip(self.feature_names, self.features.T, strict=False))

    def prepared_on(self, rows: np.ndarray) -> "Dataset":
        """With the scales, fill values and categories taken from these rows alone."""
        if not self.inputs:
            return self
        preparation = self.preparation.refit({k: v[rows] for k, v in self.inputs.items()})
        return replace(
            self,
            features=preparation.encode(self.inputs),
            feature_names=preparation.feature_names,
            preparation=preparation,
        )

    def unlabelled(self) -> "Dataset":
        """Only what encoding reads, so that labels and notes stay out of its cache key."""
        return Dataset(self.features, shape=self.shape, curve=self.curve, unit=self.unit)


class Source(Protocol):
    """An option of the `dataset` group."""

    def load(self, seed: int) -> Dataset: ...
