from itertools import product

import numpy as np
import pytest
import torch
from torch.testing import assert_close

from energymap import geodesics
from energymap.context import Context
from energymap.data.datasets.spiral import Spiral
from energymap.energies.base import Cloud
from energymap.energies.mixture import Mixture
from energymap.errors import InputError
from energymap.geometry.algorithm2 import Algorithm2
from energymap.geometry.newton import Newton
from energymap.geometry.solver import Unrefined


def flat(x):
    return torch.full((len(x),), 4.0)


def poincare(x):
    return 4 / (1 - x.square().sum(1)) ** 2


def in_ball(count, width, seed, dtype=torch.float64):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(count, width))
    radii = 0.9 * rng.uniform(size=(count, 1)) ** (1 / width)
    return torch.tensor(points / np.linalg.norm(points, axis=1, keepdims=True) * radii, dtype=dtype)


def dense(metric, paths, samples=100):
    """The midpoint rule, sharing no code with the product."""
    moves = paths.diff(dim=1)
    shares = (torch.arange(samples, dtype=paths.dtype) + 0.5) / samples
    points = paths[:, :-1, None] + shares[:, None] * moves[:, :, None]
    cost = metric(points.flatten(0, 2)).sqrt().view(points.shape[:3])
    return (cost.mean(2) * moves.norm(dim=2)).sum(1)


@pytest.fixture(scope="module")
def spiral():
    data = Spiral().load(3)
    energy = Mixture().fit(Cloud(data.features, None, data.curve, data.unit), 0, Context())
    return data.features, data.columns["arc_length"], lambda x: energy(x).exp()


@pytest.mark.parametrize("searched", [False, True])
def test_a_constant_metric_gives_straight_paths(searched):
    a, b = in_ball(20, 3, 0), in_ball(20, 3, 1)
    result = geodesics(a, b, flat, in_ball(300, 3, 2) if searched else None)
    assert_close(result.lengths, 2 * (a - b).norm(dim=1), rtol=5e-4, atol=0)
    way, offset = torch.nn.functional.normalize(b - a)[:, None], result.paths - a[:, None]
    assert (offset - (offset * way).sum(2, keepdim=True) * way).norm(dim=2).max() < 0.01
    assert torch.equal(result.paths[:, 0], a)
    assert torch.equal(result.paths[:, -1], b)
    assert result.converged.all()


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize("width", [2, 10])
def test_poincare_lengths_match_the_closed_form(width, dtype):
    a, b = in_ball(100, width, 0, dtype), in_ball(100, width, 1, dtype)
    room = (1 - a.square().sum(1)) * (1 - b.square().sum(1))
    result = geodesics(a, b, poincare)
    error = (result.lengths / torch.acosh(1 + 2 * (a - b).square().sum(1) / room) - 1).abs()
    assert error.median() < 1e-3
    assert error.max() < 5e-3
    assert result.converged.all()
    assert result.paths.dtype == dtype


@pytest.mark.parametrize("searched", [False, True])
def test_distances_are_symmetric(spiral, searched):
    points, _, metric = spiral
    search = points if searched else None
    there = geodesics(points[:10], points[10:20], metric, search)
    back = geodesics(points[10:20], points[:10], metric, search)
    assert torch.equal(there.lengths, back.lengths)
    assert torch.equal(there.paths, back.paths.flip(1))


# From a route, lengths are checked at the waypoints, between which a barrier of 0.003 can hide.
@pytest.mark.parametrize(
    ("thickness", "searched"), [*product([0.05, 0.01, 0.004], [False, True]), (0.003, False)]
)
def test_a_length_is_that_of_its_path_across_a_thin_barrier(thickness, searched):
    def barrier(x):
        return 1 + 1e4 * torch.exp(-((x[:, 0] - 0.013) / thickness).square())

    side = torch.tensor([1.0, 0.0])
    a, b = in_ball(12, 2, 0) - side, in_ball(12, 2, 1) + side
    result = geodesics(a, b, barrier, 2 * in_ball(400, 2, 2) if searched else None)
    assert_close(result.lengths, dense(barrier, result.paths, 300), rtol=0.01, atol=0)


def test_refinement_shortens_routes_and_reports_true_lengths(spiral):
    points, _, metric = spiral
    routes = geodesics(points[:30], points[30:60], metric, points, solver=Unrefined())
    refined = geodesics(points[:30], points[30:60], metric, points)
    assert (refined.lengths <= routes.lengths).all()
    assert (refined.lengths / routes.lengths).median() < 0.995
    assert_close(refined.lengths, dense(metric, refined.paths, 8), rtol=2e-3, atol=0)


def test_straight_starts_fail_where_graph_starts_succeed(spiral):
    points, arc, metric = spiral
    inner, outer = points[[np.abs(arc - 10).argmin()]], points[[np.abs(arc - 68).argmin()]]
    straight, routed = geodesics(inner, outer, metric), geodesics(inner, outer, metric, points)
    assert metric(straight.paths[0]).max() > 100 * metric(routed.paths[0]).max()
    assert routed.lengths < straight.lengths


def test_a_path_does_not_depend_on_its_batch():
    a, b = in_ball(64, 2, 0), in_ball(64, 2, 1)
    together = geodesics(a, b, poincare)
    for row in (0, 17, 63):
        alone = geodesics(a[[row]], b[[row]], poincare)
        assert_close(alone.paths[0], together.paths[row], rtol=0, atol=1e-8)


@pytest.mark.parametrize(("unit", "level"), [(1e-6, 1e12), (1e6, 1e-12)])
def test_the_solver_needs_no_scale(unit, level):
    a, b = in_ball(10, 2, 0), in_ball(10, 2, 1)
    scaled = geodesics(unit * a, unit * b, lambda x: 3 * level * poincare(x / unit))
    assert_close(scaled.lengths, 3**0.5 * geodesics(a, b, poincare).lengths, rtol=1e-6, atol=0)


@pytest.mark.parametrize("searched", [False, True])
def test_a_path_to_itself_has_length_zero(searched):
    points = in_ball(30, 2, 0)
    result = geodesics(points[:2], points[:2], poincare, points.repeat(3, 1) if searched else None)
    assert result.lengths.tolist() == [0, 0]
    assert torch.equal(result.paths, points[:2, None].expand_as(result.paths))
    assert result.converged.all()


def test_a_path_that_ran_out_of_steps_says_so(spiral):
    points, _, metric = spiral
    hurried = geodesics(points[:20], points[20:40], metric, points, solver=Newton(32, 1e-8, 1))
    long = hurried.lengths > 1  # one pair is so close that a single step solves it
    assert long.sum() > 15
    assert not hurried.converged[long].any()


def test_algorithm_2_is_gradient_descent_on_the_papers_action():
    a, b = -in_ball(5, 2, 0).abs(), in_ball(5, 2, 1).abs()
    paths = torch.lerp(a[:, None], b[:, None], torch.linspace(0, 1, 12).double()[:, None])
    for _ in range(30):
        paths.requires_grad_()
        g = poincare(paths[:, :-1].flatten(0, 1)).view(5, 11)
        action = (g * (paths.diff(dim=1) * 11).square().sum(2) / 11).sum()
        step = 1e-4 * torch.autograd.grad(action, paths)[0]
        step[:, [0, -1]] = 0
        paths = paths.detach() - step
    found = geodesics(a, b, poincare, solver=Algorithm2(12, 1e-4, 30))
    assert_close(found.paths, paths, rtol=0, atol=1e-6)
    with pytest.raises(InputError, match="diverged"):
        geodesics(a, b, flat, in_ball(200, 2, 2), solver=Algorithm2(12, 1.0, 30))


@pytest.mark.parametrize(
    ("starts", "metric", "cause"),
    [
        ([0.0, 0.0], flat, "shape"),
        ([[0.0, np.nan]], flat, r"starts\[0, 1\] is nan"),
        ([[0.0, 0.0, 0.0]], flat, "must match"),
        ([[0.0, 0.0]], lambda x: -flat(x), "positive"),
        ([[0.0, 0.0]], lambda x: x, "one value a point"),
        ([[0.0, 0.0]], lambda x: poincare(x.detach()), "differentiable"),
    ],
)
def test_mistakes_are_named(starts, metric, cause):
    with pytest.raises(InputError, match=cause):
        geodesics(starts, [[0.5, 0.5]], metric)


def half_plane(x):
    return 1 / x[:, 1] ** 2


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
def test_the_callers_gradient_mode_does_not_matter(mode):
    with mode():
        found = geodesics([[-1, 1.0]], [[1, 1.0]], half_plane)
    assert found.lengths.item() == pytest.approx(np.arccosh(3), rel=1e-3)


def test_a_detached_metric_is_refused_though_it_is_level_along_the_start():
    with pytest.raises(InputError, match="differentiable"):
        geodesics([[-1, 1.0]], [[1, 1.0]], lambda x: half_plane(x.detach()))


def test_a_float32_metric_takes_numpy_points():
    found = geodesics(np.array([[-1, 1.0]]), [[1, 1]], lambda x: half_plane(x @ torch.eye(2)))
    assert found.lengths.item() == pytest.approx(np.arccosh(3), rel=1e-3)


def test_a_winding_route_gets_the_waypoints_that_it_needs():
    def valley(x):
        off = torch.sin(np.pi * x.norm(dim=1) - torch.atan2(x[:, 1], x[:, 0]) / 2)
        return 1 + 1e3 * off.square()

    turns = np.sqrt(np.linspace(1, 11**2, 8000))
    points = turns[:, None] * np.c_[np.cos(2 * np.pi * turns), np.sin(2 * np.pi * turns)]
    found = geodesics(points[[0, 0]], points[[-1, 50]], valley, points, n_neighbors=4)
    along = np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum()
    assert found.lengths.numpy() == pytest.approx(along[[-1, 49]], rel=0.01)
