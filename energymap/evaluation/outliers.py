"""Outlier scores: the local outlier factor (Breunig, Kriegel, Ng and Sander 2000).

A row's factor is its mean reachability distance to its neighbours, over theirs. Distances count
what the codec dropped, d(x, y)^2 = |p_x - p_y|^2 + r_x^2 + r_y^2, and a fitted row is left out of
its own neighbours, so it scores as a new one would.
"""

import numpy as np

from energymap.neighbours.sampling import sample
from energymap.neighbours.search import Index, spans

_NEIGHBOURS = 50  # so a group of fewer rows than this can count as outlying
_LEAST_SPREAD = 0.1  # in few columns most factors are nearly 1, and mere edges would look odd
_REFERENCES = 20_000  # rows that the others are compared with, at most


class OutlierScorer:
    """The log of the factor, in robust standard deviations above the fitted rows' median."""

    def __init__(self, points: np.ndarray, residuals: np.ndarray, copies: np.ndarray) -> None:
        """Of distinct points, each of which stands for so many rows."""
        chosen = np.union1d(
            sample(np.arange(len(points)), _REFERENCES, 0), np.flatnonzero(copies > _NEIGHBOURS)
        )
        self.index, self.residuals, self.copies = (
            Index(points[chosen]),
            residuals[chosen],
            copies[chosen],
        )
        self.k = max(min(_NEIGHBOURS, len(chosen) // 4), 1)
        near, apart, others = self._neighbours(points[chosen], self.residuals)
        self.radius = apart.max(axis=1)
        self.reach = np.maximum(apart, self.radius[near]).mean(axis=1)
        low, self.median, high = np.quantile(
            self._log_factors(near, apart, others), [0.16, 0.5, 0.84]
        )
        self.spread = max((high - low) / 2, _LEAST_SPREAD)

    def __call__(self, points: np.ndarray, residuals: np.ndarray) -> np.ndarray:
        blocks = np.array_split(np.arange(len(points)), len(points) // 2**14 + 1)
        logs = [self._log_factors(*self._neighbours(points[b], residuals[b])) for b in blocks]
        return (np.concatenate(logs) - self.median) / self.spread

    def _neighbours(self, points: np.ndarray, residuals: np.ndarray) -> tuple[np.ndarray, ...]:
        near = self.index.search(points, self.k + 1)
        apart = spans(self.index.points, points, near).astype(np.float64)
        # Encoding a fitted row again may round it slightly apart from itself.
        itself = apart.min(axis=1, keepdims=True) <= 1e-4 * apart.max(axis=1, keepdims=True)
        kept = np.argsort(apart, axis=1, kind="stable")
        others = itself[:, 0] * (self.copies[near[np.arange(len(near)), kept[:, 0]]] - 1)
        kept = np.where(itself, kept[:, 1:], kept[:, :-1])
        near, apart = (np.take_along_axis(x, kept, axis=1) for x in (near, apart))
        return near, np.sqrt(apart**2 + residuals[:, None] ** 2 + self.residuals[near] ** 2), others

    def _log_factors(self, near: np.ndarray, apart: np.ndarray, others: np.ndarray) -> np.ndarray:
        """A row's `others`, its copies, count as neighbours that are exactly as dense as it."""
        reach = np.maximum(apart, self.radius[near]).mean(axis=1)
        return np.log(reach * (1 / self.reach[near]).mean(axis=1)) * (1 - others / self.k).clip(0)
