"""The report as its readers meet it: in a browser, with no network."""

import json
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import pytest

from energymap.context import Context
from energymap.data.dataset import Dataset
from energymap.data.datasets.swiss_roll import SwissRoll
from energymap.graph.landmarks import Landmarks
from energymap.report.page.write import write_page
from energymap.stages.energy_map import run_experiment
from energymap.stages.outcome import Outcome
from energymap.stages.plan import Plan
from energymap.stages.runner import Runner

DESKTOP = {"viewport": {"width": 1300, "height": 900}}
PHONE = {"viewport": {"width": 375, "height": 700}, "has_touch": True, "is_mobile": True}


class Reader:
    """A Playwright page, and the report's own steps on it. Places are in the window's pixels."""

    def __init__(self, page):
        self.page = page

    def __getattr__(self, name):
        return getattr(self.page, name)

    def settle(self):
        self.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")

    def corner(self):
        self.settle()
        return np.array(self.eval_on_selector("#map", _CORNER))

    def places(self):
        """Where each dot is drawn."""
        return self.corner() + json.loads(self.evaluate(_PLACES))

    def centres(self, selector):
        script = "(marks) => marks.map((mark) => [mark.cx.baseVal.value, mark.cy.baseVal.value])"
        return self.corner() + np.array(self.eval_on_selector_all(selector, script))

    def line(self, selector):
        self.settle()
        points = self.get_attribute(selector, "points").replace(",", " ").split()
        return np.array(points, float).reshape(-1, 2)

    def texts(self, selector):
        return self.eval_on_selector_all(selector, "(all) => all.map((one) => one.textContent)")

    def table(self, selector):
        script = "(all) => all.map((row) => [...row.cells].map((cell) => cell.textContent))"
        return self.eval_on_selector_all(f"{selector} tr", script)

    def chips(self, selector):
        """The numbers of the rows that are listed there."""
        return self.eval_on_selector_all(f"{selector} .chip", "(all) => all.map((c) => +c.value)")

    def selected(self):
        shown = self.is_visible("#row-name")
        return int(self.inner_text("#row-name").split()[1]) if shown else None

    def find(self, text):
        self.fill("#find", str(text))
        return self.selected()

    def join(self, a, b):
        self.click("#tools [value=route]")
        for field, row in (("#from", a), ("#to", b)):
            self.fill(field, "row ")
            self.press(field, "End")
            self.keyboard.type(f"{row}\n")

    def drag(self, places):
        self.mouse.move(*places[0])
        self.mouse.down()
        for place in places[1:]:
            self.mouse.move(*place)
        self.mouse.up()

    def touch(self, *steps):
        """Each step gives the places of all the fingers."""
        session = self.context.new_cdp_session(self.page)
        kinds = ["touchStart", *["touchMove"] * (len(steps) - 1), "touchEnd"]
        for kind, fingers in zip(kinds, [*steps, []], strict=True):
            if len(steps) > 1 and len(fingers) == 0:  # a flick would swallow the next tap
                self.wait_for_timeout(200)
            points = [{"x": float(x), "y": float(y), "id": i} for i, (x, y) in enumerate(fingers)]
            session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
            self.settle()

    def shades(self, selector):
        """The red of each picture's middle pixel."""
        self.wait_for_selector(f"{selector} canvas:not(.drawn)", state="detached")
        return np.array(self.eval_on_selector_all(f"{selector} canvas", _SHADES))


_CORNER = "(map) => [map.getBoundingClientRect().left, map.getBoundingClientRect().top]"
# As text, which Playwright hands over many times faster than arrays.
_PLACES = """import("map").then(({ map }) =>
    JSON.stringify(Array.from(map.x, (x, i) => map.toScreen(x, map.y[i]))))"""
_SHADES = """(all) => all.map((tile) =>
    tile.getContext("2d").getImageData(tile.width >> 1, tile.height >> 1, 1, 1).data[0])"""


@contextmanager
def _opened(browser, file, device):
    """Fails on any console message, and on a request for anything but the file."""
    if isinstance(browser, str):
        pytest.skip(browser)
    page, problems = browser.new_page(**device), []
    page.set_default_timeout(20_000)
    page.on("console", lambda message: problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("request", lambda request: problems.append(request.url))
    page.goto(file.as_uri())
    try:
        page.frames[-1].wait_for_selector("#map text")
        yield Reader(page)
    finally:
        page.close()
        local = ("data:", "blob:", file.parent.as_uri())
        assert [text for text in problems if not text.startswith(local)] == []


@pytest.fixture(params=["chromium", "firefox"])
def visit(request, browsers):
    return lambda file: _opened(browsers(request.param), file, DESKTOP)


@pytest.fixture
def chromium(browsers):
    """For what does not depend on the browser, and for touch, which only Chromium emulates."""
    return lambda file, phone=False: _opened(browsers("chromium"), file, [DESKTOP, PHONE][phone])


@pytest.fixture
def page_of(tmp_path):
    """Writes the page of an outcome, or of a baseline's data set and embedding, without figures."""

    def write(outcome, embedding=None):
        if isinstance(outcome, Dataset):
            outcome = Outcome(outcome, outcome.features if embedding is None else embedding, {}, [])
        write_page(tmp_path / "report.html", outcome.findings(Context(), "A title", {}), {})
        return tmp_path / "report.html"

    return write


@dataclass
class _Given:
    dataset: Dataset

    def load(self, seed):
        return self.dataset


@pytest.fixture(scope="package")
def fit():
    def run(dataset, **settings):
        plan = Plan(**{"route": Landmarks(anchors=5)} | settings)
        return run_experiment(_Given(dataset), plan, Runner())

    return run


@pytest.fixture(scope="package")
def roll(fit):
    return fit(SwissRoll(n=1200).load(0))
