"""Finding, hovering, selecting and colouring rows."""

import re

import numpy as np
import pytest
from matplotlib.colors import to_rgb
from scipy.spatial.distance import cdist

from energymap.data.dataset import Dataset
from energymap.report import figures
from energymap.report.axes import drawn_axes
from energymap.stages.outcome import Outcome

MARKUP = '</script><img src="x" onerror="console.error(1)">{{ 7 * 7 }}'
PIXEL = """([x, y]) => {
    const pen = new OffscreenCanvas(1, 1).getContext("2d");
    pen.drawImage(document.querySelector("#map canvas"), -Math.round(x), -Math.round(y));
    return [...pen.getImageData(0, 0, 1, 1).data.slice(0, 3)];
}"""


def cloud(count, width=2):
    return np.random.default_rng(0).normal(size=(count, width))


def text(cells):
    return np.array(list(cells), object)


def colour_of(page, row):
    """Dots are blended over white."""
    seen = np.array(page.evaluate(PIXEL, (page.places()[row] - page.corner()).tolist()))
    return (seen - 0.14 * 255) / 0.86


def test_find_goes_by_identifiers_and_says_when_nothing_matches(visit, page_of):
    order = np.arange(600)
    columns = {
        "id": order + 1,
        "patient_id": 731_000 + order // 2,
        "sample": text(f"S-{i + 1:04}" for i in order),
    }
    with visit(page_of(Dataset(cloud(600), columns))) as page:
        for typed, row in {
            "17": 16,
            "id 18": 17,
            "0123": 122,
            "s-0124": 123,
            "row 17": 17,
            "731050": 100,
        }.items():
            assert page.find(typed) == row
        assert "patient_id is 731050: 1 of 2 rows" in page.inner_text("#found")
        page.press("#find", "Enter")
        assert page.selected() == 101
        for typed in ("601", "row 600", "nobody"):
            assert page.find(typed) is None
            assert page.inner_text("#found") == "No row matches."


def test_a_rows_columns_are_all_there_exactly_as_given(visit, page_of):
    given = {
        "price": np.array([1525.52, 3.1]),
        "latitude": np.array([51.5038, 0.1 + 0.2]),
        "single": np.array([0.1234567, 1e-12], np.float32),
        "count": np.array([16_777_217, 123_456_789_012]),
        "serial": 2**60 + np.array([1, 2]),
        "note": text(["a long text, " * 20, "b"]),
        **{f"side {i}": np.array([i + 0.5, 0.25]) for i in range(12)},
    }
    inputs = {"mass": np.array([3750.5, np.nan]), "island": text(["Dream", "Biscoe"])}
    with visit(page_of(Dataset(cloud(2), given, inputs=inputs))) as page:
        for row, mass in enumerate(("3750.5", "(empty)")):
            page.mouse.click(*page.places()[row])
            assert page.table("#row-sides") == [[name, str(x[row])] for name, x in given.items()]
            assert page.table("#row-features") == [
                ["mass", mass],
                ["island", inputs["island"][row]],
            ]
        page.mouse.move(*page.places()[0])
        tip = page.inner_text("#tip")
        assert "price 1525.52\nlatitude 51.5038" in tip
        assert "Click for 4 more columns" in tip


def test_a_found_or_worst_row_stays_selected_in_view_and_under_its_ring(visit, page_of):
    points = cloud(4_000, 3)
    kinds = np.arange(4_000) % 4
    with visit(page_of(Dataset(points, {"kind": kinds}, "kind"), points[:, :2])) as page:
        page.click("#legend button:has-text('1')")
        page.mouse.move(*page.places()[np.abs(points[::4, :2]).sum(axis=1).argmin() * 4])
        assert "kind 1" in page.inner_text("#tip")  # not the faded row under the mouse

        def assert_in_view(row):
            (ring,), box = page.centres("#map .selected"), page.locator("#map").bounding_box()
            assert (ring - page.corner() > 0).all()
            assert (ring - page.corner() < [box["width"], box["height"]]).all()
            page.mouse.move(*(ring + 5))
            assert page.inner_text("#tip b") == f"Row {row}"
            page.mouse.move(1, 1)
            assert page.selected() == row

        central = int(np.abs(points[::4, :2]).sum(axis=1).argmin() * 4)
        page.find(central)
        assert_in_view(central)
        assert page.locator("#legend [aria-pressed=true]").count() == 0
        assert page.chips("#nearest") == list(cdist(points[[central]], points)[0].argsort()[1:6])
        for _ in range(6):
            page.click("#zoom-in")
        page.click(".worst .chip")
        assert_in_view(page.chips(".worst")[0])


def test_zoom_holds_the_point_under_the_mouse_and_dragging_selects_nothing(visit, page_of):
    with visit(page_of(Dataset(cloud(20)))) as page:
        before = page.places()
        page.mouse.move(*before[0])
        page.mouse.wheel(0, -200)
        page.wait_for_selector("#tip", state="hidden")
        after = page.places()
        factor = np.ptp(after[:, 0]) / np.ptp(before[:, 0])
        assert factor > 1.2
        np.testing.assert_allclose(after - before[0], factor * (before - before[0]), atol=2)
        page.drag([before[0], before[0] + 30])
        np.testing.assert_allclose(page.places(), after + 30, atol=1)
        assert page.selected() is None
        page.click("#fit")
        np.testing.assert_allclose(page.places(), before, atol=0.1)


def test_on_a_phone_a_tap_selects_a_pinch_zooms_and_the_scores_are_readable(
    roll, chromium, page_of
):
    with chromium(page_of(roll), phone=True) as page:
        before = page.places()
        page.touch([before[7]])
        assert page.selected() == 7
        assert page.locator("#row-name").bounding_box()["y"] < 700 - 40
        middle = before.mean(axis=0)
        page.touch(*(np.add(middle, [(-gap, 0), (gap, 0)]) for gap in (30, 45, 60)))
        np.testing.assert_allclose(page.places() - middle, 2 * (before - middle), atol=2)
        assert page.selected() == 7
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
        script = "(all) => all.map((words) => words.clientWidth)"
        assert min(page.eval_on_selector_all("#scores dd", script)) > 300


@pytest.mark.parametrize("width", [2, 32])
def test_the_page_and_the_figure_share_colours_and_orientation(width, chromium, page_of):
    code, digits = cloud(36, width), text(map(str, np.arange(36) % 12))
    dataset = Dataset(code, {"digit": digits}, "digit")
    dots = figures.the_map(drawn_axes(code), dataset).axes[0].collections[0]
    with chromium(page_of(dataset)) as page:
        assert page.texts("#legend button") == list(map(str, range(12)))
        on_page, in_figure = (
            (xy - xy.mean(axis=0)) / xy.std(axis=0)
            for xy in (page.places() * [1, -1], np.asarray(dots.get_offsets()))
        )
        apart = cdist(on_page, in_figure)
        assert apart.min(axis=1).max() < 1e-3
        for row in range(12):
            wanted = 255 * dots.get_facecolor()[apart[row].argmin(), :3]
            np.testing.assert_allclose(colour_of(page, row), wanted, atol=4)


def test_empty_labels_are_grey_and_all_classes_and_long_names_can_be_told(visit, page_of):
    folder = "a/long/folder/" * 8
    names = text(["", *(f"{folder}obj2__{i}/{folder}.png" for i in range(60))] * 2)
    grid = np.stack(np.divmod(np.arange(122.0), 11), axis=1)
    dataset = Dataset(grid, {"name": names}, "name")
    with visit(page_of(dataset)) as page:
        assert page.texts("#legend button") == [*names[1:61], "(empty)"]
        np.testing.assert_allclose(colour_of(page, 0), 255 * np.array(to_rgb("#aaa")), atol=4)
        key = page.locator("#legend button").nth(59)
        key.click()
        assert key.evaluate("(key) => key.scrollWidth <= key.clientWidth")
        wanted = re.findall(r"\d+", key.locator("i").evaluate("(i) => i.style.backgroundColor"))
        np.testing.assert_allclose(colour_of(page, 60), np.array(wanted, float), atol=4)
        assert colour_of(page, 59).min() > 220
    legend = figures.the_map(
        drawn_axes(grid), Dataset(grid, {"n": text(n[-130:] for n in names)}, "n")
    )
    assert len({key.get_text() for key in legend.axes[0].get_legend().get_texts()}) == 60


def test_back_in_the_browser_leaves_the_controls_and_the_map_in_step(visit, page_of, tmp_path):
    points = cloud(30, 3)
    dataset = Dataset(points, {"kind": np.arange(30) % 2, "size": points[:, 0]}, "kind")
    (tmp_path / "other.html").write_text("<!doctype html><link rel=icon href=data:,><p>Elsewhere")
    with visit(page_of(dataset)) as page:
        page.select_option("#colour", label="size")
        page.select_option("#up", label="z3")
        page.find(3)
        page.goto((tmp_path / "other.html").as_uri())
        page.evaluate("history.back()")
        page.wait_for_selector("#map text")
        page.settle()
        assert f"↑ {page.texts('#up :checked')[0]}" in page.text_content("#map")
        assert (page.texts("#colour :checked") == ["kind"]) == page.is_visible("#legend button")
        assert page.input_value("#find") == ("" if page.selected() is None else "3")


def test_users_text_stays_text_and_gaps_are_named(visit, page_of):
    columns = {
        MARKUP: text([MARKUP, "b", None] * 10),
        "file": text(f"<b>{i}</b>.png" for i in range(30)),
        "size": np.r_[0.5, 0.25, np.nan, np.inf, np.linspace(0, 1, 26)],
        "empty": np.full(30, np.nan),
    }
    outcome = Outcome(Dataset(cloud(30), columns, MARKUP), cloud(30), {}, [MARKUP])
    with visit(page_of(outcome)) as page:
        assert page.find("<b>2</b>") == 2
        facts = dict(page.table("#row-sides"))
        assert facts == dict.fromkeys(columns, "(empty)") | {"file": "<b>2</b>.png"}
        assert page.texts("#legend button") == [MARKUP, "b", "(empty)"]
        assert page.inner_text(".notes") == MARKUP
        for index in range(page.locator("#colour option").count()):
            page.select_option("#colour", index=index)
            page.settle()
        assert page.locator("img, [value=route]").count() == 0
