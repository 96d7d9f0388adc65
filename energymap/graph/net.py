"""Nets: a few hundred linked centres that stand for the points, and the distances that they give.

A point x is an affine combination w of the centres around it. If D holds the centres' distances,

    d(x, y)^2 = w_x' D^2 w_y - (w_x' D^2 w_x + w_y' D^2 w_y) / 2,

which is exact wherever D fits a flat space. Fitted and new points are treated alike.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import minimum_spanning_tree

from energymap.graph.interpolation import affine_weights, interpolate
from energymap.neighbours.search import Index, straight_distances
from energymap.records import Record


@dataclass(eq=False)
class Net(Record):
    centres: np.ndarray  # (m, D)
    links: np.ndarray  # (m, m) bool, symmetric and connected
    near: np.ndarray  # (m, k): each centre and those nearest to it along the links
    dimension: int  # of the tangent planes in which routes were unfolded
    distances: np.ndarray  # (m, m)

    def cells(self, points: np.ndarray) -> np.ndarray:
        """Each point's nearest centre."""
        return self._index.search(points, 1)[:, 0]

    def between(self, sources: np.ndarray, points: np.ndarray) -> np.ndarray:
        """Distances (sources, points)."""
        (to_centres, own), (near, weights, other) = self._from(sources), self._express(points)
        squares = interpolate(to_centres, near, weights).T
        squares -= own[:, None]
        squares -= other
        return np.sqrt(squares.clip(min=0, out=squares), out=squares)

    def _from(self, sources: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        near, weights, own = self._express(sources)
        return np.ascontiguousarray(interpolate(self.distances**2, near, weights).T), own

    def _express(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each point's centres, their weights w, and w' D^2 w / 2."""
        near = self.near[self.cells(points)]
        weights, squares = affine_weights(points, self.centres, near, True), self.distances**2
        own = sum(
            weight * (weights * squares[centre[:, None], near]).sum(axis=1)
            for centre, weight in zip(near.T, weights.T, strict=True)
        )
        return near, weights, np.asarray(own) / 2

    @cached_property
    def _index(self) -> Index:
        return Index(self.centres)


@dataclass(eq=False)
class Straight(Record):
    """In place of a net, for data that is flat already."""

    def between(self, sources: np.ndarray, points: np.ndarray) -> np.ndarray:
        return straight_distances(sources, points)


def dense_links(centres: np.ndarray, points: np.ndarray, two: np.ndarray) -> np.ndarray:
    """Pairs (m, m) with data at their midpoint: a test of the density at the net's own scale.

    A point counts for its `two` (n, 2) nearest centres if it lies in the ball of which they are a
    diameter.
    """
    a, b = centres[two[:, 0]], centres[two[:, 1]]
    links = np.zeros((len(centres),) * 2, dtype=bool)
    links[tuple(two[np.einsum("ij,ij->i", points - a, points - b) < 0].T)] = True
    return links | links.T


def near_links(apart: np.ndarray, k: int) -> np.ndarray:
    """Pairs within the geometric mean of their distances to their k-th neighbours.

    These serve where points are too few to show a density (Berry and Sauer's continuous kNN).
    """
    radius = np.partition(apart, k, axis=1)[:, k]
    return (apart > 0) & (apart**2 <= radius[:, None] * radius * (1 + 1e-9))


def connected(links: np.ndarray, apart: np.ndarray) -> np.ndarray:
    """The links, and the shortest further ones that join their pieces."""
    tree = minimum_spanning_tree(csr_array(np.where(links, apart[apart > 0].min() / 2, apart)))
    return links | ((tree + tree.T).toarray() > 0)
