"""The gradient of the neighbour layout's loss, compiled by Numba.

Coordinates are stored by axis, (d, n), and partners are whole shifted ranges of points, so that
the inner loops run over contiguous memory and vectorise.
"""

import numpy as np
from numba import njit

BLOCK = 512  # points whose partial sums stay in the processor's cache


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def gradient(
    out: np.ndarray,
    first: int,
    last: int,
    z: np.ndarray,
    starts: np.ndarray,
    neighbours: np.ndarray,
    weights: np.ndarray,
    shifts: np.ndarray,
    repulsion: float,
    anchors: np.ndarray,
    wanted: np.ndarray,
    stress: float,
) -> None:
    """Write the columns `first` to `last` of `out` (d, n).

    `z` (d, 2n) holds the coordinates twice over, so that a shifted range need not wrap around.
    `starts`, `neighbours` and `weights` are a CSR matrix. `wanted` (m, n) holds the distances
    to the landmarks, which lie at `anchors` (d, m).
    """
    one, squares = np.float32(1), np.empty(BLOCK, np.float32)
    for low in range(first, last, BLOCK):
        high = min(low + BLOCK, last)
        size = high - low
        for i in range(low, high):
            for axis in range(len(z)):
                out[axis, i] = 0
            for edge in range(starts[i], starts[i + 1]):
                j, square = neighbours[edge], one
                for axis in range(len(z)):
                    square += (z[axis, i] - z[axis, j]) ** 2
                pull = weights[edge] / square
                for axis in range(len(z)):
                    out[axis, i] += pull * (z[axis, i] - z[axis, j])
        for shift in shifts:
            squares[:] = 1
            for axis in range(len(z)):
                here, there = z[axis, low:high], z[axis, low + shift : high + shift]
                for i in range(size):
                    squares[i] += (here[i] - there[i]) ** 2
            for i in range(size):
                squares[i] = repulsion / (squares[i] * squares[i])
            for axis in range(len(z)):
                here, there = z[axis, low:high], z[axis, low + shift : high + shift]
                total = out[axis, low:high]
                for i in range(size):
                    total[i] -= squares[i] * (here[i] - there[i])
        for landmark in range(len(wanted)):
            squares[:] = 1e-6
            for axis in range(len(z)):
                here, anchor = z[axis, low:high], anchors[axis, landmark]
                for i in range(size):
                    squares[i] += (here[i] - anchor) ** 2
            target = wanted[landmark, low:high]
            for i in range(size):
                squares[i] = stress * (one - target[i] / np.sqrt(squares[i]))
            for axis in range(len(z)):
                here, anchor, total = (
                    z[axis, low:high],
                    anchors[axis, landmark],
                    out[axis, low:high],
                )
                for i in range(size):
                    total[i] += squares[i] * (here[i] - anchor)
