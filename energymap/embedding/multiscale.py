"""The default graph, whose scale is chosen from the data.

Noise and outliers short-circuit a fine graph, and a coarse one merges the folds. So a sample of the
points is summarised by nets of several sizes, each net is unfolded into a trial map, and the one
whose map distorts the neighbours' distances least is kept. Straight distances compete too. If no
trial map fits, the data has more dimensions than the map, and the rows' own neighbours are used.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial.distance import cdist

from energymap.context import Context
from energymap.embedding.fit import Distortion, Probes, residual_variance
from energymap.embedding.mds import triangulate
from energymap.errors import require_count, require_positive
from energymap.graph import net as nets
from energymap.graph.interpolation import affine_weights, interpolate
from energymap.graph.knn import Graph, KnnGraph, edge_lengths, undirected
from energymap.graph.net import Net, Straight
from energymap.graph.routes import route_distances
from energymap.graph.transport import tangent_frames, unfolded_distances
from energymap.metrics.length import Metric
from energymap.neighbours.sampling import cell_means, far_out, sample, spread_out
from energymap.neighbours.search import Index, spans

_TRIAL_LANDMARKS = 32


class Trial(NamedTuple):
    distortion: Distortion
    net: Net | None  # None for straight distances
    unfold: "partial[np.ndarray] | None"  # from sources to their distances to all centres


@dataclass(eq=False)
class Multiscale(KnnGraph):
    scales: list[int] = field(default_factory=lambda: [40, 80, 160, 320])  # centres in each net
    sample: int = 4096  # points that the nets are fitted to
    local: int = 8  # neighbours that stand for the surroundings of a point or a centre
    replicates: float = 0.05  # points within this share of their surroundings count as one
    strays: float | None = 1.5  # points this much sparser than their neighbours are left out
    averaging: int = 2  # Lloyd's steps
    midpoint: float = 0.42  # how near a link's middle data must lie, in its lengths
    turning: float = 20.0  # how much routes avoid links that turn the tangent plane
    folds: float = 0.3  # the weight of a fold in a trial map, against that of a tear
    tolerance: float = 0.05  # the most distortion at which a trial map fits
    spacings: bool = True  # whether the rows' own graph may count lengths in local spacings
    lk: int = 20
    k0: int = 4
    fk: int = 8
    avg: int = 5
    fw: float = 0
    plain1: bool = False
    wit: int = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        for scale in self.scales:
            require_count("each of graph.scales", scale, 2)
        require_count("graph.sample", self.sample, 2)
        require_count("graph.local", self.local, 2)
        require_count("graph.averaging", self.averaging, 0)
        require_positive("graph.tolerance", self.tolerance)

    def for_map(
        self,
        points: np.ndarray,
        metric: Metric,
        context: Context,
        n_components: int | None,
        seed: int,
    ) -> Graph:
        edges = self.neighbour_edges(points, context)
        if n_components is None:
            return self.weigh(points, edges, metric, context)
        some = sample(points, self.sample, seed)
        distortion, net, unfold = self.best(*self.trials(some, metric, context, n_components))
        unfolding: Net | Straight | None = None
        if distortion.share <= self.tolerance:
            unfolding = Straight()
            if net is not None and unfold is not None:
                distances = unfold(np.arange(len(net.centres)))
                unfolding = replace(net, distances=(distances + distances.T) / 2)
                edges = _along(unfolding, points, edges)
        graph = self.weigh(points, edges, metric, context)
        if unfolding is None and self.spacings:
            graph = _flatter_in_local_spacings(graph, n_components, seed)
        return replace(graph, unfolding=unfolding, distortion=distortion.share)

    def trials(
        self, points: np.ndarray, metric: Metric, context: Context, n_components: int
    ) -> tuple[list[Trial], Probes]:
        points = self._typical(points.astype(np.float64))
        smooth = points[Index(points).search(points, self.avg + 1)].mean(axis=1)
        if len(points) < 2 * self.local:
            smooth = points
        seeds = smooth[spread_out(smooth, max(self.scales, default=0) or len(points))]
        probes = Probes(seeds, self.local)
        flat = triangulate(probes.apart, n_components).place(probes.apart)
        trials = [Trial(probes.distortion(flat), None, None)]
        for scale in sorted({min(scale, len(points)) for scale in self.scales}):
            centres = seeds[:scale]
            for _ in range(self.averaging):
                centres = cell_means(points, centres)[0]
            if len(centres) > self.local:
                trials += self._nets(centres, points, probes, metric, context, n_components)
        return trials, probes

    def best(self, trials: list[Trial], probes: Probes) -> Trial:
        """The least distorted trial of each dimension, and of those the one that unrolls most.

        A curve that is coiled in the map's plane has no distortion as it lies, so between
        dimensions the error, above a floor, is taken as a share of the map's extent.
        """

        def error(trial: Trial) -> float:
            return trial.distortion.tear + self.folds * trial.distortion.fold

        top = max(trial.net.dimension if trial.net else 0 for trial in trials)
        by_dimension: dict[int, Trial] = {}
        for trial in sorted(trials, key=error):
            by_dimension.setdefault(trial.net.dimension if trial.net else top, trial)
        floor = self.folds * probes.spacing
        return min(by_dimension.values(), key=lambda t: (error(t) + floor) / t.distortion.extent)

    def _typical(self, points: np.ndarray) -> np.ndarray:
        """Without near-identical replicates, which would fake density, and without strays."""
        near = Index(points).search(points, self.lk + 1)
        apart = spans(points, points, near)
        earlier = near < np.arange(len(points))[:, None]
        points = points[~(earlier & (apart < self.replicates * apart[:, -1:])).any(axis=1)]
        if self.strays is None or len(points) <= self.lk:
            return points
        near = Index(points).search(points, self.lk + 1)[:, 1:]
        radius = spans(points, points, near[:, : self.lk // 2]).mean(axis=1)
        return points[radius <= self.strays * np.median(radius[near], axis=1)]

    def _nets(
        self,
        centres: np.ndarray,
        points: np.ndarray,
        probes: Probes,
        metric: Metric,
        context: Context,
        n_components: int,
    ) -> Iterator[Trial]:
        """Two ways to link the centres, each unfolded in every dimension up to the map's."""
        apart, index = cdist(centres, centres), Index(centres)
        cells, landmarks = index.search(probes.points, 1)[:, 0], np.arange(len(centres))
        landmarks = landmarks[:_TRIAL_LANDMARKS]
        for links in (
            nets.witnessed_links(centres, points, index.search(points, 2), self.midpoint, self.wit),
            nets.neighbour_links(apart, self.k0),
        ):
            links = nets.connected(links, apart)
            costs = csr_array(links * apart)
            if getattr(metric, "prices_edges", True):
                costs.data = edge_lengths(centres, np.argwhere(links), metric, context)
            near = np.argsort(dijkstra(costs), axis=1, kind="stable")
            frames = tangent_frames(centres, near[:, : self.fk], self.fw)
            near = near[:, : self.local]
            weights = affine_weights(probes.points, centres, near[cells])
            for dimension in range(1, min(n_components, frames.shape[1], 3) + 1):
                unfold = partial(
                    unfolded_distances, centres, frames[:, :dimension], costs, turning=self.turning
                )
                if self.plain1 and dimension == 1:
                    unfold = partial(lambda s, c=costs: dijkstra(c, indices=s))
                distances = unfold(landmarks)
                mapped = triangulate(distances[:, landmarks], n_components).place(distances)
                distortion = probes.distortion(interpolate(mapped, near[cells], weights))
                yield Trial(distortion, Net(centres, links, near, dimension, distances), unfold)


def _along(net: Net, points: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """The points' edges that the net agrees with, and one for each link that has none."""
    cell, n = net.cells(points), len(points)
    agreed = net.links | (net.distances <= 2 * cdist(net.centres, net.centres))
    edges = edges[agreed[tuple(cell[edges].T)]]
    missing = net.links.copy()
    missing[tuple(cell[edges].T)] = missing[tuple(cell[edges].T[::-1])] = False
    central = Index(points).search(net.centres, 1)[:, 0]
    edges = np.concatenate([edges, central[np.argwhere(missing)]])
    return undirected(edges[:, 0], edges[:, 1], n)


def _flatter_in_local_spacings(graph: Graph, n_components: int, seed: int) -> Graph:
    """Large things in images lie further apart than small ones, which conformal Isomap undoes."""
    spacing, links = graph.spacing(), graph.matrix(np.ones(len(graph.edges)))
    trial = sample(np.flatnonzero(~far_out(spacing)), _TRIAL_LANDMARKS, seed)
    spacing = links @ spacing / links.sum(axis=1)

    def unflatness(graph: Graph) -> float:
        return residual_variance(route_distances(graph, trial, True)[:, trial], n_components)

    return min(graph, replace(graph, scales=spacing / np.median(spacing)), key=unflatness)
