"""Frames a second in the playground: each is trained, computed, sent and painted in Chromium."""

import sys

from playwright.sync_api import sync_playwright

from benchmarks.timing import print_table
from separatrix.web.server import playground
from tests.browser import CHROMIUM_FLAGS, LAPTOP, find_chromium

CASES = {
    "2-8-8-1, tanh, spirals": "data=spirals&hidden=8,8",
    "2-8-8-1, ReLU, spirals": "data=spirals&hidden=8,8&activation=relu",
    "2-8-8-5, tanh, pinwheel": "data=pinwheel&hidden=8,8",
    "2-16-16-16-1, tanh, spirals": "data=spirals&hidden=16,16,16",
}
# The epoch counter changes once in each painted frame, and at no other time.
COUNT_FRAMES = """(counter, seconds) => new Promise((resolve) => {
    let frames = 0;
    new MutationObserver(() => frames++).observe(counter, { childList: true });
    const started = performance.now();
    setTimeout(() => resolve((1000 * frames) / (performance.now() - started)), 1000 * seconds);
})"""


def frames_a_second(browser, address, seconds):
    page = browser.new_page(viewport=LAPTOP)
    page.goto(address)
    page.click("#play")
    rate = page.locator("#steps").evaluate(COUNT_FRAMES, seconds)
    page.close()
    return rate


def main(seconds=5.0):
    with playground(port=0, browser=False) as server, sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=find_chromium(), args=CHROMIUM_FLAGS)
        rows = (
            (name, f"{frames_a_second(browser, f'{server.url}#{query}', seconds):.0f}")
            for name, query in CASES.items()
        )
        print_table(("Network", "Frames a second (the screen allows 60)"), rows)


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
