"""The report's rates, warnings and word on firmness, against the rows and the library."""

import numpy as np
import pytest

import gaintree as gt
from gaintree.model.formatting import show_share
from tests.reporting.driving import chosen, column_of, only_in_chromium, try_row

pytestmark = only_in_chromium


def customers(n_rows=400):
    random = np.random.default_rng(3)
    plan, tenure = random.choice(["monthly", "yearly"], n_rows), random.integers(30, size=n_rows)
    chance = np.where(plan == "yearly", 0.04, np.where(tenure < 12, 0.8, 0.25))
    left = np.where(random.random(n_rows) < chance, "yes", "no")
    return {"plan": plan, "tenure": tenure, "left": left}


def lines_of(page, table):
    return [line.split("\t") for line in page.locator(f"{table} tr").all_inner_texts()]


def test_class_weights_count_in_no_rate(open_report):
    data, options = customers(), {"algorithm": "cart", "max_leaves": 3, "class_weight": {"yes": 5}}
    page, model = open_report(data, **options), gt.fit(data, **options)
    nodes, left = model.apply(data), data["left"] == "yes"
    page.click('[data-key="number"] button')
    for place, rule in enumerate(sorted(model.rules(), key=lambda rule: rule.node)):
        own = nodes == rule.node
        rate, right = left[own].mean(), (data["left"][own] == rule.prediction).mean()
        shown = [column_of(page, column)[place] for column in (4, 5, 6)]
        assert shown == [str(own.sum()), show_share(right), show_share(rate)]
        row = {name: data[name][own][0].item() for name in ("plan", "tenure")}
        assert try_row(page, row) == rule.prediction
        weighted = show_share(model.predict_proba([row])[0][model.classes.index("yes")])
        assert ["yes", show_share(rate), weighted] in lines_of(page, "#result")
        assert ["yes", str(left[own].sum()), show_share(rate)] in lines_of(page, "#details")
        assert f"{show_share(own.mean())} of the total" in page.inner_text("#details")


def test_every_node_gives_the_rate_of_the_class_of_interest_and_is_shaded_by_it(open_report):
    data = customers()
    page = open_report(data, algorithm="cart", max_leaves=3, class_weight="balanced")
    monthly, new, left = data["plan"] == "monthly", data["tenure"] < 12, data["left"] == "yes"
    groups = [~monthly, monthly & ~new, monthly | ~monthly, monthly, monthly & new]
    groups.sort(key=lambda own: left[own].mean())
    blues = []
    for own in groups:
        words = f"yes: {show_share(left[own].mean())} of {own.sum()} rows"
        ground = page.locator(".card", has_text=words).evaluate("(c) => c.style.backgroundColor")
        blues.append(int(ground.split()[-1].rstrip(")")))
    assert blues == sorted(set(blues), reverse=True)


def test_the_rate_in_training_and_the_rate_to_expect_are_both_named(open_report, compiled):
    data, row = customers(), {"plan": "monthly", "tenure": 3}
    page, model = open_report(data), gt.fit(data)
    own = model.apply(data) == model.apply([row])[0]
    seen = show_share((data["left"][own] == "yes").mean())
    expected = show_share(model.predict_proba([row])[0][model.classes.index("yes")])
    assert seen != expected
    try_row(page, row)
    for panel in ("#result", "#details .classes", "#rules"):
        headings, *lines = lines_of(page, panel)
        assert [h.lower().removeprefix("yes ") for h in headings[-2:]] == [
            "in training",
            "expected",
        ]
        assert [seen, expected] in [line[-2:] for line in lines]
    assert "partly chance" in page.inner_text("#result")
    assert page.locator(".candidates .tag").count() == 0  # a leaf
    page.click('[data-card="0"] b')
    assert page.locator(".candidates .tag").count() == 1


@pytest.mark.parametrize("algorithm", ["cart", "rules"])
def test_the_page_opens_with_the_groups_and_lists_the_segments(open_report, algorithm):
    data, options = customers(), {"algorithm": algorithm, "max_leaves": 3}
    page, model = open_report(data, **options), gt.fit(data, **options)
    segments, left = gt.segments(model), data["left"] == "yes"
    assert f"The rate of left = yes is {show_share(left.mean())}" in page.inner_text(".summary p")
    own = model.apply(data) == segments[0].node
    assert page.inner_text(".groups li").startswith(
        f"Where {segments[0].rule}, the rate was {show_share(left[own].mean())} in {own.sum()} rows"
    )
    assert [line[:5] for line in lines_of(page, "#segments tbody")] == [
        [
            str(s.node + (algorithm == "rules")),
            s.rule,
            f"{s.rows:g}",
            show_share(s.share),
            show_share(s.rate),
        ]
        for s in segments
    ]
    assert page.locator("#segments svg polyline").count() == 2
    numbers = {line[1]: line[0] for line in lines_of(page, "#rules tbody")}
    assert [numbers[segments[0].rule], segments[0].rule] == lines_of(page, "#segments tbody")[0][:2]
    page.click(".groups a")
    assert chosen(page) == segments[0].node + (algorithm == "rules")


def test_a_rival_split_names_what_the_model_tests_and_withholds_the_rest(open_report):
    data = customers() | {"town": ["Ayr", "Bath"] * 200, "age": np.arange(400) % 7}
    data["plan"][:40] = "weekly"
    page = open_report(data, "left", algorithm="cart", max_leaves=3, first_split="tenure")
    texts = [
        text.removesuffix("chosen")
        for text in page.locator(".candidates td:first-child").all_inner_texts()
    ]
    assert {"town = …", "age <= …"} < set(texts)
    assert any(text.startswith("plan ") and "ly" in text for text in texts)
    assert "… stands for a value" in page.inner_text("#details")


def test_a_few_extreme_rows_do_not_lead_the_groups(open_report):
    sizes, means = [2, 100, 100, 100, 100, 400], [90, 70, 65, 60, 50, 30]
    data = {"g": np.repeat(list("abcdef"), sizes), "y": np.repeat(means, sizes) + 0.5}
    page = open_report(data, algorithm="cart")
    assert page.locator(".groups a").all_inner_texts() == ["g = b", "g = c", "g = d", "g = f"]


@pytest.mark.parametrize("algorithm", ["cart", "rules"])
def test_firmness_is_that_of_cross_validation(open_report, algorithm):
    page = open_report(customers(), algorithm=algorithm, folds=3)
    scores = gt.cross_validate(customers(), None, 3, algorithm)
    counts = [[f"{t['same_column']} of 3", f"{t['same_split']} of 3"] for t in scores.top_splits]
    assert [line[-2:] for line in lines_of(page, ".recurrence tbody")] == counts != []
    bands = scores.calibration["bands"]
    rates = [
        [f"{band[key]:.1%}".replace("100.0%", "100%") for key in ("expected", "actual")]
        for band in bands
    ]
    assert [line[-2:] for line in lines_of(page, ".calibration tbody")] == rates
    assert lines_of(page, ".calibration thead")[0][0] == "Expected accuracy"
    summary = page.inner_text(".summary")
    compared = "first rules" if algorithm == "rules" else "top splits"
    assert f"found the same {compared} {scores.stability:.0%}" in summary
    assert f"{100 * scores.calibration['error']:.1f} percentage points" in summary


@pytest.mark.parametrize(
    ("lang", "words"),
    [("en", "suggests target leakage"), ("zh", "可能存在数据泄漏")],
)
def test_a_column_that_gives_the_answer_away_is_named_beside_the_score(open_report, lang, words):
    data = customers()
    data = {"<u>fee": [1 + i if y == "yes" else None for i, y in enumerate(data["left"])], **data}
    with pytest.warns(gt.GaintreeWarning):
        page = open_report(data, algorithm="cart", lang=lang)
    for place in (".verdict", "#scores"):
        caution = page.inner_text(f"{place} .cautions")
        assert "<u>fee" in caution and words in caution
