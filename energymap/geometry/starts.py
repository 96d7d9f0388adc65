"""The graph routes from which paths in a valley start."""

import numpy as np
from torch import Tensor

from energymap.context import Context
from energymap.energies.calls import values
from energymap.graph.knn import Graph
from energymap.graph.routes import walk
from energymap.metrics.length import Metric
from energymap.neighbours.polylines import plain_lengths, resample

_SAMPLES = 32  # of the cost along a route


def valley_routes(
    graph: Graph, metric: Metric, starts: np.ndarray, ends: np.ndarray, context: Context
) -> np.ndarray:
    """Nodes (P, H) from each node of `starts` to its node of `ends`.

    The graph's edges have plain lengths. The least sum of lengths is straight on dense data, but
    skips the bends of sparse data, which the least sum of squared lengths follows. Each pair
    takes the one of the two that is shorter under the metric.
    """
    options = [walk(graph.matrix(graph.spans**power), starts, ends) for power in (1, 2)]
    hops = max(nodes.shape[1] for nodes in options)
    both = np.stack([np.pad(x, [(0, 0), (hops - x.shape[1], 0)], mode="edge") for x in options])
    blocks = np.array_split(both, both.size * graph.points.shape[1] // 2**22 + 1, axis=1)
    lengths = [_rough_lengths(metric, context.tensor(graph.points[block])) for block in blocks]
    return both[np.concatenate(lengths, axis=1).argmin(axis=0), np.arange(len(starts))]


def _rough_lengths(metric: Metric, routes: Tensor) -> np.ndarray:
    flat = routes.flatten(0, 1)
    lengths = values(metric, resample(flat, _SAMPLES)).sqrt().mean(dim=1) * plain_lengths(flat)
    return lengths.reshape(routes.shape[:2]).cpu().numpy()
