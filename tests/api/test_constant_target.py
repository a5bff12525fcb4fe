"""A constant target is reported as such, and gets no perfect score."""

import numpy as np
import pandas as pd
import pytest

import gaintree as gt
from gaintree.cli import main
from gaintree.model.learners import LEARNERS

NUMERIC = [(name, 2.7) for name, learner in LEARNERS.items() if learner.predicts_numbers]
CASES = [*NUMERIC, *((name, "ok") for name in LEARNERS)]

CONSTANT_TARGET = (
    "The target is constant: every training row has the same value, so there is nothing to learn."
)


def constant(value, n_rows=60):
    random = np.random.default_rng(n_rows)
    dose, batch = random.integers(0, 80, n_rows), random.choice(["p", "q"], n_rows)
    return pd.DataFrame({"dose": dose, "batch": batch, "y": value})


@pytest.mark.parametrize(("algorithm", "value"), CASES)
@pytest.mark.parametrize("n_rows", [7, 300, 20_000])
def test_the_only_note_says_that_the_target_is_constant(algorithm, value, n_rows):
    table = constant(value, n_rows)
    for weights in (None, 0.1 + table.dose / 7):
        assert gt.fit(table, "y", algorithm, weights=weights).notes == [CONSTANT_TARGET]


@pytest.mark.parametrize(
    ("algorithm", "value"), [case for case in CASES if not LEARNERS[case[0]].why_not_in_parts]
)
def test_a_table_in_parts_gets_the_same_note(algorithm, value, tmp_path, monkeypatch):
    for part in range(2):
        constant(value, 5000 + part).to_parquet(tmp_path / f"{part}.parquet")
    monkeypatch.setattr("gaintree.partitioned.fitting.is_small", lambda *_: False)
    assert gt.fit(tmp_path, "y", algorithm).notes == [CONSTANT_TARGET]


@pytest.mark.parametrize(("algorithm", "value"), CASES)
def test_one_other_value_is_enough_to_vary(algorithm, value):
    table = constant(value, 300)
    table.loc[5, "y"] = value * 2
    assert CONSTANT_TARGET not in gt.fit(table, "y", algorithm).notes
    if value == "ok":
        assert CONSTANT_TARGET not in gt.fit(table, "y", algorithm, class_weight={"okok": 0}).notes


@pytest.mark.parametrize("command", [["fit"], ["evaluate"], ["evaluate", "--compare"]], ids=str)
def test_no_command_prints_a_perfect_r2(command, tmp_path, capsys):
    constant(2.7).to_csv(path := tmp_path / "table.csv", index=False)
    with pytest.raises(SystemExit):
        main([*command, str(path)])
    printed = capsys.readouterr().out
    assert "The target is constant" in printed
    assert "1.000" not in printed and "No split" not in printed


def test_no_page_shows_a_perfect_r2(tmp_path):
    page = gt.report(constant(2.7), "y", tmp_path / "page.html").read_text(encoding="utf-8")
    assert CONSTANT_TARGET in page and ">1.000<" not in page
    assert gt.edit(constant(2.7), "y").scores.training["r2"] is None
