"""Distinct rows, in an order that does not depend on how they came."""

from functools import partial

import numpy as np
from scipy.sparse import issparse

from energymap.neighbours.blocks import Rows, block_slices, by_blocks


def distinct_rows(rows: Rows) -> tuple[np.ndarray, np.ndarray]:
    """`first` and `copy_of`, such that `rows[first]` are distinct and `rows[first][copy_of]` all.

    The order is that along one fixed oblique direction, so it survives a shuffle and a change
    of unit or offset, and with it every seeded choice made later.
    """
    direction = np.random.default_rng(0).normal(size=rows.shape[1])
    height = by_blocks(partial(_heights, direction), rows)
    order = np.argsort(height)
    height = height[order]
    new = np.ones(len(order), dtype=bool)
    new[1:] = height[1:] != height[:-1]
    tied = np.flatnonzero(~new)
    if (differs := _differ(rows, order[tied], order[tied - 1])).any():
        # Rounding hid a difference, as beside a huge column. Sort those ties by their content.
        run = np.cumsum(new)
        mixed = np.flatnonzero(np.isin(run, run[tied[differs]]))
        keys = sorted((run[place], _content(rows, order[place]), order[place]) for place in mixed)
        order[mixed] = [key[-1] for key in keys]
        new[tied] = _differ(rows, order[tied], order[tied - 1])
    copy_of = np.empty(len(order), dtype=np.int64)
    copy_of[order] = np.cumsum(new) - 1
    return np.minimum.reduceat(order, np.flatnonzero(new)), copy_of


def _heights(direction: np.ndarray, rows: Rows) -> np.ndarray:
    """Every row is summed in the same order, so copies tie exactly. BLAS would not promise it."""
    if issparse(rows):
        return _canonical(rows) @ direction
    return np.einsum("ij,j->i", np.ascontiguousarray(rows, np.float64), direction)


def _differ(rows: Rows, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    counts = [(rows[left[b]] != rows[right[b]]).sum(axis=1) for b in block_slices(rows, len(left))]
    return np.concatenate([np.ravel(count) for count in counts]) > 0


def _content(rows: Rows, row: int) -> bytes:
    if issparse(rows):
        stored = _canonical(rows[[row]])
        return stored.indices.tobytes() + stored.data.tobytes()
    return (rows[row] + 0.0).tobytes()  # adding zero turns -0.0 into 0.0


def _canonical(rows: Rows) -> Rows:
    """A copy of sparse rows in which equal rows are stored alike."""
    rows = rows.astype(np.float64)
    rows.sum_duplicates()
    rows.eliminate_zeros()
    return rows
