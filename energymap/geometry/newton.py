"""The default geodesic solver: splines shortened from coarse to fine, then checked."""

from dataclasses import dataclass, replace
from math import ceil

import torch
from torch import Tensor

from energymap.errors import require_count, require_positive
from energymap.geometry.descent import Curves, descend, take
from energymap.geometry.solver import Geodesics
from energymap.geometry.spline import spline
from energymap.metrics.length import Metric, path_lengths
from energymap.neighbours.polylines import norm, resample
from energymap.records import Record

_COARSEST = 8  # intervals
_AGREEMENT = 0.01  # between a spline's own length and the dense one of the polyline drawn from it
_MOST_WAYPOINTS = 1024
_STEP_GAIN = 0.3  # of the tolerance: descent stops when a step would shorten a path by less
# In tolerances: a path is done when doubling its intervals changes its length by less than this,
# because the next doubling would gain at most a fifth as much.
_DOUBLING_GAIN = 5.0


@dataclass(eq=False)
class Newton(Record):
    """Needs no step size. A path has converged once a finer spline no longer changes its length."""

    waypoints: int = 128
    tolerance: float = 1e-3  # relative, on lengths
    steps: int = 30  # at most, for each resolution

    def __post_init__(self) -> None:
        require_count("refine.waypoints", self.waypoints, 16)
        require_positive("refine.tolerance", self.tolerance)
        require_count("refine.steps", self.steps)

    def solve(self, metric: Metric, routes: Tensor, lengths: Tensor | None) -> Geodesics:
        paths, found, converged = self._refine(metric, routes, lengths)
        if self.waypoints >= _MOST_WAYPOINTS:
            return Geodesics(paths, found, converged)
        # With too few waypoints for its turns, a path cuts through the walls beside its route.
        hops = (norm(routes.diff(dim=1)) > 0).sum(1)
        failed = ~converged if lengths is None else found > 1.02 * lengths
        winding = failed & (2 * hops > self.waypoints)
        if winding.any():
            finer = replace(self, waypoints=4 * self.waypoints - 3)
            known = None if lengths is None else lengths[winding]
            again = finer.solve(metric, routes[winding], known)
            paths = resample(paths, again.paths.shape[1])
            paths[winding], found[winding], converged[winding] = again
        return Geodesics(paths, found, converged)

    def _refine(self, metric: Metric, routes: Tensor, lengths: Tensor | None) -> Geodesics:
        closed = (routes[:, :1] == routes[:, -1:]).all(2, keepdim=True)
        routes = torch.where(closed, routes[:, :1], routes)
        starts, deviation = resample(routes, self.waypoints), _allowed_deviation(routes)
        if routes.shape[2] == 1:  # in one dimension the only path is straight
            starts = resample(routes[:, [0, -1]], self.waypoints)
            return Geodesics(starts, path_lengths(metric, starts), deviation.isfinite())
        initial = path_lengths(metric, starts) if lengths is None else lengths.to(starts.dtype)
        paths, estimate, converged = self._shorten(metric, starts, deviation)
        # A route of known length has had its edges searched for thin barriers already.
        found = path_lengths(metric, paths, only_bends=lengths is not None)
        # A coarse spline can cross a barrier between two samples. Those start again, finer.
        slipped = (found > estimate * (1 + _AGREEMENT)).nonzero()[:, 0]
        if len(slipped):
            again = self._shorten(metric, starts[slipped], deviation[slipped], fine=True)
            checked = path_lengths(metric, again.paths)
            shorter = checked < found[slipped]
            rows = slipped[shorter]
            found[rows] = checked[shorter]
            paths[rows], estimate[rows], converged[rows] = (x[shorter] for x in again)
        converged &= (found - estimate).abs() <= _AGREEMENT * estimate
        close = ~(found <= initial * (1 - _AGREEMENT))
        if lengths is not None and close.any():  # a graph measures its edges only roughly
            initial = initial.masked_scatter(close, path_lengths(metric, starts[close]))
        # A start that was already a geodesic differs from its refinement by rounding.
        converged &= found <= initial * (1 + self.tolerance)
        worse = ~(found <= initial)
        paths[worse], found[worse] = starts[worse], initial[worse]
        return Geodesics(paths, found, converged | (deviation == 0))

    def _shorten(
        self, metric: Metric, starts: Tensor, deviation: Tensor, fine: bool = False
    ) -> Geodesics:
        """Descends at doubling resolutions. Lengths are from two Gauss points an interval."""
        origin, shape = starts[:, :1], starts - starts[:, :1]
        paths, lengths = starts.clone(), torch.zeros_like(deviation)
        converged = torch.zeros_like(deviation, dtype=torch.bool)
        waiting = (deviation > 0).nonzero()[:, 0]
        intervals = min(_COARSEST, self.waypoints // 4)
        live = waiting[:0]
        curves = Curves(origin[:0], shape[:0, : intervals + 3], shape[:0, : 2 * intervals, 0])
        while len(live) or len(waiting):
            basis = spline(intervals, self.waypoints, starts.dtype, starts.device)
            last = 4 * intervals > min(self.waypoints, _MOST_WAYPOINTS // 2)
            if len(waiting) and (last or not fine or 8 * intervals > self.waypoints):
                # A path enters at the first resolution that can follow its route.
                control = basis.fit @ shape[waiting]
                miss = norm(basis.draw @ control - shape[waiting]).amax(1)
                fits = (miss <= deviation[waiting]) | last
                new, waiting = waiting[fits], waiting[~fits]
                unknown = starts.new_full((len(new), 2 * intervals), -1)
                entering = origin[new], control[fits], unknown
                curves = Curves(*map(torch.cat, zip(curves, entering, strict=True)))
                live = torch.cat([live, new])
            if len(live):
                # Finer splines get fewer steps, so that resolutions cost alike, except the last.
                share = 1 if last else min(max(16, self.waypoints / 8) / intervals, 1)
                steps = ceil(self.steps * share)
                curves, length, stopped = descend(
                    metric, curves, basis, _STEP_GAIN * self.tolerance, steps
                )
                change = (length - lengths[live]).abs()
                steady = change <= _DOUBLING_GAIN * self.tolerance * length
                lengths[live], converged[live] = length, stopped & (steady | last)
                paths[live, 1:-1] = curves.origin + basis.draw[1:-1] @ curves.control
                going = (~converged[live] & (not last)).nonzero()[:, 0]
                live, curves = live[going], take(curves, going)
            finer = basis.halve @ curves.control, curves.stiffness.repeat_interleave(2, dim=1)
            curves, intervals = Curves(curves.origin, *finer), 2 * intervals
        return Geodesics(paths, lengths, converged)


def _allowed_deviation(routes: Tensor) -> Tensor:
    """How far a first spline may stray from its route: a little less than the mean edge."""
    hops = norm(routes.diff(dim=1))
    return 0.75 * hops.sum(1) / (hops > 0).sum(1).clamp(min=1)
