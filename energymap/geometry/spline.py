"""Cubic B-splines on [0, 1] with evenly spaced knots: the curves that refinement moves.

A curve of n intervals has K = n + 3 control points, of which the first and last are its ends.
Every operation is a product with a small matrix, built once.
"""

from dataclasses import dataclass
from functools import cache, partial

import numpy as np
import torch
from torch import Tensor


@dataclass(frozen=True)
class Spline:
    """Matrices that act on control points (P, K, D). Q is two Gauss points an interval."""

    B: Tensor  # (Q, K) -> positions at the Gauss points
    dB: Tensor  # (Q, K) -> velocities there, times the quadrature weight
    draw: Tensor  # (T, K) -> T waypoints
    fit: Tensor  # (K, T) <- T waypoints: the nearest curve with the same ends
    halve: Tensor  # (2n + 3, K) -> the same curve with twice the intervals


@cache
def spline(intervals: int, waypoints: int, dtype: torch.dtype, device: torch.device) -> Spline:
    basis = partial(_basis, intervals)
    gauss = (np.arange(intervals)[:, None] + 0.5 + np.array([-1, 1]) / 12**0.5).ravel() / intervals
    draw = basis(np.linspace(0, 1, waypoints))
    ends = np.zeros_like(draw.T)
    ends[0, 0] = ends[-1, -1] = 1
    fit = ends.copy()
    fit[1:-1] = np.linalg.pinv(draw[:, 1:-1]) @ (np.eye(waypoints) - draw @ ends)
    fine = np.linspace(0, 1, 8 * intervals)
    halve = np.linalg.lstsq(_basis(2 * intervals, fine), basis(fine), rcond=None)[0].round(12)
    matrices = basis(gauss), basis(gauss, derivative=True) / len(gauss), draw, fit, halve
    return Spline(*(torch.tensor(matrix, dtype=dtype, device=device) for matrix in matrices))


def _basis(intervals: int, t: np.ndarray, derivative: bool = False) -> np.ndarray:
    """(len(t), K), by the Cox-de Boor recursion. SciPy's BSpline takes 0.15 s to import."""
    knots = np.pad(np.linspace(0, 1, intervals + 1), 3, mode="edge")
    basis = np.eye(len(knots) - 1)[3 + (t * intervals).astype(int).clip(max=intervals - 1)]
    for degree in (1, 2, 3):
        widths = knots[degree:] - knots[:-degree]
        scaled = basis / np.where(widths > 0, widths, 1)
        if derivative and degree == 3:
            return -3 * np.diff(scaled, axis=1)
        rising, falling = t[:, None] - knots[: -degree - 1], knots[degree + 1 :] - t[:, None]
        basis = rising * scaled[:, :-1] + falling * scaled[:, 1:]
    return basis
