"""Remake the manual's images: python docs/images/make.py. Needs Chromium, Playwright and Pillow."""

import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import chdir
from io import BytesIO
from pathlib import Path
from threading import Thread

import numpy as np
import polars as pl
from matplotlib.figure import Figure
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


def png_of(figure: Figure) -> bytes:
    file = BytesIO()
    figure.savefig(file, format="png", dpi=100, bbox_inches="tight")
    return file.getvalue()


def trees() -> dict[str, gt.Model]:
    """The trees that the README, the tutorial and the guide print."""
    bank = pl.read_csv(gt.example("bank"))
    return {
        "penguins-tree": gt.fit(PENGUINS, max_leaves=4),
        "penguins-mass": gt.fit(PENGUINS, "body_mass_g", max_leaves=5),
        "bank-tree": gt.fit(pl.concat([bank[::3], bank[1::3]]), max_leaves=6),
        "insurance-tree": gt.fit("example:insurance", "claims", exposure="holders", max_leaves=4),
        "relapse-tree": gt.fit("example:relapse", "days", event="relapsed", max_leaves=4),
        "solder-tree": gt.fit("example:solder", "skips", treatment="thick_solder"),
        "weather-tree": gt.fit("example:weather", algorithm="id3"),
    }


def gains_chart() -> bytes:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        gt.fit("example:bank", max_leaves=6).save("bank.json")
        words = ["-m", "gaintree", "segments", "bank.json", "--chart", "gains.svg"]
        subprocess.run([sys.executable, *words], check=True, capture_output=True)
        return Path("gains.svg").read_bytes()


def folds_diagram() -> Figure:
    """One fold of each kind, for six patients with four visits each."""
    patient, visit = np.mgrid[:6, :4]
    held_out = {
        "Random rows": np.random.default_rng(3).permutation(24).reshape(6, 4) < 8,
        'groups="patient"': patient % 3 == 1,
        'time="date"': visit == 3,
    }
    figure = Figure((7.5, 2.7), layout="constrained")
    for axes, (title, is_test) in zip(figure.subplots(1, 3), held_out.items(), strict=True):
        for label, which, marker in (("Trained on", ~is_test, "o"), ("Tested on", is_test, "s")):
            axes.scatter(visit[which], patient[which], 110, marker=marker, label=label)
        axes.set(title=title, xlabel="Visits, in time order", xticks=[])
        axes.set_yticks(range(6), [f"Patient {letter}" for letter in "FEDCBA"])
        axes.margins(0.15)
        axes.label_outer()
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure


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
    for name, model in trees().items():
        save_small(gt.export(model, "png", dpi=110), f"{name}.png")
    melons = gt.fit("example:watermelon2", algorithm="id3")
    save_small(gt.export(melons, "png", dpi=100, empty_branches=True), "watermelon-tree.png")
    sizes = gt.cross_validate("example:bank", algorithm="cart")
    save_small(png_of(gt.plot_sizes(sizes).figure), "bank-sizes.png")
    (HERE / "bank-gains.svg").write_bytes(gains_chart())
    save_small(png_of(folds_diagram()), "folds.png")
    save_small(report_screenshot(), "penguins-report.png")
    save_small(editor_screenshot(), "editor.png")
