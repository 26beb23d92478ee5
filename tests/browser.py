"""A real Chromium for tests: `from tests.browser import browser, page  # noqa: F401`."""

import shutil
from urllib.parse import urlsplit

import pytest

CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
LAPTOP = {"width": 1366, "height": 768}
PHONE = {"width": 390, "height": 844}


def find_chromium():
    return shutil.which("chromium") or shutil.which("chromium-browser")


def _is_local(url):
    parts = urlsplit(url)
    return parts.scheme in ("file", "data", "blob") or parts.hostname in ("127.0.0.1", "localhost")


# Playwright keeps an event loop running in this thread, so it must not outlive one test module.
@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := find_chromium()):
        pytest.skip("chromium is not on PATH")
    with playwright.sync_playwright() as driver:
        launched = driver.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS)
        yield launched
        launched.close()


@pytest.fixture
def page(browser):
    """A laptop-sized page. A console error or a request that leaves loopback fails the test.

    That holds for further tabs from `page.context.new_page()` too.
    """
    faults = []

    def check_address(request):
        if not _is_local(request.url):
            faults.append(f"request to {request.url}")

    def block(route):
        check_address(route.request)
        route.abort()

    context = browser.new_context(viewport=LAPTOP)
    context.route(lambda url: not _is_local(url), block)
    context.on("page", lambda tab: tab.on("websocket", check_address))
    context.on("console", lambda line: line.type == "error" and faults.append(line.text))
    context.on("weberror", lambda event: faults.append(str(event.error)))
    yield context.new_page()
    context.close()
    assert not faults
