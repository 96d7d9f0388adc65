"""Refinement on a GPU, with its memory mocked."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch

from energymap.context import Context
from energymap.geometry.geodesics import batch_size
from energymap.geometry.newton import Newton
from energymap.graph.knn import Graph
from energymap.graph.routes import find_routes
from energymap.metrics.length import cost_and_slope
from energymap.stages.refine import refine

CUDA = torch.device("cuda", 0)


def bowl(x):
    return 1 + x.square().sum(1)


def test_a_batch_grows_with_the_free_memory(monkeypatch):
    latents = SimpleNamespace(shape=(1536, 4096), device=CUDA, element_size=lambda: 4)
    sizes = []
    for gibibytes in (0.01, 4, 16):
        monkeypatch.setattr(torch.cuda, "mem_get_info", lambda _, n=gibibytes: (int(n * 2**30), 0))
        sizes.append(batch_size(Newton(), latents, np.zeros((276, 20))))
    assert sizes == [1, 32, 128]


class Recording(Context):
    """Says that it is a GPU, and computes on the CPU."""

    def __init__(self, agreed):
        super().__init__(CUDA)
        self.agreed, self.batches = agreed, 0

    def tensor(self, array):
        return torch.as_tensor(array)

    def agree(self, value, label):
        return min(value, self.agreed)

    def map(self, work, count, label):
        self.batches = count
        return super().map(work, count, label)


@pytest.mark.parametrize(("agreed", "batches"), [(1000, 7), (2, 14)])
def test_a_gpu_refines_in_several_batches_of_the_agreed_size(agreed, batches):
    points = np.c_[np.linspace(-1, 1, 8), np.ones(8)]
    edges, spans = np.c_[np.arange(7), np.arange(1, 8)], np.full(7, 2 / 7)
    graph = Graph(points, edges, 2 * spans, spans, 1)
    inputs = Newton(16), bowl, graph, find_routes(graph, *np.triu_indices(8, 1)), True, "riemannian"
    context = Recording(agreed)
    found = refine(context, *inputs)
    assert context.batches == batches
    np.testing.assert_allclose(found.paths, refine(Context(), *inputs).paths, atol=1e-8)


def test_an_energy_that_runs_out_of_memory_gets_fewer_points():
    def limited(most):
        def metric(x):
            if len(x) > most:
                raise torch.cuda.OutOfMemoryError
            return bowl(x)

        return metric

    points = torch.linspace(-1, 1, 300).reshape(5, 20, 3)
    torch.testing.assert_close(cost_and_slope(limited(7), points), cost_and_slope(bowl, points))
    with pytest.raises(torch.cuda.OutOfMemoryError):
        cost_and_slope(limited(0), points)
