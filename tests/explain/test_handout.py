"""Worked steps as a handout: its tables and trees, the worksheet, and the page on paper."""

import pickle
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

import gaintree as gt
from gaintree.cli import main
from gaintree.document import Drawing, Grid
from gaintree.explain.steps import growth_trace
from gaintree.options.examples import example_paths
from tests.explain.test_agreement import training_rows
from tests.reporting.driving import only_in_chromium
from tests.reporting.test_print import printed

MELONS = {
    "data": "example:watermelon2_train",
    "validation": "example:watermelon2_valid",
    "first_split": "脐部",
    "positive": "是",
}
needs_poppler = pytest.mark.skipif(
    not shutil.which("pdftotext"), reason="poppler-utils is not installed"
)


def drawings(steps):
    return [block.lines for block in steps.blocks() if isinstance(block, Drawing)]


def grids(steps):
    return [block for block in steps.blocks() if isinstance(block, Grid)]


def numbers(lines):
    return sorted(map(int, re.findall(r"\[node (\d+)", "\n".join(lines))))


def test_the_tree_so_far_follows_each_split():
    steps = gt.steps("example:weather")
    first, second, third, finished = drawings(steps)
    assert first == [
        "all rows  [node 0, outlook, Gain 0.2467]",
        "outlook = overcast -> yes (4 rows)  [node 1]",
        "outlook = rain -> ? (5 rows)  [node 2]",
        "outlook = sunny -> ? (5 rows)  [node 3]",
    ]
    assert second[2] == "outlook = rain  [node 2, windy, Gain 0.9710]" and second[-1] == first[-1]
    assert third == finished and numbers(finished) == list(range(8))
    pictures = re.findall("<svg.*?</svg>", steps.to_html(), re.DOTALL)
    assert [picture.count(">Gain 0.") for picture in pictures] == [1, 2, 3, 3]
    assert [picture.count(">?<") for picture in pictures] == [2, 1, 0, 0]


@pytest.mark.parametrize(
    ("pruning", "before", "after"),
    [("post", range(13), [0, 1, 2, 3, 7, 8, 9, 10]), ("pre", range(4), range(4))],
)
def test_pruning_alone_has_its_tables_and_both_trees(pruning, before, after):
    steps = gt.steps(**MELONS, pruning=pruning, pruning_only=True)
    unpruned, pruned = drawings(steps)
    assert len(unpruned) == 16 and numbers(unpruned) == list(before)
    assert numbers(pruned) == list(after)
    for grid, name in zip(grids(steps), ("train", "valid"), strict=False):
        table = pd.read_csv(gt.example(f"watermelon2_{name}"), dtype=str)
        assert [grid.header, *grid.rows] == [list(table), *table.to_numpy().tolist()]
    for page in (str(steps), steps.to_markdown(), steps.to_html()):
        assert "5/7 = 71.4%" in page and "Splitting on" not in page


def test_validation_labels_that_come_apart_are_shown():
    table = pd.read_csv(gt.example("weather"))
    pair = table.drop(columns="play")[:3], table["play"][:3]
    shown = grids(gt.steps(table, validation=pair, pruning="post", pruning_only=True))[1]
    assert [row[-1] for row in [shown.header, *shown.rows]] == ["play", "no", "no", "yes"]


def test_a_raised_branch_keeps_its_number():
    n_raised = 0
    for seed in range(6):
        rows = training_rows(np.random.default_rng(seed), False, 0)[:120]
        steps = gt.steps(rows, "y", "c45", levels=99, pruning_only=True)
        by_node, pruned = {step.node: step for step in steps}, "\n".join(drawings(steps)[-1])
        for node, column in re.findall(r"\[node (\d+), (\w+)", pruned):
            assert by_node[int(node)].chosen == column
        n_raised += sum(bool(step.pruning and step.pruning.outcome == "raise") for step in steps)
    assert n_raised


def test_pruning_alone_needs_pruning():
    with pytest.raises(gt.GaintreeError, match="Nothing is pruned here"):
        gt.steps("example:weather", pruning_only=True)
    with pytest.raises(gt.GaintreeError, match="worksheet must be True or False"):
        gt.steps("example:weather", worksheet="yes")


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"criterion": "gain_ratio"},
        {"algorithm": "cart"},
        {"algorithm": "cart", "ccp_alpha": 0.05},
    ],
)
def test_a_worksheet_is_the_same_whatever_the_labels(options):
    """So it cannot give away anything that follows from them."""
    table, questions, keys = pd.read_csv(gt.example("watermelon3")), set(), set()
    for seed in range(4):
        table["好瓜"] = np.random.default_rng(seed).permutation(table["好瓜"])
        page = str(gt.steps(table, worksheet=True, **options))
        question, key = page.partition("Fill in the blanks")[2].split("Answer key\n==========")
        assert str(gt.steps(table, **options)).endswith(key)
        questions.add(question)
        keys.add(key)
    assert len(questions) == 1 and len(keys) == 4
    assert "Gain(纹理) = ____" in question and "密度 <= 0.3815" in question


@pytest.mark.parametrize("pruning", ["pre", "post"])
def test_a_worksheet_on_pruning_has_a_tree_only_if_growth_is_not_asked(pruning):
    for pruning_only in (False, True):
        steps = gt.steps(**MELONS, pruning=pruning, worksheet=True, pruning_only=pruning_only)
        question = str(steps).partition("Answer key")[0]
        assert "The validation table" in question and "%" not in question
        assert ("脐部 = 平坦 -> 否" in question) == pruning_only
        assert ("[node" in question) == (pruning_only and pruning == "post")
        assert steps.to_html().partition("Answer key")[0].count("<svg") == pruning_only


@pytest.mark.parametrize("algorithm", ["id3", "c45", "cart"])
def test_a_wide_table_gives_the_same_steps_as_if_every_column_were_worked(algorithm, monkeypatch):
    cells = np.random.default_rng(0).integers(0, 6, (60, 40)).astype(float)
    labels = np.where(cells[:, 33] + cells[:, 2] > 5, "a", "b")
    with monkeypatch.context() as patch:
        patch.setattr(growth_trace, "MOST_COMPARED", 40)
        expected = gt.steps(cells.copy(), labels, algorithm, levels=2)
    steps = gt.steps(cells, labels, algorithm, levels=2)
    cells[:] = 0
    assert str(steps) == str(expected)
    assert len(steps.worked[0].candidates) <= 25
    assert pickle.loads(pickle.dumps(steps)).entries == steps.entries == expected.worked


def test_every_example_is_listed(capsys):
    with pytest.raises(gt.GaintreeError) as error:
        gt.example("unknown")
    pages = [str(error.value)]
    for arguments in (["--help"], ["steps", "--help"]):
        with pytest.raises(SystemExit):
            main(arguments)
        pages.append(capsys.readouterr().out)
    assert all({"watermelon3a", *example_paths()} <= set(re.findall(r"\w+", p)) for p in pages)


def test_watermelon3a_is_the_numbers_of_watermelon3():
    whole, part = (pd.read_csv(gt.example(name)) for name in ("watermelon3", "watermelon3a"))
    assert part.equals(whole[["编号", "密度", "含糖率", "好瓜"]])


def wide_handout():
    """Fifteen columns, and a tree of 24 branches side by side."""
    rows = range(48)
    table = {f"measurement_{n:02}": [f"c{n:02}v{row % 2}" for row in rows] for n in range(13)}
    table["department"] = [f"department-{row // 2:02}" for row in rows]
    table["final_outcome"] = [("accepted", "rejected")[row // 2 % 2] for row in rows]
    return table, gt.steps(table, categorical=["department"], max_depth=1).to_html()


@only_in_chromium
@needs_poppler
def test_a_wide_handout_is_printed_whole_and_legibly(browser):
    (table, html), page = wide_handout(), browser.new_page()
    page.set_content(html)
    given, _steps = printed(page).split("Node 0: all rows")
    for name, cells in table.items():
        assert name in given
        assert all(given.count(cell) == cells.count(cell) for cell in set(cells))
    command = ["pdftotext", "-bbox", "-", "-"]
    words = subprocess.run(command, input=page.pdf(format="A4"), capture_output=True, check=True)
    boxes = re.findall(r'yMin="(\S+)" xMax="\S+" yMax="(\S+)">\w\w', words.stdout.decode())
    assert min(float(bottom) - float(top) for top, bottom in boxes) >= 6
    assert "department-23" in printed(page).partition("The finished tree")[2]


@only_in_chromium
@needs_poppler
def test_the_answer_key_starts_on_a_new_page(browser):
    page = browser.new_page()
    page.set_content(gt.steps("example:weather", levels=1, worksheet=True).to_html())
    assert "\fAnswer key" in printed(page)


def test_a_handout_does_not_scroll_sideways_on_a_phone(browser):
    page = browser.new_page(viewport={"width": 360, "height": 700})
    melons = gt.steps(**MELONS, pruning="post", worksheet=True, lang="zh")
    for html in (wide_handout()[1], melons.to_html()):
        page.set_content(html)
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
