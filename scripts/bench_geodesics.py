"""Time the default geodesic solver beside its rivals, from the same graph routes.

    python scripts/bench_geodesics.py [--run RUN_FOLDER]

A solver is done once its lengths, by dense quadrature, are within 0.1% (median) and 1% (95th
percentile) of a converged fine solution. A rival gets its best step size and is stopped at
that moment for free. Ours runs with its defaults, its own stopping rule and its final check.
"""

import argparse
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import rival_solvers
import torch
from measuring import fastest, timed

from energymap.context import Context
from energymap.data.spiral import Spiral
from energymap.energies.base import Cloud
from energymap.energies.mixture import Mixture
from energymap.geometry.graph import KnnGraph
from energymap.geometry.length import norm, path_lengths, resample
from energymap.geometry.metric import Density
from energymap.geometry.newton import Newton
from energymap.geometry.routes import find_routes
from energymap.stages.fitted import FittedMap

PAIRS = 120


class Problem:
    def __init__(self, metric, points, seed):
        self.evaluations, self._metric = 0, metric
        graph = KnnGraph(10).build(points, metric, Context())
        routes = find_routes(
            graph, *np.random.default_rng(seed).choice(len(points), (2, PAIRS), replace=False)
        )
        self.routes, self.lengths = torch.tensor(points[routes.nodes]), torch.tensor(routes.lengths)
        self.best = Newton(256, 1e-5, 100).solve(metric, self.routes, self.lengths).lengths

    def metric(self, points):
        self.evaluations += len(points)
        return self._metric(points)

    def errors(self, paths):
        """The median and the 95th percentile."""
        excess = path_lengths(self._metric, paths) / self.best[: len(paths)] - 1
        return np.quantile(excess.nan_to_num(1e9, 1e9).numpy(), [0.5, 0.95])

    def row(self, run):
        self.evaluations = 0
        paths, seconds = timed(run)
        row = {"evaluations": self.evaluations, "seconds": seconds if seconds > 3 else fastest(run)}
        return row | dict(zip(("median %", "95th %"), 100 * self.errors(paths), strict=True))


def steps_needed(problem, rival, waypoints, size, most, pairs=PAIRS):
    """How many steps reach the accuracy, or None; and how near it came, in tolerances."""
    step, paths = rival(problem.metric, resample(problem.routes[:pairs], waypoints), size)
    nearest, check = np.inf, 1
    for count in range(1, most + 1):
        step()
        if count >= check or count == most:
            miss = max(problem.errors(paths()) / [1e-3, 1e-2])
            if miss <= 1:
                return count, miss
            if miss > 1e5 and count > 20:  # diverged
                break
            nearest = min(nearest, miss)
            check = count * (1.03 if miss < 1.5 else 1.4)
    return None, nearest


def rival_row(problem, rival, waypoint_counts, sizes, most, tuning_pairs, factors):
    """Settings are searched on the first pairs, roughly and then closely, and timed on all."""

    def attempt(waypoints, size, steps):
        count, miss = steps_needed(problem, rival, waypoints, size, steps, tuning_pairs)
        return count * waypoints if count else np.inf, miss, waypoints, size

    best = min(attempt(waypoint_counts[0], size, most // 5) for size in sizes)
    for waypoints, size in product(waypoint_counts, best[3] * factors):
        best = min(best, attempt(waypoints, size, int(min(most, best[0] / waypoints))))
    cost, miss, waypoints, size = best
    count = None
    if cost < np.inf:
        count, miss = steps_needed(problem, rival, waypoints, size, 2 * most)
    if count is None:
        return {"setting": f"not reached in {most} steps; at best {miss:.1f}x the tolerance"}

    def run():
        step, paths = rival(problem.metric, resample(problem.routes, waypoints), size)
        for _ in range(count):
            step()
        return paths()

    return problem.row(run) | {"setting": f"{count} steps of {size:.2g}, {waypoints} waypoints"}


def compare(problem, waypoint_counts, most, tuning_pairs, factors):
    hops = norm(problem.routes.diff(dim=1))
    hop = hops[hops > 0].median().item() / problem.routes.shape[2] ** 0.5
    ladder = 2.0 ** -np.arange(0, 7)
    rivals = {
        "Algorithm 2": (rival_solvers.algorithm2, 0.25 / max(waypoint_counts) * ladder, 5 * most),
        "Adam": (rival_solvers.adam, hop * ladder, most),
        "GEORCE": (rival_solvers.georce, ladder[:3], most),
        "stochman, polyline": (rival_solvers.stochman_polyline, hop * ladder, most),
        "stochman, spline": (rival_solvers.stochman_spline, 1e3 * hop * ladder**2, most),
    }
    with torch.no_grad():
        ours = problem.row(
            lambda: Newton().solve(problem.metric, problem.routes, problem.lengths).paths
        )
    rows = {"energymap": ours | {"setting": "defaults"}}
    for name, (rival, sizes, steps) in rivals.items():
        rows[name] = rival_row(problem, rival, waypoint_counts, sizes, steps, tuning_pairs, factors)
    table = pd.DataFrame(rows).T
    table.insert(2, "x ours", table["seconds"] / ours["seconds"])
    print(table.infer_objects().to_string(float_format="%.4g", na_rep=""), flush=True)


def spiral(seed):
    data = Spiral().load(seed)
    energy = Mixture().fit(Cloud(data.features, None, data.curve, data.unit), seed, Context())
    return Problem(Density().calibrate(energy, data.features, seed, Context()), data.features, seed)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--run", type=Path, help="use the metric and points of this run's folder")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--steps", type=int, default=300, help="at most; 5 times it for Algorithm 2"
    )
    options = parser.parse_args()
    if options.run is None:
        compare(spiral(options.seed), [64], options.steps, PAIRS, 2.0 ** (np.arange(3, -4, -1) / 4))
    else:
        fitted = FittedMap.load(options.run / "model")
        problem = Problem(fitted.metric, fitted.graph.points, options.seed)
        compare(problem, [32, 16], options.steps, PAIRS // 15, 2.0 ** np.array([0, 0.5, -1]))


if __name__ == "__main__":
    main()
