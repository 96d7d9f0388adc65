"""Timing for the benchmarks."""

from time import perf_counter, process_time

import torch


def timed(work):
    """The result, and the seconds that it took: on one thread, CPU seconds, which load spares."""
    clock = process_time if torch.get_num_threads() == 1 else perf_counter
    start = clock()
    return work(), clock() - start


def fastest(work, budget=3.0):
    """The least seconds among as many repeats as fit in the budget, and at least one."""
    seconds = [timed(work)[1]]
    while sum(seconds) < budget:
        seconds.append(timed(work)[1])
    return min(seconds)
