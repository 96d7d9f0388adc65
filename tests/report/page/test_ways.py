"""The way between two rows."""

from dataclasses import replace
from math import comb

import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components, dijkstra
from scipy.spatial.distance import cdist

from energymap import EnergyMap
from energymap.context import Context
from energymap.data.dataset import Dataset
from energymap.embedding.mds import ClassicalMds
from energymap.energies.transformer import Transformer
from energymap.geometry.solver import Unrefined
from energymap.graph.landmarks import Landmarks
from energymap.graph.routes import walk
from energymap.metrics.forms import Constant, energies
from energymap.report.page import view, ways
from energymap.stages.paths import route_costs


def facts(page):
    return {name: float(value) for name, value in page.table("#way-facts")}


@pytest.fixture(scope="module", params=[2, 8], ids=["dense", "sparse"])
def unrefined(request):
    """Python's `geodesic` is then the route itself. Dense and sparse data get different costs."""
    features = np.random.default_rng(0).uniform(size=(500, request.param))
    return EnergyMap(refine="none").fit(features), features


def test_the_route_between_any_two_rows_equals_pythons(unrefined, visit, tmp_path):
    model, features = unrefined
    fitted = model.map_
    pairs = np.random.default_rng(1).integers(len(features), size=(2, 2))
    with visit(model.report(tmp_path / "map.html").path) as page:
        for turn, (a, b) in enumerate(pairs):
            if turn:
                page.join(a, b)
            else:
                page.mouse.click(*page.places()[a])
                page.click("#route-from")
                page.mouse.click(*page.places()[b])
            start, end = fitted.node_of_row[[[a], [b]]]
            rows = list(dict.fromkeys(fitted.row_of_node[walk(route_costs(fitted), start, end)[0]]))
            # Each of Python's waypoints lies on an edge between two consecutive rows.
            apart = cdist(model.geodesic(features[a], features[b]).path, features[rows])
            edges = np.linalg.norm(np.diff(features[rows], axis=0), axis=1)
            assert (apart[:, :-1] + apart[:, 1:] - edges).min(axis=1).max() < 1e-6
            assert page.inner_text("#way-kind") == "Graph route"
            assert page.chips("#passed") == rows
            length = dijkstra(route_costs(fitted), indices=start[0])[end[0]]
            assert facts(page)["Cost of its edges"] == pytest.approx(length, rel=1e-3)
            drawn = page.line("#map .way") + page.corner()
            np.testing.assert_allclose(drawn, page.places()[rows], atol=0.1)
            ranked = np.argsort(-np.ptp(features[rows], axis=0))
            changes = [(name, float(x), float(y)) for name, x, _, y in page.table("#changes")]
            assert changes == [(f"feature {i}", features[a, i], features[b, i]) for i in ranked]


def test_two_anchors_give_their_refined_geodesic(roll, chromium, page_of):
    fitted, refined = roll.fitted, roll.refined
    pair = int(np.argmax(refined.lengths[refined.shown]))
    nodes = fitted.routing.routes.nodes[refined.shown[pair], [-1, 0]]  # against their stored order
    rows, (a, b) = fitted.row_of_node[nodes], fitted.graph.points[nodes]
    with chromium(page_of(roll)) as page:
        page.click("[value=route]")
        ends = page.places()[rows]
        for end in ends:  # a click within a ring is on its anchor
            page.mouse.click(*(end + 3))
        assert page.inner_text("#way-kind").startswith("Refined geodesic")
        assert np.array(page.chips("#passed"))[[0, -1]].tolist() == list(rows)
        drawn = page.line("#map .way") + page.corner()
        np.testing.assert_allclose(drawn[[0, -1]], ends, atol=0.1)
        # The roll is flat, so its geodesics are nearly straight on the map.
        span = np.linalg.norm(ends[1] - ends[0])
        assert np.linalg.norm(np.diff(drawn, axis=0), axis=1).sum() < 1.15 * span
        expected = {
            "… weighted by the metric": refined.lengths[refined.shown[pair]],
            "Straight line through the data's space": np.linalg.norm(a - b),
            "Distance in this picture": np.linalg.norm(np.diff(roll.embedding[rows], axis=0)),
        }
        assert {name: facts(page)[name] for name in expected} == pytest.approx(expected, rel=1e-3)
        # On the screen, a higher energy has a smaller y.
        way, straight = (page.line(f"#profile .{kind}")[:, 1] for kind in ("way", "straight"))
        truth = energies(fitted.energy, np.linspace(a, b, len(straight)), Context())
        assert np.corrcoef(truth, straight)[0, 1] < -0.999
        assert straight.min() < way.min() - 30


@pytest.mark.parametrize(("count", "components"), [(2, 2), (60, 1), (60, 3)])
def test_small_maps_of_any_width_with_copies(count, components, fit, chromium, page_of):
    rows = np.random.default_rng(0).normal(size=(count, 4))
    outcome = fit(Dataset(np.r_[rows, rows[:1]]), metric=Constant(), embed=ClassicalMds(components))
    with chromium(page_of(outcome)) as page:
        page.join(count, 0)
        assert (page.chips("#passed"), facts(page)["Cost of its edges"]) == ([count, 0], 0)
        page.click("#next-geodesic")
        for line in ("#map .way", "#profile .way", "#space .way"):
            assert np.isfinite(page.line(line)).all()
        assert page.is_visible("#up") == (components > 2)
        if components > 2:
            before = page.line("#map .way")
            page.select_option("#up", label="z3")
            assert not np.allclose(page.line("#map .way"), before)


def test_every_row_has_its_picture_and_a_route_shows_them(fit, visit, page_of):
    shades = np.random.default_rng(0).permutation(np.linspace(0, 1, 300))
    images = Dataset(np.repeat(shades[:, None], 3 * 6 * 4, axis=1), shape=(3, 6, 4))
    with visit(page_of(fit(images, refine=Unrefined()))) as page:
        page.find(290)
        assert page.shades("#row-picture") == pytest.approx(255 * shades[[290]], abs=20)
        page.join(290, 5)
        assert page.shades("#passed") == pytest.approx(255 * shades[page.chips("#passed")], abs=20)
        fade = 255 * np.linspace(*shades[[290, 5]], 7)
        assert page.shades("#fades") == pytest.approx(fade, abs=20)
        assert page.locator("#next-geodesic").count() == 0


def test_a_sample_keeps_the_anchors_and_says_that_routes_are_approximate(
    roll, chromium, page_of, monkeypatch
):
    monkeypatch.setattr(view, "MOST_ROWS", 200)
    with chromium(page_of(roll)) as page:
        assert "random sample of 20" in page.inner_text("#limits")
        page.mouse.click(*page.places()[3])
        a = page.selected()
        page.join(a, b := page.chips("#nearest")[-1])
        assert page.inner_text("#way-kind") == "Graph route, approximate"
        nodes = roll.fitted.node_of_row[[a, b]]
        shortest = dijkstra(route_costs(roll.fitted), indices=nodes[0])[nodes[1]]
        assert 0.999 * shortest <= facts(page)["Cost of its edges"] < 2 * shortest
        page.click("#next-geodesic")
        assert page.inner_text("#way-kind").startswith("Refined geodesic")
        assert len(np.unique(page.centres("#map .anchor"), axis=0)) == 5


def test_a_reduced_graph_stays_connected_and_never_shortens_a_route(roll):
    links, kept = roll.fitted.graph.matrix(), np.arange(0, 1200, 4)
    truth = dijkstra(links, indices=kept)[:, kept]
    contracted = ways.contracted(links, kept)
    thinned = ways.thinned(contracted, 700)
    assert thinned.nnz == 700 < contracted.nnz
    assert connected_components(thinned, directed=False)[0] == 1
    for reduced in (contracted, thinned):
        found = dijkstra(reduced, directed=False)
        assert (found >= truth * (1 - 1e-6)).all()
        assert np.median(found[truth > 0] / truth[truth > 0]) < 1.5


def test_traced_paths_lie_where_the_map_places_them(roll):
    fitted, waypoints = roll.fitted, roll.refined.paths.reshape(-1, 3)
    traced, _ = ways.trace(waypoints, fitted.graph.points, fitted.embedded.coordinates)
    error = np.linalg.norm(traced - fitted.place(waypoints, Context()), axis=1)
    assert np.quantile(error, 0.95) < 0.03 * np.ptp(roll.embedding)


def test_a_transformer_is_asked_about_few_points(fit):
    asked = []

    def energy(points):
        asked.append(len(points))
        return points.square().sum(1)

    energy.architecture = Transformer((1, 2, 2), 4, 1, 1, 1)
    rows = Dataset(np.random.default_rng(0).normal(size=(100, 4)))
    outcome = fit(rows, metric=Constant(), route=Landmarks(anchors=20))
    outcome.fitted.metric = replace(outcome.fitted.metric, energy=energy)
    paths = outcome.findings(Context(), "", {}).geometry.refined
    assert sum(asked) <= 3100
    assert len(paths.ends) == comb(len(np.unique(paths.ends)), 2)
