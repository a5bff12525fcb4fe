"""The report on A4 paper, read back from the PDF."""

import re
import shutil
import subprocess
from collections import Counter

import numpy as np
import pytest

import gaintree as gt
from tests.reporting.driving import only_in_chromium

pytestmark = [
    only_in_chromium,  # Playwright prints with no other
    pytest.mark.skipif(not shutil.which("pdftotext"), reason="poppler-utils is not installed"),
]


def printed(page):
    """The text that lies on the paper, in the order drawn, with a form feed after each page."""
    command = ["pdftotext", "-raw", "-", "-"]
    pdf = page.pdf(format="A4")
    return subprocess.run(command, input=pdf, capture_output=True, check=True).stdout.decode()


def squeezed(text):
    return "".join(text.split())


@pytest.mark.parametrize("algorithm", ["cart", "rules"])
def test_every_leaf_and_rule_is_printed(open_report, algorithm):
    number = np.arange(400) % 40
    data = {
        "aisle": [f"aisle-{n // 8}" for n in number],
        "shelf": number % 8,
        **{f"spare{i}": (np.arange(400) // 40 + i) % 3 for i in range(15)},
        "y": [f"kind{n:02}" for n in number],
    }
    page, model = open_report(data, algorithm=algorithm), gt.fit(data, algorithm=algorithm)
    page.fill("#rule-filter", "kind07")
    text, rules = printed(page), model.rules()
    assert len(rules) > 30
    tree, rest = squeezed(text).split("SegmentsGroups")
    answers = Counter(rule.prediction for rule in rules)
    assert all(tree.count(f"{answer}100%") == count for answer, count in answers.items())
    for rule in rules:
        assert squeezed(rule.premise + rule.prediction) in rest
    assert all(name in rest for name in list(data)[:-1]) and "Precision" in rest
    assert text.split("\f")[0].count("100%") > 5  # the tree begins on the first page
    assert page.locator("#rules tbody tr").count() == 1


def test_a_wide_tree_is_printed_at_a_legible_size(open_report):
    names = [f"branch-office-number-{n}" for n in range(80)]
    page = open_report({"office": names * 4, "y": ["a", "b"] * 160}, algorithm="id3")
    command = ["pdftotext", "-bbox", "-", "-"]
    words = subprocess.run(command, input=page.pdf(format="A4"), capture_output=True, check=True)
    boxes = re.findall(r'yMin="(.+?)".*yMax="(.+?)">(branch-office.*)<', words.stdout.decode())
    assert {name for _top, _bottom, name in boxes} >= set(names)
    assert min(float(bottom) - float(top) for top, bottom, _name in boxes) > 8  # points


def test_a_table_of_cutoffs_takes_the_place_of_the_slider(open_report):
    labels = ["yes"] * 3 + ["no"] + ["yes"] + ["no"] * 7
    page = open_report({"g": list("aaaabbbbcccc") * 5, "y": labels * 5}, algorithm="id3")
    assert not page.is_visible("#printed-cutoffs")
    text = printed(page)
    assert "75% 33.3% 75% 75%\n25% 66.7% 100% 50%\n0% 100% 100% 33.3%" in text
    assert "Flag more rows" not in text
