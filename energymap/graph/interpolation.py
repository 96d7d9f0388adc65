"""Points as affine combinations of their neighbours, as in locally linear embedding."""

import numpy as np
from scipy.sparse import csr_array

_RIDGE = 0.02
_BLOCK = 2**20  # values of offsets held at once


def affine_weights(
    queries: np.ndarray, points: np.ndarray, near: np.ndarray, extrapolate: bool = False
) -> np.ndarray:
    """w (q, k) with sum 1 that minimises |x - sum_j w_j p_j|^2 + ridge sum_j w_j^2 |x - p_j|^2.

    `near` (q, k) holds each query's rows of `points`. The penalty vanishes on a point that x
    coincides with, so the weights interpolate, and change continuously with x. It draws a far
    query in among its neighbours, unless `extrapolate` caps it at the neighbourhood's own size.
    """
    weights, diagonal = np.empty(near.shape), np.arange(near.shape[1])
    step = max(_BLOCK // (near.shape[1] * max(points.shape[1], near.shape[1])), 1)
    for start in range(0, len(queries), step):
        rows = slice(start, start + step)
        offsets = np.subtract(points[near[rows]], queries[rows, None], dtype=np.float64)
        gram = offsets @ offsets.transpose(0, 2, 1)
        gram /= gram[:, diagonal, diagonal].max(axis=1).clip(np.finfo(float).tiny)[:, None, None]
        squares = gram[:, diagonal, diagonal]
        size = (squares + squares[:, :1] - 2 * gram[:, 0]).max(axis=1, keepdims=True)
        ridge = _RIDGE * np.minimum(4 * size, 1).clip(0) if extrapolate else _RIDGE
        gram[:, diagonal, diagonal] += ridge * squares + 1e-14
        weights[rows] = np.linalg.solve(gram, np.ones((*gram.shape[:2], 1)))[..., 0]
    return weights / weights.sum(axis=1, keepdims=True)


def interpolate(values: np.ndarray, near: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """sum_j weights_j values[near_j], for `values` (n, c): (q, c)."""
    starts = np.arange(0, near.size + 1, near.shape[1])
    return csr_array((weights.ravel(), near.ravel(), starts), (len(near), len(values))) @ values
