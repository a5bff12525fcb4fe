"""The pictures and the report of rates, survival and uplift, against the rows."""

import re
from xml.etree import ElementTree

import numpy as np
import pytest

import gaintree as gt
from gaintree.evaluation.size_chart import size_curve
from gaintree.model.formatting import show_share
from tests.reporting.driving import column_of, cut_off_texts, only_in_chromium
from tests.reporting.kinds import KINDS, assert_draws_curve

RELAPSE, SVG = KINDS["survival"][0], "{http://www.w3.org/2000/svg}"
SMALL = {"event": "relapsed", "max_leaves": 3}


def points_of(text):
    return np.array(re.findall(r"-?[\d.]+", text), float).reshape(-1, 2)


def leaves_of(model):
    nodes = model.apply(RELAPSE)
    return [(node, RELAPSE.filter(nodes == node)) for node in np.unique(nodes).tolist()]


@pytest.mark.parametrize("direction", ["down", "right"])
def test_a_picture_has_each_leafs_curve_in_its_box_and_on_its_axes(direction):
    model = gt.fit(RELAPSE, **SMALL)
    svg = ElementTree.fromstring(model.export("svg", direction=direction))
    lines, bands = (
        [points_of(each.get("points")) for each in svg.iter(SVG + tag) if each.get(key) == colour]
        for tag, key, colour in (("polyline", "stroke", "#0072b2"), ("polygon", "fill", "#bfdcec"))
    )
    boxes = {"|".join(box.itertext()): box for box in svg.iterfind(".//*[@class='node']")}
    times = model.fitted.curves.times
    assert len(lines) == len(bands) == 3
    for _node, rows in leaves_of(model):
        counts = f"{len(rows)} rows, {rows['relapsed'].sum()} events"
        (box,) = (box for text, box in boxes.items() if counts in text)
        labels = {
            t.text.strip(): (float(t.get("x")), float(t.get("y"))) for t in box.iter(SVG + "text")
        }
        start = labels["0"][0], labels["100%"][1] - 8
        (at,) = (at for at, line in enumerate(lines) if np.allclose(line[0], start, atol=3))
        band = bands[at][:-1]  # a polygon's last point repeats its first
        height = assert_draws_curve(lines[at], band, rows, times)
        assert lines[at][0, 1] + height == pytest.approx(labels["0%"][1], abs=5)
        assert labels["2,700"][0] < lines[at][-1, 0] and times[-1] == 2700


def test_plot_tree_has_the_same_curves():
    pytest.importorskip("matplotlib").use("agg")
    model = gt.fit(RELAPSE, **SMALL)
    times, axes = model.fitted.curves.times, gt.plot_tree(model)
    shapes = [patch.get_path().vertices for patch in axes.patches]
    lines, bands = ([each for each in shapes if len(each) == n * len(times)] for n in (1, 2))
    for (_node, rows), line, band in zip(leaves_of(model), lines, bands, strict=True):
        assert_draws_curve(line, band, rows, times)
    assert len(axes.patches[0].get_path().vertices) == 2  # a line of the grid, and no white ground


def test_a_format_without_curves_does_not_speak_of_them():
    model = gt.fit(RELAPSE, **SMALL)
    assert "Kaplan" in model.export("svg") and "relative hazard 2.14" in model.export("dot")
    assert "Kaplan" not in model.export("dot") + model.export("mermaid")
    assert "then relative hazard = 2.14  [support 144;" in str(model.rules())
    assert str(model.explain({"nodes": 9, "progesterone": 1})).startswith("relative hazard = 2.14,")


def test_the_report_draws_each_leafs_curve(open_report):
    page, model = open_report(RELAPSE, **SMALL), gt.fit(RELAPSE, **SMALL)
    assert page.locator("#survival figure").count() == 3
    for node, rows in leaves_of(model):
        page.click(f"#survival [data-node='{node}']")
        for place in (f"[data-survival='{node}']", "#details"):
            line, band = (
                points_of(page.get_attribute(f"{place} .{name}", "points"))
                for name in ("line", "band")
            )
            height = assert_draws_curve(line, band, rows, model.fitted.curves.times)
            grid = points_of(page.get_attribute(f"{place} .grid", "points"))
            assert line[0, 1] + height == pytest.approx(grid[0, 1], abs=0.5)


def assert_draws_qini(html, curve):
    svg = ElementTree.fromstring(re.search('<svg[^>]*"Qini curve.*?</svg>', html, re.DOTALL)[0])
    ticks = [each for each in svg.iter(SVG + "text") if re.fullmatch(r"-?[\d,.]+", each.text)]
    levels = [float(tick.text.replace(",", "")) for tick in ticks]
    scale = np.polyfit(levels, [float(tick.get("y")) - 4 for tick in ticks], 1)
    drawn, chance = (points_of(each.get("points")) for each in svg.iter(SVG + "polyline"))
    gains = [point["gain"] for point in curve]
    assert min(levels) <= min(gains) and max(gains) <= max(levels)
    assert drawn[:, 1] == pytest.approx(np.polyval(scale, gains), abs=1.2)
    assert drawn[:, 0] == pytest.approx(np.linspace(drawn[0, 0], drawn[-1, 0], 101), abs=0.6)
    assert chance.tolist() == drawn[[0, -1]].tolist()


@pytest.mark.parametrize("control", [0, 1], ids=["helps", "harms"])
def test_the_report_and_a_notebook_draw_the_qini_curve(tmp_path, control):
    data, options = KINDS["uplift"][0], {"treatment": "mailed", "control": control, "folds": 2}
    scores = gt.cross_validate(data, **options)
    page = gt.report(data, path=tmp_path / "report.html", **options).read_text(encoding="utf-8")
    for html in (page, scores._repr_html_(), scores.to_html()):
        assert_draws_qini(html, scores.qini_curve)
        assert "Cumulative gain for" not in html
    arms = [(data.filter(mailed=arm)["bought"] == "yes").mean() for arm in (1 - control, control)]
    assert page.count(f"{arms[0] - arms[1]:+.3g}") >= 3  # the lead, the segments and the scores
    assert (
        f"(bought = yes) where mailed = {1 - control}, minus its mean where mailed = {control}"
        in page
    )


@pytest.mark.parametrize("kind", ["survival", "uplift"])
def test_the_learners_own_point_is_on_the_scale_of_the_size_curve(kind):
    data, options = KINDS[kind]
    curve = size_curve(gt.cross_validate(data, folds=2, **options).to_dict())
    across, up = ([point[axis] for point in curve["points"]] for axis in "xy")
    assert curve["own"][1] == pytest.approx(np.interp(curve["own"][0], across, up), abs=0.3)


@only_in_chromium
@pytest.mark.parametrize(("lang", "width"), [("en", 1280), ("zh", 360)])
@pytest.mark.parametrize(
    ("kind", "subject"),
    [
        ("rate", "the rate of claims"),
        ("survival", "the hazard"),
        ("uplift", "the effect on bought"),
    ],
)
def test_shares_are_of_rows_and_cards_hold_their_counts(open_report, kind, subject, lang, width):
    data, options = KINDS[kind]
    page = open_report(data, lang=lang, width=width, **options)
    nodes = gt.fit(data, **options).apply(data)
    page.click("#unfold")
    assert cut_off_texts(page) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    for group in page.locator(".groups li").all():
        node = int(group.locator("a").get_attribute("data-node"))
        rows, card = data.filter(nodes == node), page.inner_text(f"[data-card='{node}']")
        assert show_share(len(rows) / len(data)) in group.inner_text()
        counts = [
            rows[name].sum() for name in ("claims", "holders", "relapsed", "mailed") if name in rows
        ]
        assert all(f"{count:,}" in card for count in counts) and "95%" in card
    if lang == "en":
        assert page.inner_text("h1") == f"Predicting {subject}"
        assert not re.search(r"\bweight|mean in training", page.inner_text("body"))


@only_in_chromium
@pytest.mark.parametrize("options", [{"max_depth": 0}, {"algorithm": "cart", "max_leaves": 3}])
@pytest.mark.parametrize("kind", KINDS)
def test_a_tree_that_predicts_just_what_it_saw_has_its_rules(open_report, kind, options):
    data, options = KINDS[kind][0], KINDS[kind][1] | options
    page, rules = open_report(data, **options), gt.fit(data, **options).rules()
    shown = zip(column_of(page, 3), column_of(page, 4), strict=True)
    assert sorted(shown) == sorted((rule.answer, f"{rule.support:,.0f}") for rule in rules)
