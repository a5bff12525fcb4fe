"""Remake the manual's images: python docs/images/make.py. Needs Chromium, Playwright and Pillow."""

import re
import shutil
import tempfile
from contextlib import chdir
from io import BytesIO
from pathlib import Path
from threading import Thread

from PIL import Image
from playwright.sync_api import sync_playwright

import gaintree as gt
from gaintree.serving.output import OutputFile
from gaintree.serving.server import Server
from gaintree.serving.session import Session

HERE = Path(__file__).parent
PENGUINS = gt.example("penguins")


def save_small(png: bytes, name: str) -> None:
    image = Image.open(BytesIO(png)).convert("RGB")
    few_colours = image.quantize(256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
    few_colours.save(HERE / name, optimize=True)


def report_screenshot() -> bytes:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        path = gt.report(PENGUINS, "species", Path(folder) / "penguins.html")
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 800}, device_scale_factor=1.5)
        page.goto(path.as_uri())
        page.locator('[data-card="1"] b').click()
        page.mouse.move(0, 0)
        bench = page.locator(".workbench").bounding_box()
        assert bench
        height = bench["y"] + bench["height"] + 6
        return page.screenshot(
            full_page=True, clip={"x": 0, "y": 0, "width": 1280, "height": height}
        )


def chinese_tree() -> bytes:
    """Of the table that the Chinese tutorial's first Python block writes."""
    tutorial = (HERE.parents[1] / "README.zh.md").read_text(encoding="utf-8")
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        exec(re.findall(r"(?s)```python\n(.*?)```", tutorial)[0], {})
        return gt.export(gt.fit("一月.csv"), "png", dpi=110, lang="zh")


def editor_screenshot() -> bytes:
    editor = gt.edit(PENGUINS, "sex").split(0, "bill_depth_mm", 16.5).split(1, "body_mass_g", 5000)
    server = Server(Session(editor.split(2, "body_mass_g"), OutputFile(Path("policy.json"))))
    Thread(target=server.run, daemon=True).start()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1400, "height": 880})
        page.goto(server.address)
        page.locator('[data-card="2"] b').click()
        page.locator("#preview th", has_text="body_mass_g").wait_for()
        page.mouse.move(0, 0)
        return page.screenshot(clip={"x": 0, "y": 0, "width": 1400, "height": 840})


if __name__ == "__main__":
    save_small(chinese_tree(), "churn-tree.zh.png")
    save_small(gt.export(gt.fit(PENGUINS, max_leaves=4), "png", dpi=110), "penguins-tree.png")
    save_small(report_screenshot(), "penguins-report.png")
    save_small(editor_screenshot(), "editor.png")
