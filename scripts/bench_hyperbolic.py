"""Time a training step of the hyperbolic autoencoder, and of the same model on geoopt.

A step is the forward pass, the reconstruction and geodesic terms, the backward pass and fused
Adam, in float32. The models start from the same weights and take turns, so that they meet the
same load.
"""

import argparse
import copy
import statistics
import time
from collections.abc import Callable

import geoopt
import torch
from torch import Tensor

from energymap.autoencoder import ball
from energymap.autoencoder.loss import Loss
from energymap.autoencoder.model import Network
from energymap.training.autoencoder.options import Autoencoder

Objective = Callable[[Network, Tensor, Tensor], Tensor]
LOSS = Loss()


def ours(network: Network, rows: Tensor, weights: Tensor) -> Tensor:
    return LOSS.total(LOSS.terms(network, rows, weights))


def on_geoopt(c: float) -> Objective:
    space = geoopt.PoincareBall(c)

    def through(stack: torch.nn.Module, x: Tensor) -> Tensor:
        for layer in stack.children():
            if isinstance(layer, torch.nn.Linear):
                x = space.mobius_matvec(layer.weight, x)
                x = space.mobius_add(x, ball.drop(layer.bias) / c**0.5)
            else:
                x = space.mobius_fn_apply(torch.relu, x)
        return x

    def objective(network: Network, rows: Tensor, weights: Tensor) -> Tensor:
        code = through(network.encoder.heads[0], space.expmap0(rows))
        error = ball.norm(space.logmap0(through(network.decoders[0], code)) - rows)
        return error.mean() + LOSS.geodesic * (weights * space.dist(*code.chunk(2))).mean()

    return objective


def compare(features: int, batch: int, steps: int) -> None:
    torch.manual_seed(0)
    rows, weights = torch.randn(batch, features) / features**0.5, torch.rand(batch // 2)
    curved, flat = (
        Network(Autoencoder(branches=[branch]).architecture(features, None))
        for branch in ("hyperbolic", "euclidean")
    )
    models = [(curved, ours), (copy.deepcopy(curved), on_geoopt(Autoencoder.curvature))]
    first, second = (objective(network, rows, weights).item() for network, objective in models)
    models.append((flat, ours))
    adams = [torch.optim.Adam(network.parameters(), 1e-4, fused=True) for network, _ in models]
    times: list[list[float]] = [[], [], []]
    for _ in range(steps):
        for (network, objective), adam, taken in zip(models, adams, times, strict=True):
            started = time.perf_counter()
            adam.zero_grad()
            objective(network, rows, weights).backward()
            adam.step()
            taken.append(1000 * (time.perf_counter() - started))
    mine, theirs, euclidean = (statistics.median(taken[steps // 5 :]) for taken in times)
    print(
        f"| {features} | {batch} | {mine:.1f} | {theirs:.1f} | {theirs / mine:.1f}x "
        f"| {euclidean:.1f} | {abs(first - second):.0e} |"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=100)
    steps = parser.parse_args().steps
    print(f"Median milliseconds a step, on {torch.get_num_threads()} thread(s)\n")
    print("| Columns | Batch | Ours | geoopt | Ratio | Euclidean | Losses differ by |")
    print("|--:" * 7 + "|")
    for features, batch in [(256, 128), (784, 128), (784, 256), (3072, 128)]:
        compare(features, batch, steps)
