"""Work on dense or sparse rows a block at a time, so that no copy of them all is made."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from scipy.sparse import issparse

Rows: TypeAlias = Any  # (n, F): a NumPy array, or a SciPy matrix in CSR format

_BLOCK_VALUES = 2**18  # a block and its temporaries stay in the processor's cache
_FEWEST_ROWS = 64  # below this a matrix product spends its time reading the other factor


def float_type(rows: Rows) -> type[np.floating]:
    """Single precision stays so, and all else becomes double."""
    return np.float32 if rows.dtype == np.float32 else np.float64


def values_per_row(rows: Rows) -> int:
    """How many values are stored for an average row, and at least 1."""
    return max(rows.size // max(rows.shape[0], 1), 1)  # a sparse matrix's size omits its zeros


def block_slices(rows: Rows, count: int) -> list[slice]:
    """Slices that cover `count` such rows. There is one even for none."""
    # A sparse product costs a pass over its dense factor, however few the rows.
    values = _BLOCK_VALUES * (8 if issparse(rows) else 1)
    step = max(values // values_per_row(rows), _FEWEST_ROWS)
    return [slice(start, start + step) for start in range(0, max(count, 1), step)]


def by_blocks(
    function: Callable[[Rows], np.ndarray], rows: Rows, chosen: np.ndarray | None = None
) -> np.ndarray:
    """`function(rows[chosen])`, for a function that treats each row by itself."""
    count = rows.shape[0] if chosen is None else len(chosen)
    result = np.empty(0)
    for block in block_slices(rows, count):
        part = function(rows[block if chosen is None else chosen[block]])
        if block.start == 0:
            result = np.empty((count, *part.shape[1:]), part.dtype)
        result[block] = part
    return result
