"""How unfaithful a map is at each row."""

import numpy as np
from scipy.spatial.distance import cdist

from energymap.evaluation import scores
from energymap.neighbours.sampling import sample
from energymap.neighbours.search import spans

NEIGHBOURS = 5
REFERENCES = 256  # points that each row is compared with


def distance_error(wanted: np.ndarray, mapped: np.ndarray) -> np.ndarray:
    """The stress (n,) of each column of distances (landmarks, n), once the map is rescaled.

    A layout's unit is arbitrary, so the map first gets the one factor that fits best.
    """
    scale = np.vdot(wanted, mapped) / (np.vdot(mapped, mapped) or 1)
    return np.linalg.norm(scale * mapped - wanted, axis=0) / np.linalg.norm(wanted, axis=0)


def false_neighbours(points: np.ndarray, embedding: np.ndarray) -> np.ndarray:
    """The share of the data that is nearer to each row than its neighbours on the map are."""
    reach = spans(points, points, nearest_others(embedding))
    references = sample(points, REFERENCES, 0)
    shares = []
    for rows in np.array_split(np.arange(len(points)), len(points) // 4096 + 1):
        distances = cdist(points[rows], references)[:, None]
        nearer = (distances > 0) & (distances < (1 - 1e-6) * reach[rows, :, None])
        shares.append(nearer.mean(axis=(1, 2)))
    return np.concatenate(shares)


def nearest_others(points: np.ndarray) -> np.ndarray:
    """The rows (n, 5) nearest to each row, without itself."""
    return scores.nearest_others(points, np.arange(len(points)), NEIGHBOURS)
