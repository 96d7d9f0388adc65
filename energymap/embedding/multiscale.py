"""The default graph, whose scale is chosen from the data.

Noise and outliers short-circuit a fine graph, and a coarse one merges the folds. So a sample of the
points is summarised by nets of several sizes, each net is unfolded into a trial map, and the one
whose map distorts the neighbours' distances least is kept. Straight distances compete too. If no
trial map fits, the data has more dimensions than the map, and the rows' own neighbours are used.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial.distance import cdist

from energymap.context import Context
from energymap.embedding.fit import Distortion, Probes, locally_flat, mds_fit, only_noise_beyond
from energymap.embedding.mds import triangulate
from energymap.errors import InputError, require_choice, require_count
from energymap.graph.interpolation import affine_weights, interpolate
from energymap.graph.knn import Graph, KnnGraph, edge_lengths, find_pieces, prices_edges, undirected
from energymap.graph.net import Net, Straight, connected, dense_links, near_links
from energymap.graph.routes import route_distances
from energymap.graph.transport import tangent_frames, unfolded_distances
from energymap.metrics.length import Metric
from energymap.neighbours.sampling import cell_means, far_out, radii, sample, spread_out
from energymap.neighbours.search import Index, spans

_TRIAL_LANDMARKS = 32
_FLATTER = 0.9  # local spacings must cut the stress to this share: they also close true gaps
_FAR_BETTER = 1 / 8
_MOST_CENTRES = 2000  # a net holds all its pairs
_MOST_DIMENSIONS = 3  # a net's few hundred centres cannot resolve more


class Trial(NamedTuple):
    distortion: Distortion
    net: Net | None = None  # None for straight distances
    unfold: Callable[[np.ndarray], np.ndarray] | None = None  # from some centres to all


class Attempt(NamedTuple):
    best: Trial
    fits: bool
    probes: Probes


@dataclass(eq=False)
class Multiscale(KnnGraph):
    """docs/method.md has each setting's formula, and what it is worth."""

    scales: list[int] = field(default_factory=lambda: [40, 80, 160, 320])  # centres in each net
    sample: int = 4096  # points that the nets are fitted to
    near: int = 4  # the neighbours that stand for a point's place; multiples, for its surroundings
    replicates: float = 0.05  # points within this share of their surroundings' radius count as one
    strays: float | None = 1.5  # points this many times sparser than their neighbours are left out
    averaging: bool = True  # whether centres move to the mean of their points
    links: list[str] = field(default_factory=lambda: ["dense", "near"])
    turning: float = 50.0  # how much routes avoid links that turn the tangent plane
    folds: float = 0.4  # the weight of a fold in a trial map, against that of a tear
    closing: float = 0.005  # the preference for a closed loop over the same loop cut open
    tolerance: float = 0.04  # the most distortion at which a trial map fits
    finer: bool = True  # whether a clean surface whose best net is flawed gets a finer one
    trim: float = 0.1  # the share of most isolated points that a second try leaves out
    noise: bool = True  # whether flat data with much noise in its other axes counts as flat
    spacings: bool = True  # whether the rows' own graph may count lengths in local spacings

    def __post_init__(self) -> None:
        super().__post_init__()
        for scale in self.scales:
            require_count("each of graph.scales", scale, 2)
        if not 0 < max(self.scales, default=0) <= _MOST_CENTRES:
            raise InputError(f"graph.scales takes one or more counts of up to {_MOST_CENTRES:,}")
        for kind in self.links:
            require_choice("each of graph.links", kind, ("dense", "near"))
        require_count("graph.sample", self.sample, 2)
        require_count("graph.near", self.near)
        for name in ("replicates", "trim", "turning", "folds", "closing", "tolerance"):
            if not getattr(self, name) >= 0:
                raise InputError(f"graph.{name} must be 0 or more, not {getattr(self, name)}")
        if max(self.replicates, 2 * self.trim) >= 1 or (
            self.strays is not None and self.strays <= 1
        ):
            raise InputError(
                "graph.replicates must be below 1, graph.trim below 0.5, and graph.strays above 1"
            )

    def count(self, n: int) -> int:
        """Twice the plain graph's for few points, whose clusters would otherwise crumble."""
        return super().count(4 * n)

    def for_map(
        self,
        points: np.ndarray,
        metric: Metric,
        context: Context,
        n_components: int | None,
        seed: int,
    ) -> Graph:
        if n_components is None:  # unfolding measures Euclidean lengths only
            return KnnGraph(self.n_neighbors, self.search).build(points, metric, context)
        edges = self.neighbour_edges(points, context)
        some = sample(points, self.sample, seed)
        whole = find_pieces(edges, len(points))[0] == 1
        best, fits = self._search(some, metric, context, n_components, whole)
        distortion, net, unfold = best
        if not fits and self.noise and only_noise_beyond(some, n_components, self.near):
            fits, net = True, None
        own_graph = cache(partial(self.weigh, points, edges, metric, context))
        spacings = False
        if not fits or (net is not None and not self._fits_well(best)):
            judged = own_graph() if len(some) == len(points) else self.build(some, metric, context)
            plain, scaled = _stresses(judged, n_components, seed)
            spacings = self.spacings and scaled < _FLATTER * plain
            # A doubtful net gives way to the rows' own graph, if that is flat.
            fits = fits and (scaled if spacings else plain) > self.tolerance
        if not fits:
            graph = _in_local_spacings(own_graph()) if spacings else own_graph()
        elif net is None or unfold is None:
            graph = replace(own_graph(), unfolding=Straight())
        else:
            distances = unfold(np.arange(len(net.centres)))
            net = replace(net, distances=(distances + distances.T) / 2)
            graph = self.weigh(points, _without_shortcuts(edges, points, net), metric, context)
            graph = replace(graph, unfolding=net)
        return replace(graph, distortion=distortion.share)

    def _search(
        self, points: np.ndarray, metric: Metric, context: Context, n_components: int, whole: bool
    ) -> tuple[Trial, bool]:
        """The best trial, and whether it fits."""

        def attempt(settings: Multiscale, points: np.ndarray) -> Attempt:
            trials, probes = settings.trials(points, metric, context, n_components)
            best = settings.best(trials, probes, whole)
            # A noisy coil's net is beyond the tolerance, and still far better than no net.
            allowed = max(self.tolerance, trials[0].distortion.share * _FAR_BETTER)
            # Between separate clusters a net's links are guesses, so it must do better there.
            fits = best.distortion.share <= allowed if whole else self._fits_well(best)
            return Attempt(best, fits, probes)

        attempts = [first := attempt(self, points)]
        tear, fold, _, share = first.best.distortion
        flawed = tear + fold > first.probes.spacing / 2
        if self.finer and flawed and locally_flat(points, n_components, 3 * self.near):
            # At this scale, leaving sparse points out would widen chance gaps beyond the folds'.
            scale = min(3 * max(self.scales), _MOST_CENTRES)
            finer = replace(self, scales=[scale], links=["near"], strays=None)
            attempts.append(attempt(finer, points))
        if self.trim and not first.fits and share < 5 * self.tolerance:
            # Against the neighbours' spacing, or a sparse region would be cut out whole.
            index = Index(points)
            radius = radii(index, points, max(self.near // 2, 1))
            sparsity = radius / np.median(radius[index.search(points, 4 * self.near)], axis=1)
            attempts.append(attempt(self, points[sparsity <= np.quantile(sparsity, 1 - self.trim)]))
        return min(attempts, key=lambda found: (not found.fits, found.best.distortion.share))[:2]

    def _fits_well(self, trial: Trial) -> bool:
        return trial.distortion.share <= self.tolerance / 2

    def trials(
        self,
        points: np.ndarray,
        metric: Metric,
        context: Context,
        n_components: int,
    ) -> tuple[list[Trial], Probes]:
        """That of straight distances first, and the probes that judged them all."""
        points = smooth = self._typical(points.astype(np.float64))
        if self.averaging and len(points) > 4 * self.near:
            smooth = points[Index(points).search(points, self.near + 1)].mean(axis=1)
        seeds = smooth[spread_out(smooth, max(self.scales))]
        probes = Probes(seeds, points, 2 * self.near)
        flat = triangulate(probes.apart, n_components).place(probes.apart)
        trials = [Trial(probes.distortion(flat))]
        if probes.thickness(n_components) > 4 * self.tolerance:  # no net could fit: save the time
            return trials, probes
        for scale in sorted({min(scale, len(points)) for scale in self.scales}):
            centres = seeds[:scale]
            for _ in range(2 * self.averaging):
                centres = cell_means(points, centres)[0]
            if len(centres) > 3 * self.near:
                trials += self._nets(centres, points, probes, metric, context, n_components)
        return trials, probes

    def best(self, trials: list[Trial], probes: Probes, whole: bool) -> Trial:
        """The least distorted trial of each dimension, and of those the one that unrolls most."""

        def error(trial: Trial, floor: float = 0) -> float:
            tear, fold, extent, _ = trial.distortion
            return (tear + self.folds * (fold + floor)) / extent

        def closed(trial: Trial) -> float:
            curve = trial.net is not None and trial.net.dimension == 1
            longer = np.log(trial.distortion.extent / trials[0].distortion.extent)
            return error(trial) + self.closing * curve * longer

        top = max(trial.net.dimension if trial.net else 0 for trial in trials)
        by_dimension: dict[int, Trial] = {}
        for trial in sorted(trials, key=closed):
            by_dimension.setdefault(trial.net.dimension if trial.net else top, trial)
        if not whole:  # separate clusters, strung on a line, would pass for an unrolled curve
            return by_dimension[top]
        worst = by_dimension[top].distortion.share
        sound = [
            t for t in by_dimension.values() if self._fits_well(t) or t.distortion.share <= worst
        ]
        # A coil in the map's own plane has no error as it lies, so the errors get a floor.
        return min(sound, key=partial(error, floor=probes.spacing))

    def _typical(self, points: np.ndarray) -> np.ndarray:
        """Without near-identical replicates, which would fake density, and without strays."""
        k = 4 * self.near
        if len(points) <= k:
            return points
        near = Index(points).search(points, k + 1)
        apart, earlier = spans(points, points, near), near < np.arange(len(points))[:, None]
        points = points[~(earlier & (apart < self.replicates * apart[:, -1:])).any(axis=1)]
        if self.strays is None or len(points) <= k:
            return points
        near = Index(points).search(points, k + 1)[:, 1:]
        radius = spans(points, points, near[:, : k // 2]).mean(axis=1)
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
        """Each way to link the centres, unfolded in every dimension up to the map's."""
        apart, index = cdist(centres, centres), Index(centres)
        cells = index.search(probes.points, 1)[:, 0]
        landmarks = np.arange(min(len(centres), _TRIAL_LANDMARKS))
        for kind in self.links:
            if kind == "dense":
                links = connected(dense_links(centres, points, index.search(points, 2)), apart)
            else:
                links = connected(near_links(apart, self.near), apart)
            costs = csr_array(links * apart)
            if prices_edges(metric):
                costs.data = edge_lengths(centres, np.stack(costs.nonzero(), 1), metric, context)
            around = np.argsort(dijkstra(costs), axis=1, kind="stable")
            frames = tangent_frames(centres, around[:, : 3 * self.near])
            near = around[:, : 2 * self.near]
            weights = affine_weights(probes.points, centres, near[cells], True)
            for dimension in range(1, min(n_components, frames.shape[1], _MOST_DIMENSIONS) + 1):
                unfold = partial(
                    unfolded_distances, centres, frames[:, :dimension], costs, self.turning
                )
                distances = unfold(landmarks)
                mapped = triangulate(distances[:, landmarks], n_components).place(distances)
                distortion = probes.distortion(interpolate(mapped, near[cells], weights))
                yield Trial(distortion, Net(centres, links, near, dimension, distances), unfold)


def _without_shortcuts(edges: np.ndarray, points: np.ndarray, net: Net) -> np.ndarray:
    """The points' edges that the net agrees with, and one for each of its links that has none."""
    cell = net.cells(points)
    agreed = net.links | (net.distances <= 2 * cdist(net.centres, net.centres))
    edges = edges[agreed[tuple(cell[edges].T)]]
    a, b = cell[edges].T
    missing = net.links.copy()
    missing[a, b] = missing[b, a] = False
    central = Index(points).search(net.centres, 1)[:, 0]
    edges = np.concatenate([edges, central[np.argwhere(missing)]])
    return undirected(edges[:, 0], edges[:, 1], len(points))


def _in_local_spacings(graph: Graph) -> Graph:
    """Large things in images lie further apart than small ones, which conformal Isomap undoes."""
    (a, b), own = graph.edges.T, graph.spacing()
    around = np.bincount(a, own[b], len(own)) + np.bincount(b, own[a], len(own))
    around = around / np.bincount(graph.edges.ravel())
    return replace(graph, scales=around / np.median(around))


def _stresses(graph: Graph, n_components: int, seed: int) -> list[float]:
    """Of the graph's MDS map: as it is, and in local spacings."""
    trial = sample(np.flatnonzero(~far_out(graph.spacing())), _TRIAL_LANDMARKS, seed)
    return [
        mds_fit(route_distances(option, trial, True), trial, n_components)[0]
        for option in (graph, _in_local_spacings(graph))
    ]
