"""Distinct rows, in an order that does not depend on how they came."""

import numpy as np


def distinct_rows(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`first` and `copy_of`, such that `rows[first]` are distinct and `rows[first][copy_of]` all.

    The order is that along one fixed oblique direction, so it survives a shuffle and a change
    of unit or offset, and with it every seeded choice made later.
    """
    direction = np.random.default_rng(0).normal(size=rows.shape[1])
    corner = rows.min(axis=0).astype(np.float64)
    blocks = np.array_split(np.arange(len(rows)), rows.size // 2**20 + 1)
    # einsum sums every row alike, so copies tie exactly; a BLAS product may not.
    height = np.concatenate([np.einsum("ij,j->i", rows[b] - corner, direction) for b in blocks])
    order = np.argsort(height, kind="stable")
    tied = np.flatnonzero(np.diff(height[order]) == 0) + 1
    new = np.ones(len(rows), dtype=bool)
    new[tied] = (rows[order[tied]] != rows[order[tied - 1]]).any(axis=1)
    copy_of = np.empty(len(rows), dtype=np.int64)
    copy_of[order] = np.cumsum(new) - 1
    return order[new], copy_of
