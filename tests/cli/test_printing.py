"""What the terminal says of flags, long lists, information value and a row that lacks a column."""

from dataclasses import replace

import numpy as np
import pytest

import gaintree as gt
from gaintree.cli import main


@pytest.fixture
def printed(capsys):
    def run(*arguments, status=0):
        with pytest.raises(SystemExit, match=f"^{status}$"):
            main(list(map(str, arguments)))
        return capsys.readouterr()[bool(status)]

    return run


def mailing(top=1):
    mailed, age = np.arange(200) % 2 * top, np.arange(200) // 4
    return {"mailed": mailed, "age": age, "y": np.where((mailed > 0) & (age > 20), "yes", "no")}


@pytest.mark.parametrize("algorithm", ["compact", "cart", "c45", "rules"])
def test_a_flag_is_0_or_1_for_people_and_a_threshold_for_code(algorithm, tmp_path):
    model = gt.fit(mailing(), "y", algorithm)
    page = gt.report(mailing(), "y", tmp_path / "r.html", algorithm=algorithm, folds=2)
    views = [model, model.rules(), gt.segments(model), model.export("markdown"), page.read_text()]
    for view in map(str, [*views, model.explain({"mailed": 1, "age": 40})]):
        assert "mailed = 1" in view or (algorithm == "rules" and "mailed = 0" in view)
        assert not any(f"mailed {sign}" in view for sign in ("<", ">", r"\u003c", r"\u003e"))
    unmarked = gt.Model(replace(model.fitted))
    vars(unmarked.fitted)["flags"] = frozenset()
    assert "mailed =" not in str(unmarked)
    for format in ("sql", "python", "javascript", "c", "pmml"):
        assert model.export(format) == unmarked.export(format)
    assert model.to_dict() == unmarked.to_dict()
    assert [r.conditions for r in model.rules()] == [r.conditions for r in unmarked.rules()]


def test_only_0_and_1_make_a_flag():
    assert "mailed > 1" in str(gt.fit(mailing(2), "y", "cart"))
    model = gt.fit(mailing(), "y", "cart")
    assert "mailed = 0.7, so mailed > 0.5" in str(model.explain({"mailed": 0.7, "age": 40}))
    editor = gt.edit(mailing(), "y")
    assert "mailed = 0" in str(editor.candidates(0)) and "= 1" in str(editor.preview(0, "mailed"))
    assert "mailed = 1 ->" in str(editor.split(0, "mailed").model)


def test_long_lists_are_cut_short_in_print_and_whole_in_files(printed, tmp_path):
    table, saved, text = (tmp_path / name for name in ("t.csv", "m.json", "m.txt"))
    table.write_text("town,y\n" + "".join(f"t{n:03},{'ab'[n % 2]}\n" for n in range(200)) * 9)
    fit = printed("fit", table, "-a", "cart", "-o", saved, "-o", text)
    first = ", ".join(f"t{n:03}" for n in range(0, 40, 2))
    for view in (fit, printed("show", saved), printed("rules", saved), str(gt.load(saved))):
        assert (
            f"town in {{{first}, ... 80 more}}" in view
            and "in full, export the model as text" in view
        )
    for whole in (text.read_text(), gt.export(saved, "text"), printed("rules", saved, "--csv")):
        assert "t196, t198}" in whole and "more}" not in whole


def test_a_ranking_by_information_value_shows_just_that(printed):
    lines = printed("rank", "example:penguins", "-t", "sex", "--by", "iv").split("\n")
    best = gt.rank("example:penguins", "sex", by="iv")[0]
    at = [line.split() for line in lines].index(["column", "IV", "p-value"])
    assert lines[at + 1].split()[:3:2] == [best.column, f"{best.iv:.4f}"]


def test_a_row_that_lacks_a_column_is_said_to_have_those_that_were_given(printed, tmp_path):
    gt.fit("example:weather", "play", "c45").save(saved := tmp_path / "m.json")
    error = printed("predict", saved, "--row", "outlook=sunny", status=2)
    assert error.endswith(
        "column 'humidity', which the data lacks. The data's columns are 'outlook'.\n"
    )
