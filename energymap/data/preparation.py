"""What turned a user's file into features. It is saved with a model, to treat new rows alike."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from energymap.data import cells
from energymap.data.loading import dense, require_fits
from energymap.data.names import key, listing, matches
from energymap.data.units import unit_groups
from energymap.errors import InputError
from energymap.records import Record

Columns = dict[str, np.ndarray]  # each (n,): numbers with NaN for gaps, booleans, or text
COUNTS_PER_CELL = 10_000


@dataclass(eq=False)
class Preparation(Record):
    """The rows are the features as they are. Subclasses change them."""

    names: list[str] = field(default_factory=list)  # of the file's feature columns, if it has any
    dropped: list[str] = field(default_factory=list)  # names and patterns that reach no output

    def apply(self, rows: Any) -> Any:
        """The features of rows that are as in the file: an array, or a DataFrame."""
        if not (self.names and isinstance(rows, pd.DataFrame)):
            return rows
        if not any(isinstance(name, str) for name in rows.columns):  # numbered, as an array is
            return rows.to_numpy()
        table = cells.expand_vectors(rows)
        return table[self.find_in(list(table.columns))].set_axis(self.names, axis=1)

    def undo(self, features: np.ndarray) -> np.ndarray:
        """Rows as the file would hold them."""
        return features

    def drops(self, name: str) -> bool:
        """Whether the column is a dropped one, also where only one file has it as its index."""
        column = name.removesuffix(" (index)")
        return any(matches(column, pattern.removesuffix(" (index)")) for pattern in self.dropped)

    def find_in(self, offered: list[Any]) -> list[Any]:
        """The feature columns among those offered, whatever their order, case and spaces."""
        found = {key(str(name)): name for name in offered} | {name: name for name in offered}
        if absent := [n for n in self.names if n not in found and key(n) not in found]:
            raise InputError(
                f"the model was fitted to the columns {listing(self.names)}, and these rows lack "
                f"{listing(absent)}: their feature names must match"
            )
        return [found[name if name in found else key(name)] for name in self.names]


@dataclass(eq=False)
class TablePreparation(Preparation):
    """Numbers become (x - centre) / spread, and each category a column of 0 and 1.

    Two rows differ by sqrt(2) in a standardised column, as a root mean square, and by as much if
    their categories differ. A missing or unknown category is all zeros: equally far from each.
    """

    scale: str = "auto"
    missing: str = "fill"
    categories: dict[str, list[str]] = field(default_factory=dict)
    # For each column of numbers, in the order of `numeric`.
    fill: np.ndarray = field(default_factory=lambda: np.empty(0))
    centre: np.ndarray = field(default_factory=lambda: np.empty(0))
    spread: np.ndarray = field(default_factory=lambda: np.empty(0))

    @property
    def numeric(self) -> list[str]:
        return [name for name in self.names if name not in self.categories]

    @property
    def feature_names(self) -> list[str]:
        pairs = self.categories.items()
        return self.numeric + [f"{name}={kind}" for name, kinds in pairs for kind in kinds]

    @property
    def scaled(self) -> np.ndarray:
        return (self.centre != 0) | (self.spread != 1)

    def refit(self, columns: Columns) -> "TablePreparation":
        """With these settings, and the categories, medians and scales of these rows."""
        text = {name: column for name, column in columns.items() if cells.is_text(column)}
        categories = {name: _categories(column) for name, column in text.items()}
        fitted = replace(self, names=list(columns), categories=categories)
        values = fitted._numbers(columns)
        if (empty := np.isnan(values).all(axis=0)).any():
            name = fitted.numeric[empty.argmax()]
            raise InputError(f"column {name} has no value to fit to: add it to dataset.carry")
        fitted.fill = np.nanmedian(values, axis=0)
        fitted.centre, fitted.spread = np.zeros(len(empty)), np.ones(len(empty))
        for group in fitted._groups_to_scale(values):
            part = values[:, group]
            fitted.centre[group] = np.nanmean(part, axis=0)
            fitted.spread[group] = np.sqrt(np.nanvar(part, axis=0).mean())
        return fitted

    def renamed(self, names: list[str]) -> "TablePreparation":
        new = dict(zip(self.names, names, strict=True))
        return replace(
            self, names=names, categories={new[n]: c for n, c in self.categories.items()}
        )

    def encode(self, columns: Columns) -> np.ndarray:
        values = self._numbers(columns)
        require_fits(len(values), len(self.feature_names))
        np.copyto(values, self.fill, where=np.isnan(values))
        values -= self.centre
        values /= self.spread
        flags = [
            self.codes(n, columns[n])[:, None] == range(len(c)) for n, c in self.categories.items()
        ]
        return np.hstack([values, *flags]) if flags else values

    def codes(self, name: str, column: np.ndarray) -> np.ndarray:
        """Each cell's place among the column's categories, or -1."""
        places, spellings = pd.factorize(column)
        known = pd.Index([key(kind) for kind in self.categories[name]])
        return known.get_indexer([key(spelling) for spelling in spellings])[places]

    def apply(self, rows: Any) -> np.ndarray:
        table = super().apply(rows)
        if not isinstance(table, pd.DataFrame):
            array = np.asarray(dense(table))
            if array.ndim != 2 or array.shape[1] != len(self.names):
                raise InputError(
                    f"the model was fitted to {len(self.names)} columns ({listing(self.names)}), "
                    f"and these rows have the shape {array.shape}"
                )
            table = pd.DataFrame(array, columns=self.names)
        columns = cells.feature_columns(table, list(self.categories), "delete the row")
        if self.missing != "fill":
            cells.require_complete(cells.gaps(columns, table.index), "Fill it, or delete the row")
        return self.encode(columns)

    def undo(self, features: np.ndarray) -> np.ndarray:
        """Each category is the one with most weight, and makes this an array of objects."""
        start = len(self.numeric)
        numbers = features[:, :start] * self.spread + self.centre
        columns = dict(zip(self.numeric, numbers.T, strict=True))
        for name, kinds in self.categories.items():
            weights = features[:, start : start + len(kinds)]
            columns[name] = np.array(kinds, object)[weights.argmax(axis=1)]
            start += len(kinds)
        return np.column_stack([columns[name] for name in self.names])

    def _numbers(self, columns: Columns) -> np.ndarray:
        values = np.empty((len(columns[self.names[0]]), len(self.numeric)))
        for place, name in enumerate(self.numeric):
            values[:, place] = columns[name]
        return values

    def _groups_to_scale(self, values: np.ndarray) -> list[list[int]]:
        if self.scale == "none":
            return []
        varying = np.flatnonzero(np.nanmax(values, axis=0) > np.nanmin(values, axis=0))
        if self.scale == "standard":
            return [[place] for place in varying.tolist()]
        groups = unit_groups(values, self.numeric)
        alone = len(groups) == 1 and not self.categories and set(varying) <= set(groups[0])
        return [] if alone else groups


@dataclass(eq=False)
class CountPreparation(Preparation):
    """Raw counts of cells are normalised. Rows that are no counts have been so already."""

    def apply(self, rows: Any) -> Any:
        rows = super().apply(rows)
        rows = rows.tocsr() if issparse(rows) else np.asarray(rows)
        return log_counts(rows) if are_counts(rows) else rows


def are_counts(rows: Any) -> bool:
    blocks = np.array_split(rows.data if issparse(rows) else rows, 64)  # to spare memory
    return all(((b >= 0) & (b == b.round())).all() for b in blocks) and rows.max() > 1


def log_counts(rows: Any) -> Any:
    """log(1 + x) of each row scaled to COUNTS_PER_CELL. A CSR matrix stays one."""
    rows = rows.astype(np.float32)
    factors = COUNTS_PER_CELL / np.asarray(rows.sum(axis=1)).ravel().clip(min=1)
    values = rows.data if issparse(rows) else rows
    values *= np.repeat(factors, np.diff(rows.indptr)) if issparse(rows) else factors[:, None]
    np.log1p(values, out=values)
    return rows


def _categories(column: np.ndarray) -> list[str]:
    """The first spelling of each, in an order that does not depend on the rows'."""
    spellings = {key(cell): cell for cell in reversed(pd.unique(column)) if cell}
    return [spellings[kind] for kind in sorted(spellings)]
