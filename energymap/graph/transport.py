"""Parallel transport unfolding (Budninskiy, Yin, Feng, Tong and Desbrun 2019).

A route through a graph zigzags, and goes round every hole, so its length overstates the distance.
Unfolding lays the route flat instead. Each node i has an orthonormal tangent frame F_i (q, D).
The rotation Q_ij nearest to F_i F_j' carries vectors from j's frame to i's, and the route's
steps, all carried to its start, add up to one vector whose length is the distance. On a surface
that bends without stretching, that vector is the same by any route.
"""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra


def tangent_frames(points: np.ndarray, near: np.ndarray) -> np.ndarray:
    """(n, min(k, D), D): the principal axes of each point's neighbours `near` (n, k).

    Far neighbours weigh less, since the surface has curved away there.
    """
    around = points[near]
    squares = np.square(around - points[:, None]).sum(axis=2, keepdims=True)
    weights = np.exp(-2 * squares / squares.max(axis=1, keepdims=True))
    mean = (weights * around).sum(axis=1, keepdims=True) / weights.sum(axis=1, keepdims=True)
    return np.linalg.svd(np.sqrt(weights) * (around - mean), full_matrices=False)[2]


def unfolded_distances(
    points: np.ndarray, frames: np.ndarray, costs: csr_array, turning: float, sources: np.ndarray
) -> np.ndarray:
    """(sources, n), along the cheapest routes of the connected, symmetric graph `costs`.

    An edge costs `turning` times more for each unit of 1 - cos between its two frames, since
    a poor frame, or a step across a fold, would turn all the route beyond it.
    """
    n, q = frames.shape[:2]
    i, j = costs.nonzero()
    left, cosines, right = np.linalg.svd(frames[i] @ frames[j].transpose(0, 2, 1))
    rotations, chords = left @ right, (points[j] - points[i])[..., None]
    steps = (frames[i] @ chords + rotations @ (frames[j] @ chords)) / 2
    # Each frame sees a chord foreshortened by the cosine of half the angle between them.
    steps /= np.sqrt((1 + cosines[:, -1, None, None]) / 2)
    # Rigid motions in homogeneous coordinates. The last, the identity, is a source's own.
    motions = np.tile(np.eye(q + 1), (len(i) + 1, 1, 1))
    motions[:-1, :q] = np.concatenate([rotations, steps], axis=2)
    edge = np.full((n, n), len(i))
    edge[i, j] = np.arange(len(i))

    costs = csr_array((costs[i, j] * (1 + turning * (1 - cosines[:, -1]).clip(0)), (i, j)), (n, n))
    parent = dijkstra(costs, indices=sources, return_predecessors=True)[1]
    parent[np.arange(len(sources)), sources] = sources
    motion = motions[edge[parent, np.arange(n)].ravel()]
    above = (parent + n * np.arange(len(sources))[:, None]).ravel()
    while (above[above] != above).any():  # pointer jumping: each round doubles the reach
        motion, above = motion[above] @ motion, above[above]
    return np.linalg.norm(motion[:, :q, q], axis=1).reshape(len(sources), n)
