"""Geodesics between pairs of points: the paper's Algorithm 1."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from energymap.context import Context
from energymap.energies.calls import values, working_dtype
from energymap.errors import InputError
from energymap.geometry.newton import Newton
from energymap.geometry.solver import Geodesics, Solver
from energymap.graph.knn import KnnGraph, require_sound
from energymap.graph.routes import find_routes
from energymap.metrics.length import Metric
from energymap.neighbours.distinct import distinct_rows
from energymap.neighbours.polylines import resample

_COPIES = 32  # of a path's waypoints that the solver holds: slopes, tangents and L-BFGS's history


def geodesics(
    starts: Any,
    ends: Any,
    metric: Metric,
    search_points: Any = None,
    *,
    n_neighbors: int | None = None,
    solver: Solver | None = None,
) -> Geodesics:
    """The shortest path from each of `starts` (pairs, D) to its row of `ends`.

    `metric` is a differentiable torch function from points (n, D) to the conformal factor
    g (n,); a path's length is the integral of sqrt(g) |dx|. With `search_points` (n, D) the
    paths start from routes through their neighbour graph, and without from straight lines.
    The results are tensors on the device of `starts`, in its dtype if the metric takes that.
    """
    starts = _points("starts", starts)
    if starts.dtype == torch.float64:
        starts = starts.to(working_dtype(metric, starts))
    ends = _points("ends", ends).to(starts)
    if starts.shape != ends.shape:
        raise InputError(f"starts {tuple(starts.shape)} and ends {tuple(ends.shape)} must match")
    require_sound(values(metric, torch.cat([starts, ends])))
    chosen = solver or Newton()

    def solve(starts: Tensor, ends: Tensor) -> Geodesics:
        if search_points is None:
            nodes = np.arange(2 * len(starts)).reshape(2, -1).T
            return solve_all(chosen, metric, torch.cat([starts, ends]), nodes, None)
        search = _points("search_points", search_points).to(starts)
        if search.shape[1] != starts.shape[1]:
            raise InputError(f"search_points must have {starts.shape[1]} columns, as starts do")
        every = torch.cat([starts, ends, search]).cpu().numpy()
        first, node = distinct_rows(every)
        context = Context(starts.device)
        graph = KnnGraph(n_neighbors).build(every[first], metric, context)
        routes = find_routes(graph, *node[: 2 * len(starts)].reshape(2, -1))
        return solve_all(chosen, metric, context.tensor(graph.points), routes.nodes, routes.lengths)

    return symmetrically(solve, starts, ends)


def symmetrically(
    solve: Callable[[Tensor, Tensor], Geodesics], starts: Tensor, ends: Tensor
) -> Geodesics:
    """Solve each pair in one fixed direction, so that d(a, b) is d(b, a) exactly."""
    gap = ends - starts
    back = gap.gather(1, (gap != 0).int().argmax(dim=1, keepdim=True)) < 0
    found = solve(torch.where(back, ends, starts), torch.where(back, starts, ends))
    return found._replace(paths=torch.where(back[..., None], found.paths.flip(1), found.paths))


def batch_size(solver: Solver, points: Tensor, nodes: np.ndarray) -> int:
    """How many of the routes `nodes` (P, H) to refine at once.

    On a GPU they fill half of the free memory at most, which leaves the rest to the energy.
    """
    values_per_path = max(solver.waypoints, nodes.shape[1]) * points.shape[1]
    if points.device.type != "cuda":
        return min(max(2**21 // values_per_path, 32), 256)
    free = torch.cuda.mem_get_info(points.device)[0]
    return max(free // 2 // (_COPIES * values_per_path * points.element_size()), 1)


def batches(count: int, size: int) -> list[np.ndarray]:
    return np.array_split(np.arange(count), max(-(-count // size), 1))


@torch.no_grad()
def solve_batch(
    solver: Solver,
    metric: Metric,
    points: Tensor,
    nodes: np.ndarray,
    lengths: np.ndarray | None,
    rows: np.ndarray,
) -> Geodesics:
    """Refines some `rows` of the routes `nodes` (P, H), whose `lengths` (P,) may be known."""
    known = None if lengths is None else points.new_tensor(lengths[rows])
    return solver.solve(metric, points[nodes[rows]], known)


def solve_all(
    solver: Solver, metric: Metric, points: Tensor, nodes: np.ndarray, lengths: np.ndarray | None
) -> Geodesics:
    solve = partial(solve_batch, solver, metric, points, nodes, lengths)
    blocks = batches(len(nodes), batch_size(solver, points, nodes))
    paths, found, converged = zip(*map(solve, blocks), strict=True)
    count = max(part.shape[1] for part in paths)  # a batch with a winding path has more waypoints
    same = [part if part.shape[1] == count else resample(part, count) for part in paths]
    return Geodesics(torch.cat(same), torch.cat(found), torch.cat(converged))


def _points(name: str, given: Any) -> Tensor:
    points = given.detach() if isinstance(given, Tensor) else torch.tensor(np.array(given))
    if points.ndim != 2 or points.numel() == 0:
        raise InputError(f"{name} must have shape (rows, D), not {tuple(points.shape)}")
    if not points.isfinite().all():
        row, column = (~points.isfinite()).nonzero()[0].tolist()
        raise InputError(f"{name}[{row}, {column}] is {points[row, column].item()}")
    return points if points.dtype in (torch.float32, torch.float64) else points.float()
