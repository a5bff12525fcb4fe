"""The report on A4 paper, read back from the PDF."""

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
