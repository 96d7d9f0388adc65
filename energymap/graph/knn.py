"""The neighbour graph, with each edge weighted by its Riemannian length."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import connected_components

from energymap.context import Context
from energymap.energies.calls import values
from energymap.errors import InputError, require_choice, require_count
from energymap.graph.net import Net, Straight
from energymap.metrics.length import Metric, segment_lengths
from energymap.neighbours.sampling import sample
from energymap.neighbours.search import BACKENDS, EXACT_UP_TO, Index, spans
from energymap.records import Record

_ROUGHLY = 0.2, 2  # tolerance and halvings: edges only rank routes, and refinement measures them


@dataclass(eq=False)
class Graph(Record):
    """Connected and undirected, over distinct points."""

    points: np.ndarray  # (n, D)
    edges: np.ndarray  # (E, 2), each once
    weights: np.ndarray  # (E,) Riemannian lengths
    spans: np.ndarray  # (E,) Euclidean lengths
    pieces: int  # how many parts the neighbour edges formed before they were bridged
    scales: np.ndarray | None = None  # (n,): the unit in which routes count length at each point
    unfolding: Net | Straight | None = None  # gives the map's distances, in place of the routes
    distortion: float | None = None  # of the unfolding's trial map

    def matrix(self, lengths: np.ndarray | None = None) -> csr_array:
        """`lengths` (E,) by pair of nodes, in both directions. By default, what routes minimise."""
        lengths = self.scaled(self.weights) if lengths is None else lengths
        ends = np.concatenate([self.edges, self.edges[:, ::-1]]).astype(np.int32)
        return csr_array((np.tile(lengths, 2), tuple(ends.T)), shape=(len(self.points),) * 2)

    def scaled(self, lengths: np.ndarray) -> np.ndarray:
        return lengths if self.scales is None else lengths / self.scales[self.edges].prod(1) ** 0.5

    def spacing(self) -> np.ndarray:
        """The mean Euclidean length of each point's edges."""
        ends = self.edges.ravel()
        return np.bincount(ends, self.spans.repeat(2)) / np.bincount(ends)


@dataclass(eq=False)
class KnnGraph(Record):
    """Joins each point to its nearest neighbours, and bridges what that leaves apart."""

    n_neighbors: int | None = None  # None is half the square root of n, from 5 to 20
    search: str = "auto"  # faiss, torch, or auto: FAISS where it is installed and safe

    def __post_init__(self) -> None:
        if self.n_neighbors is not None:
            require_count("graph.n_neighbors", self.n_neighbors)
        require_choice("graph.search", self.search, BACKENDS)

    def count(self, n: int) -> int:
        """Few points need few edges to stay on the data; many can afford straighter routes."""
        return self.n_neighbors or min(max(round(n**0.5 / 2), 5), 20)

    def index(self, points: np.ndarray, context: Context) -> Index:
        return Index(points, self.search, context.device)

    def build(self, points: np.ndarray, metric: Metric, context: Context) -> Graph:
        return self.weigh(points, self.neighbour_edges(points, context), metric, context)

    def for_map(
        self,
        points: np.ndarray,
        metric: Metric,
        context: Context,
        n_components: int | None,
        seed: int,
    ) -> Graph:
        """The graph for a map of Euclidean lengths in `n_components` columns, or None: any map."""
        return self.build(points, metric, context)

    def neighbour_edges(self, points: np.ndarray, context: Context) -> np.ndarray:
        n = len(points)
        near = self.index(points, context).search(points, self.count(n) + 1)
        return undirected(np.arange(n).repeat(near.shape[1]), near.ravel(), n)

    def weigh(
        self, points: np.ndarray, edges: np.ndarray, metric: Metric, context: Context
    ) -> Graph:
        """The graph of these edges, and of the bridges between their pieces."""
        pieces, piece = find_pieces(edges, len(points))
        if pieces > 1:
            edges = np.concatenate([edges, self._spanning_bridges(points, piece, context)])
        plain = edge_spans(points, edges)
        weights = edge_lengths(points, edges, metric, context) if prices_edges(metric) else plain
        return Graph(points, edges, weights, plain, pieces)

    def _spanning_bridges(
        self, points: np.ndarray, piece: np.ndarray, context: Context
    ) -> np.ndarray:
        """The minimum spanning tree of the pieces. Many points are stood for by a sample."""
        ends = sample(np.arange(len(points)), EXACT_UP_TO, 0)
        ends = np.union1d(ends, np.unique(piece, return_index=True)[1])
        points, piece, bridges = points[ends], piece[ends], []
        while piece.any():
            bridges.append(self._bridges(points, piece, context))
            piece = find_pieces(piece[bridges[-1]], piece.max() + 1)[1][piece]
        return ends[np.concatenate(bridges)]

    def _bridges(self, points: np.ndarray, piece: np.ndarray, context: Context) -> np.ndarray:
        """The shortest edge out of every piece but the largest: a round of Boruvka's tree."""
        leaving = piece != np.bincount(piece).argmax()
        gap, other = np.full(len(points), np.inf), np.zeros(len(points), dtype=np.int64)
        # Two pieces' numbers differ in some bit, so a search for each bit meets every pair.
        for bit in range(int(piece.max()).bit_length()):
            odd = (piece >> bit & 1).astype(bool)
            for side in (odd, ~odd):
                here, there = np.flatnonzero(side & leaving), np.flatnonzero(~side)
                if len(here):
                    found = there[self.index(points[there], context).search(points[here], 1)]
                    span = spans(points, points[here], found)[:, 0]
                    closer = span < gap[here]
                    gap[here[closer]], other[here[closer]] = span[closer], found[closer, 0]
        by_gap = np.flatnonzero(leaving)[np.argsort(gap[leaving], kind="stable")]
        best = by_gap[np.unique(piece[by_gap], return_index=True)[1]]
        return undirected(best, other[best], len(points))


def prices_edges(metric: Metric) -> bool:
    return getattr(metric, "prices_edges", True)  # a user's function has no such attribute


def edge_spans(points: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Euclidean lengths (E,) of the edges (E, 2) between rows of `points`."""
    blocks = np.array_split(edges, len(edges) * points.shape[1] // 2**17 + 1)
    steps = (points[block[:, 0]] - points[block[:, 1]] for block in blocks)
    return np.sqrt(np.concatenate([np.einsum("ij,ij->i", x, x, dtype=float) for x in steps]))


def edge_lengths(
    points: np.ndarray, edges: np.ndarray, metric: Metric, context: Context
) -> np.ndarray:
    """Riemannian lengths (E,) of the straight edges (E, 2) between rows of `points`."""
    nodes = context.tensor(points)
    cost = values(metric, nodes).sqrt()
    blocks = context.tensor(edges).split(min(max(2**21 // points.shape[1], 256), 2**16))

    def weigh(block: int) -> np.ndarray:
        a, b = blocks[block].T
        found = segment_lengths(metric, nodes[a], nodes[b], cost[a], cost[b], *_ROUGHLY)
        return found.double().cpu().numpy()

    require_sound(cost)
    lengths = np.concatenate(context.map(weigh, len(blocks), "edges"))
    if np.isnan(lengths).any():
        raise InputError("the metric is NaN or negative between some neighbouring points")
    # An edge through a wall of infinite cost is the last resort, not a hole in the graph.
    return lengths.clip(max=1e30)


def require_sound(cost: torch.Tensor) -> None:
    bad = int((~(cost.isfinite() & (cost > 0))).sum())
    if bad:
        raise InputError(
            f"the metric must be positive and finite, and is not at {bad} of {len(cost)} points"
        )


def undirected(a: np.ndarray, b: np.ndarray, n: int) -> np.ndarray:
    """The distinct edges (E, 2) among the pairs (a, b) of n nodes, lower node first."""
    codes = np.sort((np.minimum(a, b) * n + np.maximum(a, b))[a != b])
    return np.stack(np.divmod(codes[np.diff(codes, prepend=-1) > 0], n), axis=1)


def find_pieces(edges: np.ndarray, n: int) -> tuple[int, np.ndarray]:
    links = coo_array((np.ones(len(edges), dtype=bool), tuple(edges.T)), shape=(n, n))
    return connected_components(links, directed=False)
