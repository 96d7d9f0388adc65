"""A user's own options, which fail, dawdle or die on request."""

import os
import signal
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from energymap.energies.kde import KernelDensity
from energymap.geometry.geodesics import geodesics
from energymap.geometry.newton import Newton
from energymap.training.eqm.options import MatchedMLP


def tally(name):
    """Count a call in a file, and at this process's call that $DIE_AT names, die of $DIE_OF."""
    with open(f"{name}.tally", "a") as file:
        file.write(f"{os.getpid()} {torch.get_num_threads()}\n")
    calls = Path(f"{name}.tally").read_text().split()[::2].count(str(os.getpid()))
    if os.environ.get("DIE_AT") == f"{name} {calls}":
        os.kill(os.getpid(), signal.Signals[os.environ["DIE_OF"]])


@dataclass(eq=False)
class Trial(KernelDensity):
    fault: bool = False
    pause: float = 0.0

    def fit(self, cloud, seed, context):
        tally("fit")
        if self.fault or os.environ.get("FAULTY_SEED") == str(seed):
            raise RuntimeError("a fault in the model")
        time.sleep(self.pause)
        # Deliberately from the global generator, as a careless model would.
        return KernelDensity(0.1 + 0.05 * torch.rand(1).item()).fit(cloud, seed, context)


@dataclass(eq=False)
class TrialNetwork(MatchedMLP):
    steps: int = 40
    check_every: int = 10
    width: int = 16

    def fit(self, cloud, seed, context):
        log = context.log
        context.log = lambda values, step: (tally("check"), log(values, step))
        return super().fit(cloud, seed, context)


@dataclass(eq=False)
class TrialSolver(Newton):
    steps: int = 2

    def solve(self, metric, routes, lengths):
        if len(routes) > 1:  # not a figure's path
            tally("batch")
        return super().solve(metric, routes, lengths)


def pair_lengths(context, pairs):
    """A stage with one batch for each pair. It says which process did each."""
    ends = torch.as_tensor(np.random.default_rng(0).uniform(-1, 1, (pairs, 2, 1, 2)))

    def work(pair):
        found = geodesics(*ends[pair], lambda x: 1 + x.square().sum(1))
        return found.lengths.item(), os.getpid()

    return context.map(work, pairs, "pairs")


def batch_size(context):
    return context.agree(10 - context.rank, "size")
