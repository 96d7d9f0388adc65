"""Time the default geodesic solver beside its rivals, from the same graph routes.

    python scripts/bench_geodesics.py [--run RUN_FOLDER]

A solver is done once its lengths, by dense quadrature, are within 0.1% (median) and 1% (95th
percentile) of a converged fine solution. A rival gets its best step size and is stopped at
that moment for free. Ours runs with its defaults, its own stopping rule and its final check.
"""

import argparse
import sys
from collections import namedtuple
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import rival_solvers
import torch
from measuring import fastest, timed

from energymap.context import Context
from energymap.data.datasets.spiral import Spiral
from energymap.energies.base import Cloud
from energymap.energies.mixture import Mixture
from energymap.geometry.newton import Newton
from energymap.graph.knn import KnnGraph
from energymap.graph.routes import find_routes
from energymap.metrics.forms import Density
from energymap.metrics.length import path_lengths
from energymap.neighbours.polylines import norm, resample
from energymap.stages.fitted import FittedMap

PAIRS = 120
Search = namedtuple("Search", "waypoints pairs factors")
Race = namedtuple("Race", "work miss waypoints size seconds errors")  # the least is the best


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


def race(problem, rival, waypoints, size, most, pairs=PAIRS):
    """Step until the accuracy is reached. Only the steps are timed, not the checks between."""
    step, paths = rival(problem.metric, resample(problem.routes[:pairs], waypoints), size)
    problem.evaluations, seconds, nearest, check = 0, 0.0, np.inf, 1
    for count in range(1, most + 1):
        seconds += timed(step)[1]
        if count >= check or count == most:
            errors = problem.errors(paths())
            nearest = min(nearest, miss := max(errors / [1e-3, 1e-2]))
            if miss <= 1:
                return Race(count * waypoints, miss, waypoints, size, seconds, tuple(errors))
            if miss > 1e5 and count > 20:  # diverged
                break
            check = count * (1.03 if miss < 1.5 else 1.3)
    return Race(np.inf, nearest, waypoints, size, seconds, ())


def rival_row(problem, rival, sizes, most, search):
    """Settings are searched on the first pairs, roughly and then closely, and timed on all."""
    first = search.waypoints[0]
    best = min(race(problem, rival, first, size, most // 5, search.pairs) for size in sizes)
    for waypoints, size in product(search.waypoints, best.size * search.factors):
        steps = int(min(most, best.work / waypoints))
        best = min(best, race(problem, rival, waypoints, size, steps, search.pairs))
    if best.errors:
        most *= 2
        best = race(problem, rival, best.waypoints, best.size, most)
    if not best.errors:
        return {"setting": f"not reached in {most} steps; at best {best.miss:.1f}x the tolerance"}
    row, steps, seconds = (
        {"evaluations": problem.evaluations},
        best.work // best.waypoints,
        best.seconds,
    )
    for _ in range(min(int(3 / seconds), 20)):
        step = rival(problem.metric, resample(problem.routes, best.waypoints), best.size)[0]
        seconds = min(seconds, sum(timed(step)[1] for _ in range(steps)))
    setting = f"{steps} steps of {best.size:.2g}, {best.waypoints} waypoints"
    return row | {"seconds": seconds, **percent(best.errors), "setting": setting}


@torch.no_grad()
def our_row(problem):
    def run():
        return Newton().solve(problem.metric, problem.routes, problem.lengths).paths

    problem.evaluations = 0
    errors = percent(problem.errors(run()))
    return {"evaluations": problem.evaluations, "seconds": fastest(run), **errors, "setting": ""}


def percent(errors):
    return {"median %": 100 * errors[0], "95th %": 100 * errors[1]}


def compare(problem, most, search):
    hops = norm(problem.routes.diff(dim=1))
    hop = hops[hops > 0].median().item() / problem.routes.shape[2] ** 0.5
    ladder = 2.0 ** -np.arange(0, 7)
    rivals = {
        "Algorithm 2": (rival_solvers.algorithm2, 0.25 / search.waypoints[0] * ladder, 5 * most),
        "Adam": (rival_solvers.adam, hop * ladder, most),
        "GEORCE": (rival_solvers.georce, ladder[:3], most),
        "stochman, polyline": (rival_solvers.stochman_polyline, hop * ladder, most),
        "stochman, spline": (rival_solvers.stochman_spline, 1e3 * hop * ladder**2, most),
    }
    rows = {"energymap": our_row(problem)}
    for name, (rival, sizes, steps) in rivals.items():
        print(f"{rows[next(reversed(rows))]}\nNext: {name}", file=sys.stderr, flush=True)
        rows[name] = rival_row(problem, rival, sizes, steps, search)
    table = pd.DataFrame(rows).T
    table.insert(2, "x ours", table["seconds"] / rows["energymap"]["seconds"])
    print(table.infer_objects().to_string(float_format="%.4g", na_rep=""))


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
        compare(
            spiral(options.seed),
            options.steps,
            Search([64], PAIRS, 2.0 ** (np.arange(3, -4, -1) / 4)),
        )
    else:
        fitted = FittedMap.load(options.run / "model")
        problem = Problem(fitted.metric, fitted.graph.points, options.seed)
        compare(
            problem, options.steps, Search([32, 16], PAIRS // 15, 2.0 ** np.array([0, 0.5, -1]))
        )


if __name__ == "__main__":
    main()
