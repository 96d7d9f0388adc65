"""Which rows are for training, as a column called `split` or a folder's name says."""

import numpy as np

from energymap.data.dataset import Dataset
from energymap.data.names import listing
from energymap.errors import InputError

_PARTS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "dev"), "validation"),
    **dict.fromkeys(("test", "testing"), "test"),
}


def part_named(name: object) -> str | None:
    return _PARTS.get(str(name).strip().casefold())


def names_the_split(column: str | None) -> bool:
    return str(column).casefold() == "split"


def training_rows(columns: dict[str, np.ndarray]) -> np.ndarray:
    """The rows that are marked for training, if any are."""
    name = next(filter(names_the_split, columns), None)
    return np.flatnonzero([part_named(cell) == "train" for cell in columns[name]] if name else [])


def parts(dataset: Dataset) -> np.ndarray | None:
    """Each row's part: train, validation or test. None unless only some rows are for training."""
    name = next(filter(names_the_split, dataset.columns), None)
    if name is None:
        return None
    values, places = np.unique(dataset.columns[name].astype(str), return_inverse=True)
    found = [part_named(value) for value in values]
    if not any(found):  # the column means something else
        return None
    if strays := [repr(str(v)) for v, part in zip(values, found, strict=True) if not part]:
        raise InputError(
            f"column {name} holds {listing(strays)}, so it is unclear which rows are for "
            "training. Give every row train, validation or test, or rename the column."
        )
    return np.array(found)[places] if "train" in found and len(set(found)) > 1 else None
