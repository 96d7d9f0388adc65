"""Timing for the benchmarks."""

from time import perf_counter


def timed(work):
    """The result, and the seconds that it took."""
    start = perf_counter()
    return work(), perf_counter() - start


def fastest(work, budget=3.0):
    """The least seconds among as many repeats as fit in the budget, and at least one."""
    seconds = [timed(work)[1]]
    while sum(seconds) < budget:
        seconds.append(timed(work)[1])
    return min(seconds)
