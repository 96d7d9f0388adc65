"""The report as its readers meet it: in a browser."""

import re
import shutil
from contextlib import contextmanager
from dataclasses import dataclass, replace
from math import comb

import numpy as np
import pytest

from energymap.context import Context
from energymap.data.dataset import Dataset
from energymap.data.datasets.swiss_roll import SwissRoll
from energymap.embedding.mds import ClassicalMds
from energymap.energies.transformer import Transformer
from energymap.geometry.solver import Unrefined
from energymap.graph.landmarks import Landmarks
from energymap.metrics.forms import Constant, energies
from energymap.report.page.words import meaning
from energymap.report.page.write import write_page
from energymap.stages import explore as exploring
from energymap.stages.energy_map import run_experiment
from energymap.stages.explore_faults import distance_error, false_neighbours
from energymap.stages.explore_paths import anchor_paths, trace
from energymap.stages.outcome import Outcome, write_outcome
from energymap.stages.plan import Plan
from energymap.stages.runner import Runner

MARKUP = '</script><img src="x" onerror="console.error(1)">{{ 7 * 7 }}'


@dataclass
class Given:
    dataset: Dataset

    def load(self, seed):
        return self.dataset


def fit(dataset, **settings):
    plan = Plan(route=Landmarks(anchors=6), **settings)
    return run_experiment(Given(dataset), plan, Runner())


def plain(features, embedding, **known):
    """What a baseline finds."""
    return Outcome(Dataset(features, **known), embedding, {}, [])


def write(outcome, folder):
    """The page alone, without the figures that take longer than it does."""
    view = exploring.explore(
        Context(), outcome.dataset, outcome.embedding, outcome.fitted, outcome.refined
    )
    write_page(folder / "report.html", view, outcome.scores, outcome.notes, folder, {"a": MARKUP})
    return folder / "report.html"


@pytest.fixture(scope="module")
def roll():
    return fit(SwissRoll().load(0))


@pytest.fixture(scope="module")
def visit():
    """Opens a file, and fails on any console message or any request for another."""
    playwright = pytest.importorskip("playwright.sync_api")
    names = ("chromium", "chromium-browser", "google-chrome")
    if (program := next(filter(None, map(shutil.which, names)), None)) is None:
        pytest.skip("no Chromium on the PATH")

    @contextmanager
    def opened(file):
        page, problems = browser.new_page(viewport={"width": 1300, "height": 1000}), []
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("request", lambda request: problems.append(request.url))
        page.goto(file.as_uri())
        try:
            page.wait_for_selector("#map text")
            yield page
            settle(page)
        finally:
            page.close()
            assert [text for text in problems if not text.startswith("data:")] == [file.as_uri()]

    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=program, args=["--disable-gpu"])
        yield opened
        browser.close()


def settle(page):
    page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")


def centres(page, selector):
    """Of marks on the map, in the window's pixels."""
    settle(page)
    corner = page.locator("#map").bounding_box()
    script = "(marks) => marks.map((mark) => [mark.cx.baseVal.value, mark.cy.baseVal.value])"
    return np.add(page.eval_on_selector_all(selector, script), [corner["x"], corner["y"]])


def hover_over(page, row):
    page.fill("#find", str(row))
    page.mouse.move(*centres(page, "#map .found")[0])
    return page.inner_text("#tip")


def line(page, selector):
    settle(page)
    points = page.get_attribute(selector, "points").replace(",", " ").split()
    return np.array(points, float).reshape(-1, 2)


def tour(page):
    """Use every colouring, and join two anchors if there are any."""
    for index in range(page.locator("#colour option").count()):
        page.select_option("#colour", index=index)
        settle(page)
    if page.locator("aside").count():
        for place in centres(page, "#map .anchor")[:2]:
            page.mouse.click(*place)
        assert np.isfinite(line(page, "#map .way")).all()
        assert np.isfinite(line(page, "#profile .way")).all()


def test_two_clicks_find_the_geodesic(roll, visit, tmp_path):
    write_outcome(Context(), roll, tmp_path, {})
    fitted, context = roll.fitted, Context()
    with visit(tmp_path / "report.html") as page:
        anchors = centres(page, "#map .anchor")
        ends = anchors[[anchors[:, 0].argmax(), anchors[:, 0].argmin()]]
        for end in ends:  # the clicks snap to the anchors
            page.mouse.click(*(end + 4))
            settle(page)
        corner = page.locator("#map").bounding_box()
        drawn = line(page, "#map .way") + np.array([corner["x"], corner["y"]])
        np.testing.assert_allclose(drawn[[0, -1]], ends, atol=0.1)
        # The roll is flat, so its geodesics are straight on the map.
        span = np.linalg.norm(ends[1] - ends[0])
        assert np.linalg.norm(np.diff(drawn, axis=0), axis=1).sum() < 1.05 * span

        rows = [int(page.inner_text(f"#{end} :checked").split()[1]) for end in ("from", "to")]
        a, b = fitted.encode(roll.dataset.features[rows], context)
        expected = {
            "metric": fitted.geodesic(a[None], b[None], context).lengths.item(),
            "straight": np.linalg.norm(a - b),
            "map": np.linalg.norm(np.diff(roll.embedding[rows], axis=0)),
        }
        for kind, length in expected.items():
            assert float(page.inner_text(f"#length-{kind}")) == pytest.approx(length, rel=0.02)
        # On the screen, a higher energy has a smaller y.
        way, straight = (line(page, f"#profile .{kind}")[:, 1] for kind in ("way", "straight"))
        truth = energies(fitted.energy, np.linspace(a, b, len(straight)), context)
        assert np.corrcoef(truth, straight)[0, 1] < -0.999
        assert straight.min() < way.min() - 50
        assert page.locator("#scores tr").count() == len(roll.scores)


def test_zoom_holds_the_point_under_the_mouse_and_dragging_picks_nothing(roll, visit, tmp_path):
    with visit(write(roll, tmp_path)) as page:
        before, chosen = centres(page, "#map .anchor"), page.input_value("#to")
        page.mouse.move(*before[0])
        page.mouse.wheel(0, -400)
        page.wait_for_selector("#tip", state="hidden")
        after = centres(page, "#map .anchor")
        np.testing.assert_allclose(after - before[0], np.e * (before - before[0]), atol=3)
        page.mouse.down()
        page.mouse.move(*(before[0] + 30))
        page.mouse.up()
        np.testing.assert_allclose(centres(page, "#map .anchor"), after + 30, atol=1)
        assert page.input_value("#to") == chosen
        page.click("#fit")
        np.testing.assert_allclose(centres(page, "#map .anchor"), before, atol=0.1)


@pytest.mark.parametrize(("count", "components"), [(2, 1), (2, 2), (60, 1), (60, 3)])
def test_small_maps_of_any_width(count, components, visit, tmp_path):
    rows = np.random.default_rng(0).normal(size=(count, 4))
    outcome = fit(Dataset(rows), metric=Constant(), embed=ClassicalMds(components))
    with visit(write(outcome, tmp_path)) as page:
        tour(page)
        assert page.is_visible("#up") == (components > 2)
        if components > 2:
            before = line(page, "#map .way")
            page.select_option("#up", label="z3")
            assert not np.allclose(line(page, "#map .way"), before)


def test_the_strip_follows_the_images_and_an_unrefined_path_is_called_a_route(visit, tmp_path):
    shades = np.random.default_rng(0).permutation(np.linspace(0, 1, 80))
    images = Dataset(np.repeat(shades[:, None], 3 * 6 * 4, axis=1), shape=(3, 6, 4))
    outcome = fit(images, refine=Unrefined())
    script = "(all) => all.map((tile) => tile.getContext('2d').getImageData(2, 3, 1, 1).data[0])"
    with visit(write(outcome, tmp_path)) as page:
        tour(page)
        rows = [int(page.inner_text(f"#{end} :checked").split()[1]) for end in ("from", "to")]
        for strip in ("#frames", "#fades"):
            seen = page.eval_on_selector_all(f"{strip} canvas", script)
            np.testing.assert_allclose(seen, 255 * np.linspace(*shades[rows], 9), atol=12)
        assert "Row 7" in hover_over(page, 7)
        seen = page.eval_on_selector_all("#tip canvas", script)
        assert seen == pytest.approx([255 * shades[7]], abs=12)
        assert "graph route" in page.inner_text("#strip")


def test_users_text_stays_text_and_gaps_are_named(visit, tmp_path):
    columns = {
        MARKUP: np.array([MARKUP, "b", None] * 10, object),
        "file": np.array([f"<b>{i}</b>.png" for i in range(30)], object),
        "size": np.r_[0.5, 0.25, np.nan, np.inf, np.linspace(0, 1, 26)],
        "empty": np.full(30, np.nan),
        "serial": 2**60 + np.arange(30),
    }
    points = np.random.default_rng(0).normal(size=(30, 2))
    outcome = replace(plain(points, points, columns=columns, label=MARKUP), notes=[MARKUP])
    with visit(write(outcome, tmp_path)) as page:
        tip = hover_over(page, "<b>2</b>")
        for fact in ("<b>2</b>.png", "size missing", f"{MARKUP} missing", f"serial {2**60 + 2}"):
            assert fact in tip
        assert page.locator("#legend button").all_inner_texts() == [MARKUP, "b", "missing"]
        assert page.inner_text(".notes") == MARKUP
        page.click("#legend button")
        tour(page)
        assert page.locator("img, aside").count() == 0


def test_a_dot_has_its_class_colour_until_another_class_is_singled_out(visit, tmp_path):
    points = np.array([[0.0, 0], [1, 1]])
    columns = {"outlier_score": np.array([0.5, 4.5]), "kind": np.array([7, 3])}
    outcome = plain(points, points, columns=columns, label="kind")
    script = """(canvas) => {
        const { cx, cy } = document.querySelector("#map .found");
        const pen = new OffscreenCanvas(1, 1).getContext("2d");
        pen.drawImage(canvas, -Math.round(cx.baseVal.value), -Math.round(cy.baseVal.value));
        return [...pen.getImageData(0, 0, 1, 1).data.slice(0, 3)];
    }"""
    with visit(write(outcome, tmp_path)) as page:
        assert "kind 7" in hover_over(page, 0)
        key = page.get_attribute("#legend button:has-text('7') i", "style")
        wanted = np.array(re.findall(r"\d+", key), float)
        seen = page.eval_on_selector("#map canvas", script)
        np.testing.assert_allclose(seen, 0.86 * wanted + 0.14 * 255, atol=3)  # over white
        page.click("#legend button:has-text('3')")
        settle(page)
        assert min(page.eval_on_selector("#map canvas", script)) > 220
        page.select_option("#colour", label="outlier_score")
        assert page.inner_text("#about").startswith("The row's energy")


def test_samples_are_stated_and_latents_need_no_decoder(visit, tmp_path, monkeypatch):
    monkeypatch.setattr(exploring, "MOST_ROWS", 100)
    monkeypatch.setattr(exploring, "MOST_THUMBNAILS", 20)
    latents = np.random.default_rng(0).normal(size=(300, 64))
    with visit(write(plain(latents, latents[:, :20], shape=(4, 4, 4)), tmp_path)) as page:
        tour(page)
        limits = page.inner_text("#limits")
        for fact in ("sample of 100 rows", "20 rows has thumbnails", "not decoded"):
            assert fact in limits
        assert "principal axis 1" in page.text_content("#map")


def test_a_sample_keeps_the_anchors(roll, visit, tmp_path, monkeypatch):
    monkeypatch.setattr(exploring, "MOST_ROWS", 50)
    with visit(write(roll, tmp_path)) as page:
        tour(page)
        assert len(np.unique(centres(page, "#map .anchor"), axis=0)) == 6


def test_70000_rows_with_images_and_many_columns_stay_under_25_mb(visit, tmp_path):
    rng, count = np.random.default_rng(0), 70_000
    columns = {"file": np.array([f"photos/{i:012}.png" for i in range(count)], object)}
    columns |= {f"c{i}": rng.normal(size=count) for i in range(60)}
    images, embedding = rng.random((count, 48), np.float32), rng.normal(size=(count, 2))
    file = write(plain(images, embedding, columns=columns, shape=(3, 4, 4)), tmp_path)
    assert file.stat().st_size < 25e6
    with visit(file) as page:
        assert "more columns" in page.inner_text("#limits")
        assert "random sample" not in page.inner_text("#limits")
        for _ in range(8):
            page.click("#zoom-in")
        assert "photos/" in hover_over(page, count - 1)


def test_traced_paths_lie_where_the_map_places_them(roll):
    fitted, context = roll.fitted, Context()
    waypoints = anchor_paths(fitted, roll.refined, context).points.reshape(-1, 3)
    traced, _ = trace(waypoints, fitted.graph.points, fitted.embedded.coordinates, context)
    error = np.linalg.norm(traced - fitted.place(waypoints, context), axis=1)
    assert error.max() < 0.03 * np.ptp(roll.embedding)


def test_a_transformer_is_asked_about_few_points():
    asked = []

    def energy(points):
        asked.append(len(points))
        return points.square().sum(1)

    energy.architecture = Transformer((1, 2, 2), 4, 1, 1, 1)
    rows = Dataset(np.random.default_rng(0).normal(size=(300, 4)))
    plan = Plan(metric=Constant(), refine=Unrefined(), route=Landmarks(anchors=40))
    fitted = run_experiment(Given(rows), plan, Runner()).fitted
    fitted = replace(fitted, metric=replace(fitted.metric, energy=energy))
    view = exploring.explore(Context(), rows, fitted.embedding, fitted, None)
    assert sum(asked) <= 2500
    assert len(view["paths"]["ends"]) == comb(len(view["paths"]["anchors"]), 2)


def test_the_faults_single_out_a_misplaced_row(roll):
    points, moved = roll.fitted.graph.points, roll.fitted.embedded.coordinates.copy()
    stray = moved[:, 0].argmin()
    moved[stray] = moved[moved[:, 0].argmax()]
    assert distance_error(roll.fitted, moved, np.arange(len(moved))).argmax() == stray
    assert false_neighbours(points, moved).argmax() == stray
    assert false_neighbours(points, points).max() < 0.02


def test_every_score_has_plain_words(roll):
    others = ["midpoint_auc", "probe_auc", "finetuned_auc", "finetuned_code_rank"]
    assert [name for name in [*roll.scores, *others] if not meaning(name)] == []
