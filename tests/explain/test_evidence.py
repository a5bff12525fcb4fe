"""Information value and weights of evidence."""

import csv
import io
import json
from math import log

import numpy as np
import pytest

import gaintree as gt
from gaintree.cli import main
from tests import shared_data
from tests.partitioned.tables import LIMIT, as_folder, mixed
from tests.partitioned.test_evaluating import assert_close
from tests.references import with_table

OPTBINNING = json.loads((shared_data.KEPT / "optbinning.json").read_text("utf-8"))["tables"]


def by_column(ranking):
    return {record["column"]: record for record in ranking.to_dicts()}


def in_order(bins):
    return np.array(sorted([b["rows"], b["rate"], b["woe"], b["iv"]] for b in bins))


@pytest.mark.parametrize(("name", "theirs"), [with_table(*item) for item in OPTBINNING.items()])
def test_figures_are_optbinnings(name, theirs):
    ours = by_column(gt.rank(shared_data.table(name), positive=theirs["positive"]))
    assert len(theirs["columns"]) > 3
    for column, expected in theirs["columns"].items():
        found, bins = in_order(ours[column]["bins"]), in_order(expected["bins"])
        assert ours[column]["cuts"] == expected["cuts"]
        np.testing.assert_allclose(found[:, :2], bins[:, :2], atol=1e-12)
        is_mixed = (bins[:, 1] > 0) & (bins[:, 1] < 1)  # it gives the others no weight
        np.testing.assert_allclose(found[is_mixed], bins[is_mixed], atol=1e-12)
        if is_mixed.all():
            assert ours[column]["iv"] == pytest.approx(expected["iv"])


def test_weather_by_hand():
    ranking = gt.rank("example:weather", by="iv", bins={"temperature": [70, 80]})
    assert ranking.positive == "yes"
    assert [s.iv for s in ranking] == sorted((s.iv for s in ranking), reverse=True)
    found = {b.label: (b.rows, b.rate, b.woe) for b in ranking[0].bins}
    assert found["sunny"] == pytest.approx((5, 2 / 5, log((3 / 5) / (2 / 9))))
    assert found["overcast"] == pytest.approx((4, 1, log((0.5 / 5) / (4 / 9))))
    labels = [b["label"] for b in by_column(ranking)["temperature"]["bins"]]
    assert labels == ["< 70", "70 <= x < 80", ">= 80"]


def test_the_other_class_turns_the_signs():
    one, other = (gt.rank("example:weather", positive=p)[0] for p in ("no", "yes"))
    assert one.iv == pytest.approx(other.iv)
    assert [b.woe for b in one.bins] == pytest.approx([-b.woe for b in other.bins])


def test_a_perfect_column_ranks_first_and_a_lone_row_says_nothing():
    y = ["bad"] * 10 + ["good"] * 90
    table = {"weak": list("ab") * 49 + ["c", None], "x": np.arange(100) // 10 + 0.5, "y": y}
    perfect, weak = gt.rank(table, by="iv")
    assert [b.label for b in perfect.bins] == ["<= 1", "> 1"] and 5 < perfect.iv < np.inf
    assert [(b.label, b.rows, b.woe) for b in weak.bins[2:]] == [("c", 1, 0), ("missing", 1, 0)]


def test_a_category_called_missing_is_told_from_the_missing_values():
    ranking = gt.rank({"g": ["missing", None, "=<b>\x1b"] * 2, "y": list("pqppqq")}, by="iv")
    assert [b.label for b in ranking[0].bins] == ["=<b>\x1b", '"missing"', "missing"]
    assert "\x1b" not in str(ranking) and "<b>" not in ranking._repr_html_()
    assert ",=" not in ranking.woe().to_csv()


def test_weights_count_as_repeated_rows():
    table = shared_data.table("vote")
    counts = np.arange(len(table)) % 3 + 1
    repeated = table[np.arange(len(table)).repeat(counts)]
    assert_close(*(r.woe().to_dicts() for r in (gt.rank(table, weights=counts), gt.rank(repeated))))


@pytest.mark.filterwarnings("ignore::gaintree.GaintreeWarning")
def test_a_class_of_interest_is_needed():
    assert "iv" not in gt.rank("example:penguins", "species").to_dicts()[0]
    with pytest.raises(gt.GaintreeError, match="positive"):
        gt.rank("example:penguins", "species", by="iv")
    with pytest.raises(gt.GaintreeError, match="is numeric"):
        gt.rank("example:penguins", "body_mass_g").woe()
    island = by_column(gt.rank("example:penguins", "species", positive="Gentoo"))["island"]
    assert [b["rate"] for b in island["bins"]] == [124 / 168, 0, 0]


@pytest.mark.usefixtures("compiled")
def test_in_parts(tmp_path):
    frame = mixed(n_classes=2)
    found = gt.rank(as_folder(frame, tmp_path / "t"), "y", by="iv", memory_limit=LIMIT)
    assert found[0].iv > 0
    assert_close(found.to_dicts(), gt.rank(frame, "y", by="iv").to_dicts())


def test_a_selector_may_go_by_it():
    table = shared_data.table("vote")
    selector = gt.GainSelector(k=3, by="iv").fit(table[:, :-1], table[:, -1])
    assert set(selector.get_feature_names_out()) == set(gt.rank(table, by="iv").columns[:3])


def test_the_command(capsys):
    def run(*arguments):
        with pytest.raises(SystemExit):
            main(["rank", "example:weather", "--by", "iv", *arguments])
        return capsys.readouterr().out

    ranking = gt.rank("example:weather", by="iv")
    assert json.loads(run("--json")) == ranking.to_dicts()
    assert "by information value" in run() and str(ranking.woe()) in run()
    lines = list(csv.DictReader(io.StringIO(run("--woe", "--csv"))))
    assert [float(line["woe"]) for line in lines] == [b.woe for s in ranking for b in s.bins]
