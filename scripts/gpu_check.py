"""Compare a GPU's results with the CPU's, then time it. Exits with 1 if they disagree.

It needs a file of latents, and neither W&B, FAISS nor diffusers.
"""

import sys
import time
from argparse import ArgumentParser
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

from energymap import catalog
from energymap.context import Context
from energymap.data.datasets.latents import Latents
from energymap.energies.base import Cloud
from energymap.energies.calls import values
from energymap.errors import InputError
from energymap.geometry.algorithm2 import descend
from energymap.geometry.newton import Newton
from energymap.graph.knn import KnnGraph
from energymap.graph.routes import find_routes
from energymap.metrics.length import cost_and_slope, path_lengths
from energymap.metrics.wall import Wall
from energymap.neighbours.polylines import resample
from energymap.neighbours.search import Index, spans
from energymap.training.eqm.options import MatchedTransformer

PAPER = replace(catalog.create("model", "eqm_paper"), steps=500, check_every=100)
SMALL = MatchedTransformer(steps=40, batch_size=8, check_every=10, width=16, depth=1)


class Stopwatch(Context):
    """Notes when training logs, which leaves start-up out of its rate."""

    def __init__(self, device):
        super().__init__(device)
        self.laps = []

    def log(self, values, step):
        self.laps.append((step, now(self.device)))


def now(device):
    if device.type == "cuda":
        torch.cuda.synchronize(device)
    return time.perf_counter()


def timed(device, work, *arguments):
    started = now(device)
    return work(*arguments), now(device) - started


def product_rate(device, dtype, side):
    """Operations a second."""
    a = torch.randn(side, side, device=device).to(dtype)
    return 2 * side**3 / min(timed(device, torch.mm, a, a)[1] for _ in range(5))


def operations(function, width):
    """In the matrix products of one point's forward pass. Each backward product costs as much."""
    with torch.no_grad(), sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
        function(torch.zeros(1, width))
    return counter.get_total_flops()


def agree(energy, metric, points, routes, device):
    """The largest difference from the CPU, relative to the result's size."""
    between = torch.tensor(points[:16] + points[-16:]) / 2

    def neighbours(on):
        # Distances, because tied neighbours may come in either order.
        rows = Index(points, "torch" if on.type == "cpu" else "auto", on).search(points[:64], 10)
        return torch.tensor(spans(points, points[:64], rows))

    checks = {
        "energy": (lambda on: values(energy, between.to(on)), 1e-3),
        "gradient": (lambda on: cost_and_slope(metric, between.to(on))[1], 1e-2),
        "neighbours": (neighbours, 1e-3),
        "route lengths": (lambda on: path_lengths(metric, routes[:2].to(on)), 1e-2),
        # Rounding can send an iterative solver down another side of the same valley.
        "geodesics": (
            lambda on: Newton(16, steps=5).solve(metric, routes[:2].to(on), None)[1],
            5e-2,
        ),
    }
    passed = True
    for name, (compute, limit) in checks.items():
        expected, found = compute(torch.device("cpu")), compute(device).cpu()
        error = float((found - expected).abs().max() / expected.abs().max().clamp(min=1e-30))
        passed &= error <= limit
        print(f"  {name:<14} {error:8.1e}  {'ok' if error <= limit else 'DIFFERS'} (limit {limit})")
    return passed


def time_training(model, energy, laps, peak):
    (first, started), (last, ended) = laps[0], laps[-1]
    rate = (last - first) / (ended - started)
    # Six passes differentiate twice, and three more hold the level on a quarter of the batch.
    work = (6 + 3 / 4) * operations(replace(energy, fence=None), len(energy.centre))
    speed = rate * model.batch_size * work
    print(
        f"  training: {rate:.1f} steps/s of {model.batch_size}, {speed / 1e12:.3g} TFLOP/s, "
        f"{speed / peak:.0%} of its precision's product rate"
    )


def time_neighbours(points, device):
    for backend in ["torch", *["faiss"] * (find_spec("faiss") is not None)]:
        search = lambda name: Index(points, name, device).search(points, 50)  # noqa: E731
        seconds = min(timed(device, search, backend)[1] for _ in range(2))
        print(f"  neighbours by {backend}: {len(points) / seconds:,.0f} points/s")


def time_refinement(metric, routes, peak):
    """Algorithm 2 gets the same time at each step size, and its best one is shown."""
    device, start = routes.device, path_lengths(metric, routes)
    solver = Newton(32)
    found, seconds = timed(device, solver.solve, metric, routes, start)
    print(
        f"  refinement: {len(routes) / seconds:.3g} paths/s, to "
        f"{(found.lengths / start).median():.3f} of their routes' length"
    )
    paths, reached = resample(routes, solver.waypoints), []
    each = timed(device, descend, metric, paths.clone(), 1e-5)[1]
    steps = max(round(seconds / each), 1)
    for size in (1e-2, 1e-3, 1e-4, 1e-5):
        moved = paths.clone()
        for _ in range(steps):
            descend(metric, moved, size)
        if moved.isfinite().all():
            reached.append(float((path_lengths(metric, moved) / start).nan_to_num(np.inf).median()))
    print(f"  Algorithm 2, {steps} steps in the same time: to {min(reached, default=np.inf):.3f}")
    speed = 2 * operations(metric, paths.shape[2]) * len(paths) * (solver.waypoints - 1) / each
    print(f"  metric and gradient: {speed / 1e12:.3g} TFLOP/s, {speed / peak:.0%} of float32's")


def check(path, device, small):
    dataset = Latents(path, subset=100 if small else 2000).load(0)
    points, model = dataset.features, SMALL if small else PAPER
    name = torch.cuda.get_device_name(device) if device.type == "cuda" else "CPU"
    print(f"{name}, torch {torch.__version__}, {len(points):,} latents of {dataset.shape}")
    context = Stopwatch(device)
    energy = model.fit(Cloud(points, dataset.shape), 0, context)
    metric = Wall().calibrate(energy, points, 0, context)
    graph = KnnGraph(10).build(points, metric, context)
    starts = np.random.default_rng(0).integers(len(points), size=4 if small else 32)
    pairs = starts, (starts + len(points) // 3) % len(points)
    routes = torch.tensor(points[find_routes(graph, *pairs).nodes])

    print("Difference from the CPU")
    passed = agree(energy, metric, points, routes, device)
    print("Speed")
    single, half = (
        product_rate(device, dtype, 256 if small else 8192)
        for dtype in (torch.float32, torch.bfloat16)
    )
    print(f"  matrix products: {single / 1e12:.3g} TFLOP/s in float32, {half / 1e12:.3g} in bf16")
    time_training(model, energy, context.laps, half if device.type == "cuda" else single)
    time_neighbours(points, device)
    time_refinement(metric, routes.to(device), single)
    return passed


def main(argv=None):
    parser = ArgumentParser("make gpu-check ARGS=...", description=__doc__)
    parser.add_argument("latents", help="an .npz, as for dataset=latents")
    parser.add_argument("--device", default="cuda", choices=["cuda", "cpu"])
    parser.add_argument("--small", action="store_true", help="a tiny network and a few paths")
    arguments = parser.parse_args(argv)
    if arguments.device == "cuda" and not torch.cuda.is_available():
        parser.error("torch sees no GPU. To try this check without one: --device cpu --small")
    try:
        return int(not check(arguments.latents, torch.device(arguments.device), arguments.small))
    except InputError as error:
        parser.error(str(error))


if __name__ == "__main__":
    sys.exit(main())
