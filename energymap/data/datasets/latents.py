"""A file of ready VAE latents, which stands in for the images and for encoding them."""

import zipfile
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from energymap.data.dataset import Dataset
from energymap.data.datasets.dsprites import STEPS
from energymap.data.loading import reading, require_fits, sample, sample_notes
from energymap.data.readers.npy import read_array, read_header, read_rows
from energymap.errors import InputError, require_choice, require_count
from energymap.records import Record


@dataclass(eq=False)
class Latents(Record):
    """An .npz with `latents` (n, 4, h, w) and maybe `factors` (n, 4): scale, orientation, x, y."""

    path: str | None = None
    unrotated: bool = True  # where there are factors, keep only orientation 0
    subset: int | None = None  # at most so many rows, drawn with the seed
    truth: list[str] = field(default_factory=lambda: ["x", "y"])

    def __post_init__(self) -> None:
        if self.subset is not None:
            require_count("dataset.subset", self.subset)
        for name in self.truth:
            require_choice("dataset.truth", name, STEPS)

    def load(self, seed: int) -> Dataset:
        if self.path is None:
            raise InputError("dataset=latents needs dataset.path=FILE.npz")
        file = Path(self.path).expanduser()
        with (
            reading(file, "a file of latents", KeyError),
            zipfile.ZipFile(file) as archive,
            archive.open("latents.npy") as stream,
        ):
            header = read_header(stream)
            if len(header.shape) != 4 or header.shape[1] != 4:
                raise ValueError(f"latents has shape {header.shape}, not (n, 4, height, width)")
            count = header.shape[0]
            factors = _factors(archive, count)
            matching, notes = np.arange(count), []
            if factors and self.unrotated:
                matching = np.flatnonzero(factors["orientation"] == 0)
                if len(matching) < count:
                    notes = [f"Kept {len(matching):,} of {count:,} rows (dataset.unrotated)."]
            if len(matching) == 0:
                raise InputError(f"{file} has no unrotated rows: set dataset.unrotated=false")
            rows = matching[sample(len(matching), self.subset, seed)]
            require_fits(len(rows), header.width)
            features = read_rows(stream, header, rows).reshape(len(rows), -1).astype(np.float32)
        if len(bad := rows[~np.isfinite(features).all(axis=1)]):
            raise InputError(f"{file}: latents[{bad[0]}] holds a NaN or an infinite value")
        return Dataset(
            features,
            {name: values[rows] for name, values in factors.items()},
            truth=list(self.truth) if factors else [],
            shape=header.shape[1:],
            notes=notes + sample_notes(rows, len(matching)),
        )


def _factors(archive: zipfile.ZipFile, count: int) -> dict[str, np.ndarray]:
    if "factors.npy" not in archive.namelist():
        return {}
    factors = read_array(archive, "factors")
    if factors.shape != (count, len(STEPS)):
        raise ValueError(f"factors has shape {factors.shape}, not {(count, len(STEPS))}")
    return dict(zip(STEPS, factors.T.astype(np.float64), strict=True))
