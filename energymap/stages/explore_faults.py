"""How unfaithful a map is at each row."""

import numpy as np
from scipy.spatial.distance import cdist

from energymap.neighbours.sampling import sample
from energymap.neighbours.search import Index, spans
from energymap.stages.fitted import FittedMap

_NEIGHBOURS = 5
_REFERENCES = 256  # points that each row is compared with


def distance_error(fitted: FittedMap, coordinates: np.ndarray, nodes: np.ndarray) -> np.ndarray:
    """The stress of each node's own distances to the landmarks."""
    landmarks = fitted.routing.landmarks
    some = sample(np.arange(len(landmarks)), _REFERENCES, 0)
    wanted = fitted.distances()[np.ix_(some, nodes)]
    mapped = cdist(coordinates[landmarks[some]], coordinates[nodes])
    return np.linalg.norm(mapped - wanted, axis=0) / np.linalg.norm(wanted, axis=0)


def false_neighbours(points: np.ndarray, embedding: np.ndarray) -> np.ndarray:
    """The share of the data that is nearer to each row than its neighbours on the map are."""
    near = Index(embedding).search(embedding, _NEIGHBOURS + 1)
    reach = spans(points, points, near[:, 1:])
    references = sample(points, _REFERENCES, 0)
    shares = []
    for rows in np.array_split(np.arange(len(points)), len(points) // 4096 + 1):
        distances = cdist(points[rows], references)[:, None]
        nearer = (distances > 0) & (distances < (1 - 1e-9) * reach[rows, :, None])
        shares.append(nearer.mean(axis=(1, 2)))
    return np.concatenate(shares)
