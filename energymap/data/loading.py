"""What every reader shares: the size limit, seeded subsets, and errors that name the file."""

import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import issparse

from energymap.errors import InputError
from energymap.neighbours import sampling

MAX_VALUES = 500_000_000  # rows x features: 2 GB in single precision

_DAMAGE = (OSError, EOFError, ValueError, zlib.error, zipfile.BadZipFile, tarfile.TarError)


def require_fits(rows: int, width: int, way_out: str = "Take fewer with dataset.subset=N") -> None:
    if rows * width > MAX_VALUES:
        raise InputError(
            f"{rows:,} rows of {width:,} values are over the limit of {MAX_VALUES:,} values, "
            f"which is {MAX_VALUES // width:,} such rows. {way_out}."
        )


def dense(rows: Any) -> np.ndarray:
    """A sparse matrix as an array, for the methods that need one."""
    if not issparse(rows):
        return rows
    count, width = rows.shape[0], rows.shape[-1]
    require_fits(count, width, "This method needs dense rows, so take fewer rows or columns")
    return rows.toarray()


def first_not_finite(array: Any) -> tuple[int, ...] | None:
    """The place of the first NaN or infinity in an array or a CSR matrix."""
    if (finite := np.isfinite(array.data if issparse(array) else array)).all():
        return None
    first = int(finite.argmin())
    if issparse(array):
        return int(np.searchsorted(array.indptr, first, "right")) - 1, int(array.indices[first])
    return tuple(map(int, np.unravel_index(first, array.shape)))


def sample(count: int, subset: int | None, seed: int) -> np.ndarray:
    """The indices of at most `subset` of `count` rows, in their own order."""
    rows = np.arange(count)
    return rows if subset is None else sampling.sample(rows, subset, seed)


def sample_notes(rows: np.ndarray, count: int) -> list[str]:
    return [f"Drew {len(rows):,} of {count:,} rows (dataset.subset)."] if len(rows) < count else []


@contextmanager
def reading(path: Path, kind: str, *damage: type[Exception]) -> Iterator[None]:
    """Report a library's complaint about a file as the user's mistake that it is."""
    try:
        yield
    except InputError:
        raise
    except _DAMAGE + damage as error:
        raise InputError(f"cannot read {path} as {kind}: {error}") from error
