import pytest
import torch

from energymap.training.distributed.context import StageContext
from energymap.training.distributed.hardware import Hardware

CPU = Hardware("cpu", precision="bf16-mixed", progress=False)


def test_a_second_attempt_does_only_the_batches_that_are_missing_or_damaged(tmp_path):
    done = []

    def attempt(fails_at=None):
        def work(batch):
            if batch == fails_at:
                raise MemoryError
            done.append(batch)
            return batch**2

        context = StageContext(CPU, tmp_path)
        return context.map(lambda batch: -batch, 5, "same"), context.map(work, 5, "same")

    with pytest.raises(MemoryError):
        attempt(fails_at=3)
    for path in tmp_path.glob("*-1.*"):
        path.write_bytes(b"damaged")
    assert attempt() == ([0, -1, -2, -3, -4], [0, 1, 4, 9, 16])
    assert done == [0, 1, 2, 1, 3, 4]


def test_batches_keep_their_gradients_and_precision_and_may_nest():
    context = StageContext(CPU)

    def work(batch):
        x = torch.full((1, 1), 1.001, requires_grad=True)
        (slope,) = torch.autograd.grad((x @ x).sum(), x)
        return slope.item(), context.map(lambda inner: inner + batch, 2, "inner")

    slope = pytest.approx(2.002)
    assert context.map(work, 2, "outer") == [(slope, [0, 1]), (slope, [1, 2])]
