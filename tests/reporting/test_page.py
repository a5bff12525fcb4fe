"""The report, driven in headless Chromium and Firefox."""

import re

import numpy as np
import pytest

import gaintree as gt
from gaintree.model.formatting import show
from tests.reporting.driving import (
    CHOSEN,
    PENGUINS,
    chosen,
    column_of,
    cut_off_texts,
    is_in_frame,
    try_row,
    wordy_table,
)
from tests.shared_data import table


def test_the_figures_are_those_of_the_library(open_report):
    page = open_report(PENGUINS, "species", algorithm="c45")
    scores = gt.cross_validate(PENGUINS, "species", 2, "c45")
    assert f"right {100 * scores.score:.3g}% of the time" in page.inner_text(".summary")
    cells = page.locator(".confusion td:not(.rate)").all_inner_texts()
    assert list(map(float, cells)) == np.ravel(scores.confusion).tolist()
    assert page.locator(".curve > circle").count() == len(scores.sizes) > 1
    ranked = [line["column"] for line in gt.rank(PENGUINS, "species").to_dicts()]
    assert page.locator(".ranking tbody th").all_inner_texts() == ranked


def test_choosing_a_node_shows_its_rule_and_candidates(open_report):
    page = open_report(gt.example("weather"), "play", algorithm="id3", ignore="temperature")
    assert page.inner_text(".candidates tr:nth-child(2)").split()[-1] == "0.247"
    page.click('.card:has-text("= sunny") b')
    assert page.locator(".rule dd").first.inner_text() == "outlook = sunny"
    best = page.inner_text(".candidates tr:nth-child(2)")
    assert "humidity <=" in best and "chosen" in best and "0.971" in best


def test_folding_panning_and_zooming(open_report):
    page = open_report(PENGUINS, "species", algorithm="cart", max_leaves=5)
    root = page.locator('[data-card="0"]')
    assert page.locator(".card").count() == 9
    root.locator(".toggle").click()
    assert (page.locator(".card").count(), root.locator(".toggle").inner_text()) == (1, "+5")
    page.click("#unfold")
    before, other = root.bounding_box(), page.locator('[data-card="1"]').bounding_box()
    page.mouse.move(other["x"] + 20, other["y"] + 20)
    page.mouse.down()
    page.mouse.move(other["x"] + 60, other["y"] + 50)
    page.mouse.up()
    assert root.bounding_box()["x"] == pytest.approx(before["x"] + 40, abs=1)
    assert chosen(page) == 0  # a drag chooses nothing
    page.click("#zoom-in")
    assert root.bounding_box()["width"] == pytest.approx(1.25 * before["width"], rel=0.01)
    page.click("#fit")
    assert root.bounding_box() == pytest.approx(before)


def test_the_keyboard_is_enough(open_report):
    page = open_report(PENGUINS, "species", algorithm="cart", max_leaves=5)
    page.focus("#fold")
    page.keyboard.press("Enter")
    page.keyboard.press("Tab")
    for key, card in [("Right", 1), ("Down", 2), ("Up", 1), ("Right", 3), ("Left", 1)]:
        page.keyboard.press(f"Arrow{key}")
        assert chosen(page) == card == int(page.get_attribute(":focus", "data-card"))
    page.keyboard.press("Enter")
    assert page.get_attribute(":focus", "aria-expanded") == "false"
    page.focus("#rules tbody button")
    page.keyboard.press("Enter")
    assert "leaf" in page.get_attribute(":focus", "class")


def test_rules_sort_and_filter(open_report):
    page = open_report(PENGUINS, "species", algorithm="cart", max_leaves=8)
    rules = gt.fit(PENGUINS, "species", "cart", max_leaves=8).rules()
    supports = sorted(rule.support for rule in rules)
    assert list(map(float, column_of(page, 4))) == supports[::-1]
    page.click('[data-key="rows"] button')
    assert list(map(float, column_of(page, 4))) == supports
    page.click('[data-key="number"] button')
    rules = sorted(rules, key=lambda rule: rule.node)
    assert column_of(page, 1) == [str(rule.node) for rule in rules]
    assert column_of(page, 2) == [rule.premise for rule in rules]
    page.fill("#rule-filter", "gentoo")
    assert set(column_of(page, 3)) == {"Gentoo"}


@pytest.mark.parametrize("algorithm", ["compact", "id3", "c45", "cart", "rules"])
def test_the_form_answers_as_the_model_does(open_report, algorithm):
    random = np.random.default_rng(1)
    x, g = random.integers(20, size=120), random.choice(list("pqrs"), 120)
    data = {
        "x": [None if i % 9 == 0 else int(v) for i, v in enumerate(x)],
        "g": g,
        "y": np.where((x > 8) & (g != "q"), "a", np.where(g == "s", "b", "c")),
    }
    page, model = open_report(data, algorithm=algorithm), gt.fit(data, algorithm=algorithm)
    offered = page.locator("#try option").all_inner_texts()
    for value in (None, 8, 15):
        for level in (None, "q", "s", "new"):
            row = {"x": value, "g": level}
            choice = "(a value never seen)" if level == "new" else "(another known value)"
            choice = level if level is None or level in offered else choice
            assert try_row(page, {**row, "g": choice}) == model.predict_one(row)
            node = int(model.apply([row])[0])
            assert chosen(page) == node + (algorithm == "rules")


def test_typing_lights_the_path_and_clearing_puts_it_out(open_report):
    page = open_report(PENGUINS, "body_mass_g", algorithm="cart", max_depth=2)
    page.get_by_label("species").select_option(label="Gentoo")
    page.get_by_label("sex").select_option(label="male")
    assert page.locator(".card.lit b").all_inner_texts() == ["species", "sex", "5,484.8"]
    assert page.locator("path.lit").count() == 2
    assert page.inner_text("#result h3") == "5,484.8"
    page.click("[type=reset]")
    assert page.locator(".lit").count() == 0


SPELLINGS = {
    "point": (
        [0.5, 1.2, 1.7, 14.5, 15.5, 1200.0, 1600.0],
        ["1.5", "15", " 1e1 ", "-.5", "１５", "−2", "1500."],
        ["1,5", "1,500", "0x10", "1 500", "1e", "5%", "soon"],
    ),
    "comma": (
        ["0,5", "1,2", "1,7", "14,5", "15,5", "1.200,0", "1.600,0"],
        ["1,5", "15", "1,500", "1500", "1.500", "1.600,0"],
        ["1.5", "1,5,5"],
    ),
    "unit": ([f"{n} months" for n in (1, 6, 12, 24, 36)], ["12", "24 months"], ["2 years"]),
    "date": (
        ["2023-02-27", "2023-03-02", "2023-03-04", "2023-03-05", "2023-03-06", "2023-05-03"],
        ["2023/03/05", "2023-3-4", "2023.03.02", "2023年3月5日", "2023-03-05 9:30", "2024-02-29"],
        ["2023-02-31", "2023-13-01", "2023-03-00", "05/03/2023", "2023-03-05 24:00", "soon"],
    ),
    "money": (["$5.50", "$900", "$1,900", "$2,100"], ["$2,000", "2000", "1,000"], ["€5", "$2,00"]),
    "day first": (
        ["13/01/2024", "20/05/2024", "02/06/2024", "25/12/2024"],
        ["01/06/2024", "06/01/2024", "2024-06-01"],
        ["06/13/2024"],
    ),
    "time": (["00:10", "09:30", "13:00", "23:00"], ["9:30", "1:00 pm"], ["24:30", "13:00 pm"]),
}


@pytest.mark.parametrize("kind", SPELLINGS)
def test_the_form_agrees_with_predict_or_refuses(open_report, kind):
    values, taken, refused = SPELLINGS[kind]
    data = {"x": values * 3, "y": list("abcdefg"[: len(values)]) * 3}
    page, model = open_report(data, algorithm="cart"), gt.fit(data, algorithm="cart")
    for text in taken + refused:
        page.fill("#field-0", "")
        page.keyboard.type(text)
        if text in taken:
            assert page.inner_text("#result h3") == model.predict_one({"x": text}), text
        else:
            assert page.inner_text("#result").startswith("x needs a"), text
            assert page.locator(".lit").count() == 0


def test_a_category_finds_the_rules_that_let_it_through(open_report):
    plans = ["Monthly", "Weekly", "One year", "Two year"]
    data = {"plan": plans * 30, "age": np.arange(120) // 4}
    data["y"] = [
        "stays" if plan == "Two year" or (plan == "One year" and age > 9) or age > 24 else "leaves"
        for plan, age in zip(*data.values(), strict=True)
    ]
    page, model = open_report(data, algorithm="cart"), gt.fit(data, algorithm="cart")
    for plan in plans:
        page.fill("#rule-filter", plan.lower())
        reached = model.apply({"plan": [plan] * 30, "age": range(30)})
        assert set(column_of(page, 1)) == set(map(str, reached)), plan


def test_the_filter_takes_a_condition_as_the_tree_shows_it(open_report):
    page = open_report({"tenure": [0, 2, 4] * 9, "y": list("abc") * 9}, algorithm="cart")
    for sought, answers in [("tenure ≤ 1", "a"), ("Tenure<=3", "b"), ("tenure ＞ 1", "b")]:
        page.fill("#rule-filter", sought)
        assert column_of(page, 3) == [answers]


@pytest.mark.parametrize("lang", ["en", "zh"])
@pytest.mark.parametrize(
    ("labels", "options"),
    [
        (("No", "Yes"), {"ignore": "w"}),
        (("No", "Yes"), {"weights": "w", "class_weight": "balanced", "algorithm": "cart"}),
        (("No", "Closed the account within the first year of the contract"), {"weights": "w"}),
        (("留存", "流失"), {"weights": "w", "algorithm": "rules"}),
        ((1234.56, 987654.3), {"weights": "w", "task": "regression"}),
    ],
)
def test_no_card_cuts_off_its_text(open_report, compiled, lang, labels, options):
    page = open_report(wordy_table(labels), "y", lang=lang, max_leaves=6, **options)
    page.click("#unfold")
    assert page.locator(".card").count() > 2
    assert cut_off_texts(page) == []


def test_markup_stays_text(open_report):
    values = ["</script><u>1</u>", "<img src=x onerror=alert(1)>", "<!--<script>", '"&lt;{count}']
    name, target = "</title><u>{{ 7 * 7 }}", "</script><u>{rows}"
    data = {name: values * 3, "__proto__": list("pq") * 6, target: values * 3}
    page = open_report(data, algorithm="id3")
    assert page.title() == page.inner_text("h1") == f"Predicting {show(target)}"
    for value in map(show, values):
        assert try_row(page, {show(name): value}) == value
        assert page.locator(".rule dd").all_inner_texts() == [f"{show(name)} = {value}", value]
        assert value in page.inner_text(".confusion") and value in page.inner_text("#rules")
    assert page.locator("u, img").count() == 0


@pytest.mark.parametrize("algorithm", ["id3", "rules"])
def test_chinese_at_phone_width_with_five_rows(open_report, algorithm):
    page = open_report(gt.example("glasses"), algorithm=algorithm, lang="zh", width=360, folds=10)
    assert "样本很少" in page.inner_text(".summary")
    command = page.inner_text("code")  # which is typed alike in every language
    assert re.fullmatch(r"gaintree cutoff model.json --rate [\d.]+ -o policy.json", command)
    prose = page.inner_text("main").replace(command, "")
    assert not re.findall("[a-z]{3,}", prose.replace("Ctrl", "").replace("Enter", ""))
    assert "5 折交叉验证" in page.inner_text("#scores")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert is_in_frame(page, CHOSEN)


def test_long_names_do_not_widen_a_phone_page(open_report):
    long = "unbroken" * 15
    data = {f"x{long}": [f"p{long}", "q"] * 9, f"y{long}": [f"a{long}", "b"] * 9}
    page = open_report(data, algorithm="cart", width=360)
    page.click("#try button")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


@pytest.mark.parametrize("labels", [["a"], ["a", "a", "a"], [0.5, 0.5, 0.5]])
def test_a_lone_leaf(open_report, labels):
    page = open_report({"x": range(len(labels)), "y": labels})
    assert "has no split" in page.inner_text(".summary")
    assert "leaves" not in page.inner_text(".summary")
    assert page.locator("#scores").count() == (len(labels) > 1)
    assert try_row(page, {}) == str(labels[0])


@pytest.mark.shared_data("adult")
def test_two_thousand_leaves(open_report, compiled):
    adult = table("adult")
    page = open_report(adult, algorithm="cart", max_leaves=2000)
    model = gt.fit(adult, algorithm="cart", max_leaves=2000)
    assert page.locator(".card").count() < 60
    assert page.inner_text("#rule-count") == "Showing 15 of 2,000"
    page.click("#unfold")
    assert page.locator(".card").count() == 3999
    for row in adult.head(4).to_dicts():
        assert try_row(page, row) == model.predict_one(row)
        assert chosen(page) == model.apply([row])[0]
        assert is_in_frame(page, CHOSEN)
