"""Remake the tutorial's pictures and the report's screenshot: python -m docs.make_images"""

import contextlib
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

import separatrix as sx
from separatrix.views.report import report_html
from tests.browser import CHROMIUM_FLAGS, find_chromium
from tests.doc_pages import ROOT, run_page

_SHRINK = 0.75


def photograph_report(path):
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=find_chromium(), args=CHROMIUM_FLAGS)
        page = browser.new_page(viewport={"width": 1088, "height": 1090})
        page.set_content(report_html(sx.diagnose("circles", hidden=0)))
        page.screenshot(path=path)


def main():
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        run_page(ROOT / "docs" / "tutorial.md")
        photograph_report("report.png")
        for path in Path().glob("*.png"):
            image = Image.open(path).convert("RGB")
            image = image.resize([round(_SHRINK * side) for side in image.size], Image.LANCZOS)
            small = image.quantize(
                96, Image.Quantize.MAXCOVERAGE, kmeans=1, dither=Image.Dither.NONE
            )
            small.save(ROOT / "docs" / "images" / path.name, optimize=True)


if __name__ == "__main__":
    main()
