"""The ball against geoopt, and against the laws of gyrovector spaces."""

import pytest
import torch
from torch.testing import assert_close

from energymap.autoencoder import ball
from energymap.autoencoder.layers import MobiusLinear, Stack

curvatures = pytest.mark.parametrize("c", [0.1, 1.0, 4.0, 100.0])
seeds = pytest.mark.parametrize("seed", range(3))


def log0(x):
    """In the unit ball."""
    r = ball.norm(x).clamp_min(1e-15)
    return x * r.atanh() / r


def tangents(seed, count=3, c=1.0):
    """Batches whose lengths run from 0.001 to 2.5 times the ball's radius."""
    random = torch.Generator().manual_seed(seed)
    u = torch.randn(count, 40, 5, generator=random, dtype=torch.float64)
    lengths = torch.logspace(-3, 0.4, 40, dtype=torch.float64)[torch.randperm(40, generator=random)]
    return u / ball.norm(u) * lengths[:, None] / c**0.5


def add(x, y):
    """x (+) y in the unit ball, by the layers' own operation."""
    lifted = 2 * y / (1 - y.square().sum(-1, keepdim=True))
    sums = [ball.translate(log0(p[None]), b) for p, b in zip(x, lifted, strict=True)]
    return ball.exp0(torch.cat(sums), 1)


def oracle(c):
    return pytest.importorskip("geoopt").PoincareBall(torch.tensor(c, dtype=torch.float64))


def test_a_known_distance():
    found = ball.distance(torch.zeros(2), torch.tensor([0.25, 0]), 4)
    assert found.item() == pytest.approx(0.549306, abs=1e-6)


@curvatures
@seeds
def test_maps_and_distances_agree_with_geoopt(c, seed):
    theirs, (u, v, _) = oracle(c), tangents(seed, c=c)
    x, y = ball.exp0(u, c), ball.exp0(v, c)
    assert_close(x, theirs.expmap0(u))
    assert_close(ball.distance(x, y, c), theirs.dist(x, y))
    assert_close(ball.pairwise(x, c), theirs.dist(x[:, None], x), atol=1e-5, rtol=1e-6)


@curvatures
def test_a_stack_and_its_gradients_agree_with_geoopt(c):
    torch.manual_seed(0)
    theirs, stack, u = oracle(c), Stack([5, 7, 6, 3], c).double(), tangents(0, c=c)[0] / 2
    x = theirs.expmap0(u)
    for layer in stack:
        if isinstance(layer, MobiusLinear):
            torch.nn.init.normal_(layer.bias, std=0.3)
            x = theirs.mobius_matvec(layer.weight, x)
            x = theirs.mobius_add(x, ball.drop(layer.bias) / c**0.5)
        else:
            x = theirs.mobius_fn_apply(torch.relu, x)
    results = stack(u), theirs.logmap0(x)
    assert_close(*results)
    assert_close(*(torch.autograd.grad(z.sin().sum(), list(stack.parameters())) for z in results))


@seeds
def test_gyrogroup_laws(seed):
    x, y, z = ball.exp0(tangents(seed) / 2, 1)
    zero = torch.zeros_like(x)

    def gyration(a, b, w):
        return add(-add(a, b), add(a, add(b, w)))

    assert_close(add(zero, x), x)
    assert_close(add(x, zero), x)
    assert_close(add(-x, x), zero)
    assert_close(add(-x, add(x, y)), y)  # left cancellation
    assert_close(add(x, y), gyration(x, y, add(y, x)))  # gyrocommutativity
    assert_close(gyration(x, y, z), gyration(add(x, y), y, z))  # the loop property
    assert_close(ball.norm(gyration(x, y, z)), ball.norm(z))
    u = log0(x)
    assert_close(add(ball.exp0(0.7 * u, 1), ball.exp0(1.6 * u, 1)), ball.exp0(2.3 * u, 1))


@seeds
def test_distance_is_a_metric_that_translations_keep(seed):
    x, y, z = ball.exp0(tangents(seed), 1)
    d = ball.distance(x, y, 1)
    assert_close(d, 2 * ball.norm(add(-x, y))[:, 0].atanh())  # the paper's Equation 3
    assert_close(d, ball.distance(y, x, 1))
    assert_close(d, ball.distance(add(z, x), add(z, y), 1))
    assert (d <= ball.distance(x, z, 1) + ball.distance(z, y, 1) + 1e-12).all()


@curvatures
@pytest.mark.parametrize("length", [0, 1e-30, 1, 1e4])
def test_gradients_are_finite_at_the_origin_the_edge_and_distance_zero(c, length):
    u = torch.full((30, 4), float(length), requires_grad=True)
    x = ball.exp0(Stack([4, 4, 4], c)(u) + u, c)
    total = ball.distance(x, x, c).sum() + ball.pairwise(x, c).sum()
    assert total.isfinite()
    assert torch.autograd.grad(total, u)[0].isfinite().all()
    assert (c**0.5 * ball.norm(x) < 1).all()


def test_the_ball_stays_in_single_precision_under_autocast():
    with torch.autocast("cpu", torch.bfloat16):
        assert MobiusLinear(4, 3)(torch.ones(2, 4)).dtype == torch.float32


@pytest.mark.parametrize("c", [0, 0.1])
def test_wide_layers_in_single_precision_agree_with_double(c):
    """Only the former take oneDNN's products."""
    torch.manual_seed(0)
    stack, rows = Stack([300, 256, 300], c), torch.randn(300, 7).T / 17
    found = []
    for dtype in (torch.float32, torch.float64):
        z = stack.to(dtype)(rows.to(dtype))
        found.append([z, *torch.autograd.grad(z.sin().sum(), list(stack.parameters()))])
    assert_close(*found, check_dtype=False, atol=1e-4, rtol=1e-4)
