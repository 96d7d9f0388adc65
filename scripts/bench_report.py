"""The report's size, and how long it takes to answer a click, at 70,000 rows.

    python scripts/bench_report.py [report.html]

Without a file it first maps MNIST, into outputs/bench/report. A time runs from the release of the
mouse button until the next frame is painted, in headless Chromium without a GPU.
"""

import argparse
import shutil
import time
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

from energymap.pipeline.cli.command import main

TRIALS = 20
FLAGS = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
STOPWATCH = """() => addEventListener("pointerup", ({ timeStamp }) => {
    window.answered = new Promise((done) =>
        requestAnimationFrame(() => setTimeout(() => done(performance.now() - timeStamp))));
}, true)"""
PLACES = """async (count) => {
    const [{ map }, { left, top }] = [await import("map"), document.querySelector("#map").getBoundingClientRect()];
    return Array.from({ length: count }, (_, i) => Math.floor((i * map.x.length) / count))
        .map((dot) => map.toScreen(map.x[dot], map.y[dot])).map(([x, y]) => [left + x, top + y]);
}"""  # noqa: E501


def measure(page):
    """Milliseconds for each kind of click."""
    page.evaluate(STOPWATCH)
    places = np.random.default_rng(0).permutation(page.evaluate(PLACES, 2 * TRIALS))

    def click(place):
        page.mouse.click(*place)
        return page.evaluate("answered")

    def lasso(centre):
        turn = np.linspace(0, 2 * np.pi, 60)
        corners = centre + 150 * np.stack([np.cos(turn), np.sin(turn)], axis=1)
        page.mouse.move(*centre)
        page.mouse.down()
        for corner in corners:
            page.mouse.move(*corner)
        page.mouse.up()
        return page.evaluate("answered")

    times = {"select a row": [click(place) for place in places[:TRIALS]]}
    if page.is_visible("[value=route]"):
        page.click("[value=route]")
        times["route between two rows"] = [click(place) for place in places][1::2]
    page.click("[value=lasso]")
    times["close a lasso"] = [lasso(place) for place in places[:5]]
    return times


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("page", nargs="?", type=Path)
    if (file := parser.parse_args().page) is None:
        file = Path("outputs/bench/report/report.html")
        if code := main(["dataset=mnist", "logger=none", f"hydra.run.dir={file.parent}"]):
            raise SystemExit(code)
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        page = browser.new_page(viewport={"width": 1300, "height": 900})
        started = time.perf_counter()
        page.goto(file.resolve().as_uri())
        page.wait_for_selector("#map text")
        seconds = time.perf_counter() - started
        print(page.inner_text("header p"))
        print(" ".join(page.inner_text("#limits").split()))
        print(f"{file.stat().st_size / 1e6:.1f} MB, open in {seconds:.1f} s")
        for kind, times in measure(page).items():
            print(f"{kind}: median {np.median(times):.0f} ms, worst {max(times):.0f} ms")
