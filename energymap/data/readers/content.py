"""What the readers of users' files are told, and what they return."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from energymap.data.dataset import Dataset
from energymap.data.loading import require_fits, sample
from energymap.errors import InputError, require_choice, require_count
from energymap.records import Record

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(eq=False)
class FileOptions(Record):
    path: str | None = None
    subset: int | None = None  # at most so many rows, drawn with the seed

    label: str | None = None  # the column that colours and scores the map
    truth: list[str] = field(default_factory=list)  # known coordinates: scored, never features
    features: list[str] | None = None  # a table's feature columns; patterns such as px* work
    drop: list[str] = field(default_factory=list)  # columns that reach no output
    carry: list[str] = field(default_factory=list)  # columns that are kept, but not mapped
    annotations: str | None = None  # a second table, with more columns for the same rows
    root: str | None = None  # distances are measured from this row: its identifier, or number

    scale: str = "auto"  # auto: columns in different units get one scale; standard: all do; none
    missing: str = "fill"  # a table's empty cells: fill them, drop their rows, or stop

    sheet: str | None = None  # of a workbook; by default the fullest
    # Text tables. Null means that the file itself shows it.
    header: bool | None = None
    separator: str | None = None
    decimal: str | None = None  # point or comma
    skip_lines: int = 0
    encoding: str | None = None

    array: str | None = None  # which array of an .npz, .mat or .h5ad file holds the rows
    log_counts: bool = True  # normalise raw counts in an .h5ad file
    image_shape: list[int] | None = None  # flat rows are images of [height, width(, channels)]
    image_size: int = 64  # pictures in a folder shrink to this many pixels a side
    pixel_range: list[float] | None = None  # an array's [black, white]; by default its own range

    def __post_init__(self) -> None:
        if self.subset is not None:
            require_count("dataset.subset", self.subset)
        require_choice("dataset.scale", self.scale, ("auto", "standard", "none"))
        require_choice("dataset.missing", self.missing, ("fill", "drop", "stop"))
        if self.decimal is not None:
            require_choice("dataset.decimal", self.decimal, ("point", "comma"))
        if self.separator is not None and len(self.separator) != 1:
            raise InputError(f"dataset.separator must be one character, not {self.separator!r}")
        require_count("dataset.skip_lines", self.skip_lines, 0)
        require_count("dataset.image_size", self.image_size)
        for side in self.image_shape or ():
            require_count("dataset.image_shape", side)
        if (ends := self.pixel_range) is not None and not (len(ends) == 2 and ends[0] < ends[1]):
            raise InputError(f"dataset.pixel_range must be [black,white], not {list(ends)}")

    def pick(self, count: int, width: int, seed: int, sparse: bool = False) -> np.ndarray:
        """Which of `count` rows to read. Too many are refused here, before they are read."""
        if count == 0 or width == 0:
            raise InputError(f"{self.path} holds no data")
        if not sparse:
            require_fits(min(count, self.subset or count), width)
        return sample(count, self.subset, seed)


@dataclass
class Content:
    count: int  # rows in the file
    rows: np.ndarray  # the ones that were read
    table: "DataFrame"  # their named columns, indexed by the row numbers that messages give
    # Their features (n, D), dense or CSR, or images (n, height, width(, channels)).
    # None where the features are among the columns.
    array: Any = None
    key: str | None = None  # the column by which annotations are matched to rows
    column_major: bool = False  # how a flat row lists an image's pixels
    notes: list[str] = field(default_factory=list)
    feature_names: list[str] = field(default_factory=list)  # of the array's columns
    settled: dict[str, Any] = field(default_factory=dict)
    counts: bool = False  # the array holds cells' raw counts, to be normalised
    # Gives the named columns as the file spells them, where `table` has parsed them.
    spelling: "Callable[[list[str]], DataFrame] | None" = None

    def as_typed(self, names: list[str]) -> "DataFrame":
        if self.spelling is None or not names:
            return self.table[names]
        return self.spelling(names).loc[self.table.index]


@dataclass(eq=False)
class FileDataset(Dataset):
    # Options that the file's content decided. Another file must be read alike to join its map.
    settled: dict[str, Any] = field(default_factory=dict)
