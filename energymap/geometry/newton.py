"""The default geodesic solver: splines shortened from coarse to fine, then checked."""

from dataclasses import dataclass

import torch
from torch import Tensor

from energymap.errors import require_count, require_positive
from energymap.geometry.descent import Curves, descend, take
from energymap.geometry.length import Metric, norm, path_lengths, resample
from energymap.geometry.solver import Geodesics
from energymap.geometry.spline import spline
from energymap.records import Record

_COARSEST = 4  # intervals
_AGREEMENT = 0.01  # between a spline's own length and the dense one of the polyline drawn from it


@dataclass(eq=False)
class Newton(Record):
    """Needs no step size. A path has converged once a finer spline no longer changes its length."""

    waypoints: int = 128
    tolerance: float = 1e-3  # relative, on lengths
    steps: int = 30  # at most, for each resolution

    def __post_init__(self) -> None:
        require_count("refine.waypoints", self.waypoints, 4 * _COARSEST)
        require_positive("refine.tolerance", self.tolerance)
        require_count("refine.steps", self.steps)

    def solve(self, metric: Metric, routes: Tensor, lengths: Tensor | None) -> Geodesics:
        starts = resample(routes, self.waypoints)
        limits = path_lengths(metric, starts) if lengths is None else lengths.to(starts.dtype)
        paths, found, converged = self._shorten(metric, starts, _slack(routes))
        close = ~(found <= limits * (1 - _AGREEMENT))
        if lengths is not None and close.any():  # a graph measures its edges only roughly
            limits = limits.masked_scatter(close, path_lengths(metric, starts[close]))
        # A start that was already a geodesic differs from its refinement by rounding.
        converged &= found <= limits * (1 + self.tolerance)
        worse = ~(found <= limits)
        paths[worse], found[worse] = starts[worse], limits[worse]
        return Geodesics(paths, found, converged | (limits == 0))

    def _shorten(self, metric: Metric, starts: Tensor, slack: Tensor) -> Geodesics:
        origin, shape = starts[:, :1], starts - starts[:, :1]
        paths, rough = starts.clone(), torch.full_like(slack, torch.nan)
        found, converged = rough.clone(), torch.zeros_like(slack, dtype=torch.bool)
        waiting = (slack > 0).nonzero()[:, 0]
        live = waiting[:0]
        curves = Curves(origin[:0], shape[:0, : _COARSEST + 3], shape[:0, : 2 * _COARSEST, 0])
        intervals = _COARSEST
        while len(live) or len(waiting):
            basis = spline(intervals, self.waypoints, starts.dtype, starts.device)
            finest = 4 * intervals > self.waypoints
            if len(waiting):
                # A path enters at the first resolution that can follow its route.
                control = basis.fit @ shape[waiting]
                miss = norm(basis.draw @ control - shape[waiting]).amax(1)
                fits = (miss <= slack[waiting]) | finest
                new, waiting = waiting[fits], waiting[~fits]
                unknown = starts.new_full((len(new), 2 * intervals), -1)
                entering = origin[new], control[fits], unknown
                curves = Curves(*map(torch.cat, zip(curves, entering, strict=True)))
                live = torch.cat([live, new])
            intervals *= 2
            if len(live):
                curves, length, settled = descend(
                    metric, curves, basis, self.tolerance / 10, self.steps
                )
                steady = (length - rough[live]).abs() <= 4 * self.tolerance * length
                rough[live] = length
                ready = (steady & settled | finest).nonzero()[:, 0]
                if len(ready):
                    rows = live[ready]
                    paths[rows, 1:-1] = origin[rows] + basis.draw[1:-1] @ curves.control[ready]
                    found[rows] = path_lengths(metric, paths[rows])
                    agrees = (found[rows] - rough[rows]).abs() <= _AGREEMENT * rough[rows]
                    converged[rows] = agrees & steady[ready] & settled[ready]
                going = (~converged[live] & (not finest)).nonzero()[:, 0]
                live, curves = live[going], take(curves, going)
            finer = basis.halve @ curves.control, curves.stiffness.repeat_interleave(2, dim=1)
            curves = Curves(curves.origin, *finer)
        return Geodesics(paths, found, converged)


def _slack(routes: Tensor) -> Tensor:
    """How far a first spline may stray from its route: a typical hop, which data has spanned."""
    hops = norm(routes.diff(dim=1))
    return 0.75 * hops.sum(1) / (hops > 0).sum(1).clamp(min=1)
