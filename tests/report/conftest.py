"""The browsers. A process can hold only one Playwright, so all pages' tests share these."""

import shutil
from functools import cache

import pytest

PROGRAMS = {
    "chromium": ("chromium", "chromium-browser", "google-chrome"),
    "firefox": ("firefox-esr", "firefox"),
}
CHROMIUM_FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]
FIREFOX_PREFERENCES = {
    "browser.sessionhistory.max_total_viewers": 0,  # Back loads the page again, as in Chromium
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
}


@pytest.fixture(scope="session")
def browsers():
    """Starts each browser once, when a test first needs it. Text says why there is none."""
    playwright = pytest.importorskip("playwright.sync_api")

    @cache
    def launch(name):
        if (program := next(filter(None, map(shutil.which, PROGRAMS[name])), None)) is None:
            return f"no {name} on the PATH"
        if name == "chromium":
            return driver.chromium.launch(executable_path=program, args=CHROMIUM_FLAGS)
        # This channel drives a stock Firefox, through WebDriver BiDi.
        firefox = driver.firefox.launch(
            channel="moz-firefox", executable_path=program, firefox_user_prefs=FIREFOX_PREFERENCES
        )
        try:
            firefox.new_page().close()
        except playwright.Error as error:  # as with Playwright 1.65 and Firefox 153
            return f"this Playwright cannot drive this Firefox: {error}"
        return firefox

    with playwright.sync_playwright() as driver:
        yield launch
