"""Bounded samples of a cloud of points, and the scales that they show."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import coo_array

from energymap.neighbours.search import Index, spans

RESOLVED = 2048  # the sample whose spacing sets the finest scale that an energy is trusted at


def sample(points: np.ndarray, count: int, seed: int) -> np.ndarray:
    """At most `count` of the points, in their order."""
    chosen = np.random.default_rng(seed).choice(len(points), min(count, len(points)), replace=False)
    return points[np.sort(chosen)]


def radii(index: Index, places: np.ndarray, k: int = 10) -> np.ndarray:
    """The distance from each place to its k-th neighbour among the index's points."""
    return spans(index.points, places, index.search(places, k + 1)[:, -1:])[:, 0]


def neighbour_spacing(points: np.ndarray, k: int) -> float:
    """The median distance from a point to its k-th neighbour."""
    return float(np.median(radii(Index(points), points[:: len(points) // 512 + 1], k)))


def farthest_points(
    gaps_from: Callable[[int], np.ndarray], count: int, first: int = 0
) -> np.ndarray:
    """Farthest-point sampling. `gaps_from(i)` rises with the distance from item i to each item."""
    chosen, gap = [first], gaps_from(first).copy()
    while len(chosen) < min(count, len(gap)):
        gap[chosen[-1]] = -np.inf
        # The first of the largest gaps, so that a tie on a grid falls the same way in any unit.
        chosen.append(int(np.argmax(gap >= gap.max() - 1e-6 * abs(gap.max()))))
        np.minimum(gap, gaps_from(chosen[-1]), out=gap)
    return np.array(chosen)


def spread_out(points: np.ndarray, count: int) -> np.ndarray:
    """At most `count` rows of the points. Every leading part of them is evenly spread."""
    pool = points - points.mean(axis=0, dtype=np.float64)
    squares = np.square(pool).sum(axis=1)
    return farthest_points(lambda i: squares - 2 * (pool @ pool[i]) + squares[i], count)


def cell_means(points: np.ndarray, seeds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A step of Lloyd's algorithm: the mean and count of the points nearest each seed, if any."""
    cell = Index(seeds).search(points, 1)[:, 0]
    members = coo_array((np.ones(len(points)), (cell, np.arange(len(points))))).tocsr()
    counts = members.sum(axis=1)
    return (members @ points)[counts > 0] / counts[counts > 0, None], counts[counts > 0]


def bandwidth_covering(points: np.ndarray, count: float) -> float:
    """The bandwidth at which a typical point's kernel rests on about `count` other points.

    The count is (sum w)^2 / sum w^2, which means the same in any dimension.
    """
    asked = points[:: len(points) // 256 + 1]
    squares = np.square(spans(points, asked, Index(points).search(asked, int(16 * count))[:, 1:]))
    squares.sort(axis=1)  # FAISS ranked them in float32
    if squares.size == 0 or np.median(squares[:, 0]) == 0:  # no two points apart: any will do
        return float(np.sqrt(squares.max(initial=0))) or 1.0
    # On a grid several neighbours tie, and the count alone would let the kernel vanish.
    low, high = np.log(np.median(squares[:, 0]) / 64), np.log(np.median(squares[:, -1]))
    for _ in range(16):
        middle = (low + high) / 2
        kernels = np.exp(((squares[:, :1] - squares) / (2 * np.exp(middle))).clip(-40))
        covered = np.median(kernels.sum(axis=1) ** 2 / np.square(kernels).sum(axis=1))
        low, high = (low, middle) if covered > count else (middle, high)
    return float(np.exp(high / 2))


def far_out(spacings: np.ndarray, usual: np.ndarray | None = None) -> np.ndarray:
    """Which points' distances to their neighbours are beyond what sparse data would explain."""
    return spacings > 5 * np.quantile(spacings if usual is None else usual, 0.7)
