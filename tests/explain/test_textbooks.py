"""The figures and trees of the standard books, each by the command that a teacher would type."""

import json
import re
import shlex
from pathlib import Path

import pandas as pd
import pytest

import gaintree as gt
from gaintree.cli import main

pytestmark = pytest.mark.filterwarnings("ignore::gaintree.GaintreeWarning")

TABLES = Path(__file__).with_name("books")
PRUNED = "example:watermelon2_train --first-split 脐部 --positive 是"
ON_VALIDATION = f"{PRUNED} --validation example:watermelon2_valid --pruning"


@pytest.fixture
def run(capsys, monkeypatch):
    monkeypatch.chdir(TABLES)

    def printed(command):
        with pytest.raises(SystemExit) as ended:
            main(shlex.split(command))
        assert not ended.value.code
        return capsys.readouterr().out

    return printed


@pytest.fixture
def worked(run):
    return lambda words: json.loads(run(f"steps {words} --json"))


@pytest.fixture
def tree(run):
    """The branches that `fit` prints, without their counts."""

    def lines(words):
        printed = run(f"fit {words}").split("\n\n")[1].splitlines()[1:]
        branches = [line for line in printed if re.search(" (=|<=|>|in) ", line)]
        return [re.sub(r" \((?!no rows).*", "", line).replace("|   ", "  ") for line in branches]

    return lines


def figures(step, key="gain", digits=3):
    return {each["column"]: round(each[key], digits) for each in step["candidates"]}


def cuts(step, column, key="gain", digits=3):
    (candidate,) = (each for each in step["candidates"] if each["column"] == column)
    return {cut["branches"][0]["condition"]: round(cut[key], digits) for cut in candidate["cuts"]}


def splits(steps):
    return {step["path"][-1] if step["path"] else "": step["chosen"] for step in steps}


def test_watermelon_gains(worked):
    root, *below = worked("example:watermelon2")
    assert round(root["impurity"], 3) == 0.998
    assert list(figures(root).values()) == [0.108, 0.143, 0.141, 0.381, 0.289, 0.006]
    colours = {b["condition"]: b for b in root["candidates"][0]["branches"]}
    assert colours["色泽 = 青绿"]["members"] == [1, 4, 6, 10, 13, 17]
    assert round(colours["色泽 = 乌黑"]["impurity"], 3) == 0.918
    (clear,) = (step for step in below if step["path"] == ["纹理 = 清晰"])
    assert clear["members"] == [1, 2, 3, 4, 5, 6, 8, 10, 15]
    assert list(figures(clear).values()) == [0.043, 0.458, 0.331, 0.458, 0.458]
    assert clear["excluded"] == {"纹理": "there is only one value here"}


def test_the_serial_number_as_a_category(worked):
    root = worked("example:watermelon2 --categorical 编号 --levels 1")[0]
    assert root["chosen"] == "编号" and figures(root)["编号"] == 0.998
    information = figures(root, "split_info")
    assert [information[name] for name in ("触感", "色泽")] == [0.874, 1.580]
    assert information["编号"] == 4.087  # log2(17) is 4.08746; the book prints 4.088


def test_figure_4_4(tree):
    assert tree("example:watermelon2 -a id3 --empty-branches") == [
        "纹理 = 模糊 -> 否",
        "纹理 = 清晰",
        "  根蒂 = 硬挺 -> 否",
        "  根蒂 = 稍蜷",
        "    色泽 = 乌黑",
        "      触感 = 硬滑 -> 是",
        "      触感 = 软粘 -> 否",
        "    色泽 = 浅白 -> 是 (no rows)",
        "    色泽 = 青绿 -> 是",
        "  根蒂 = 蜷缩 -> 是",
        "纹理 = 稍糊",
        "  触感 = 硬滑 -> 否",
        "  触感 = 软粘 -> 是",
    ]


@pytest.mark.parametrize("format", ["text", "markdown", "svg", "dot", "mermaid"])
def test_the_empty_branch_is_drawn_if_asked_for(format):
    model = gt.fit("example:watermelon2", algorithm="id3")
    assert "浅白" in gt.export(model, format, empty_branches=True)
    assert "浅白" not in gt.export(model, format)
    assert model.predict_one({"纹理": "清晰", "根蒂": "稍蜷", "色泽": "浅白"}) == "是"


def decisions(steps):
    scores = ((step["node"], step["pruning"]) for step in steps if step["pruning"])
    return {
        node: (round(100 * v["as_subtree"], 1), round(100 * v["as_leaf"], 1), v["outcome"])
        for node, v in scores
    }


def test_the_unpruned_tree(run, tmp_path):
    assert "That column ties with 色泽" in run(f"steps {PRUNED}")
    run(f"fit {PRUNED} -a id3 -o {tmp_path / 'tree.json'}")
    assert "42.9%" in run(f"evaluate example:watermelon2_valid --model {tmp_path / 'tree.json'}")


def test_pre_pruning(tree, worked, run):
    assert tree(f"{ON_VALIDATION} pre -a id3") == [
        "脐部 = 凹陷 -> 是",
        "脐部 = 平坦 -> 否",
        "脐部 = 稍凹 -> 是",
    ]
    steps = worked(f"{ON_VALIDATION} pre")
    assert steps[0]["members"] == [1, 2, 3, 6, 7, 10, 14, 15, 16, 17]
    assert decisions(steps) == {
        0: (71.4, 42.9, "keep"),
        1: (57.1, 71.4, "leaf"),
        3: (71.4, 71.4, "leaf"),
    }
    assert steps[3]["prediction"] == "是" and "the positive class is chosen" in steps[3]["reason"]
    assert "3/7 = 42.9%  {4, 5, 8}" in run(f"steps {ON_VALIDATION} pre --lang zh")


def test_post_pruning(tree, run):
    assert tree(f"{ON_VALIDATION} post -a id3") == [
        "脐部 = 凹陷 -> 是",
        "脐部 = 平坦 -> 否",
        "脐部 = 稍凹",
        "  根蒂 = 稍蜷",
        "    色泽 = 乌黑 -> 是",
        "    色泽 = 青绿 -> 是",
        "  根蒂 = 蜷缩 -> 否",
    ]
    page = run(f"steps {ON_VALIDATION} post")
    assert re.findall(r"\d  (\w+) +\d/7 = (\S+)% +\d/7 = (\S+)%  (\w+)", page) == [
        ("纹理", "42.9", "57.1", "prune"),
        ("色泽", "57.1", "57.1", "keep"),
        ("色泽", "57.1", "71.4", "prune"),
        ("根蒂", "71.4", "71.4", "keep"),
        ("脐部", "71.4", "42.9", "keep"),
    ]


def test_missing_values_and_figure_4_9(worked, run):
    steps = worked("example:watermelon2a --missing blend")
    assert list(figures(steps[0]).values()) == [0.252, 0.171, 0.145, 0.424, 0.289, 0.006]
    chosen = splits(step for step in steps if len(step["path"]) < 2)
    assert chosen == {
        "": "纹理",
        "纹理 = 清晰": "根蒂",
        "纹理 = 稍糊": "敲声",
        "纹理 = 模糊": "色泽",
    }
    page = run("steps example:watermelon2a --missing blend")
    assert "D = {1, 2, 3, 4, 5, 6, 8 (0.47), 10 (0.47), 15}" in page


def test_numbers_and_figure_4_8(worked, tree):
    root = worked("example:watermelon3")[0]
    density, sugar = cuts(root, "密度"), cuts(root, "含糖率")
    assert len(density) == len(sugar) == 16
    assert max(density.items(), key=lambda cut: cut[1]) == ("密度 <= 0.3815", 0.262)
    assert max(sugar.items(), key=lambda cut: cut[1]) == ("含糖率 <= 0.126", 0.349)
    assert tree("example:watermelon3 -a id3") == [
        "纹理 = 模糊 -> 否",
        "纹理 = 清晰",
        "  密度 <= 0.3815 -> 否",
        "  密度 > 0.3815 -> 是",
        "纹理 = 稍糊",
        "  触感 = 硬滑 -> 否",
        "  触感 = 软粘 -> 是",
    ]


def test_c45_shows_the_gain_that_it_compares(run):
    page = run("steps example:watermelon3 -a c45")
    assert re.search(r"含糖率 +0.6482 +0.3493 +0.2240 +0.1253 .* below average after the pen", page)
    assert "+ 0.0385 + 0.1253) / 8 = 0.1539" in page
    assert "根蒂, 触感: the branches would have 4, 1 rows, and two of them need at least 2" in page


@pytest.mark.parametrize("options", ["-a id3", "-a id3 --criterion gain_ratio", "-a cart"])
def test_the_loan_tree(tree, options):
    assert tree(f"example:lihang_loan {options}") == [
        "有自己的房子 = 否",
        "  有工作 = 否 -> 否",
        "  有工作 = 是 -> 是",
        "有自己的房子 = 是 -> 是",
    ]


def test_the_loan_figures(worked):
    root = worked("example:lihang_loan")[0]
    assert round(root["impurity"], 3) == 0.971
    assert list(figures(root).values()) == [0.083, 0.324, 0.420, 0.363]
    root = worked("example:lihang_loan -a cart")[0]
    gini = {}
    for column in figures(root):
        gini |= cuts(root, column, "weighted_impurity", 2)
    assert gini == {
        "年龄 = 青年": 0.44,
        "年龄 = 中年": 0.48,
        "年龄 = 老年": 0.44,
        "有工作 = 否": 0.32,
        "有自己的房子 = 否": 0.27,
        "信贷情况 = 非常好": 0.36,
        "信贷情况 = 好": 0.47,
        "信贷情况 = 一般": 0.32,
    }
    assert (
        "gains 0.4200, which is below min_gain=0.5"
        in (worked("example:lihang_loan --min-gain 0.5")[0]["reason"])
    )


def test_sums_of_squares(run):
    page = run("steps example:lihang_regression -a cart --max-depth 1")
    rows = re.findall(r"^  x <= (\S+) +\S+ +\S+ +(\S+) +[\d.]+", page, re.MULTILINE)
    y = pd.read_csv(gt.example("lihang_regression"))["y"]
    exact = [sum(side.var(ddof=0) * len(side) for side in (y[:n], y[n:])) for n in range(1, 10)]
    assert [float(cut) for cut, _ in rows] == [n + 0.5 for n in range(1, 10)]
    assert [float(total) for _, total in rows] == pytest.approx(exact, abs=0.0005)
    # The book's figures are up to 0.013 off the exact ones.
    book = [15.72, 12.07, 8.36, 5.78, 3.91, 1.93, 8.01, 11.73, 15.74]
    assert exact == pytest.approx(book, abs=0.014)


def test_mitchell(worked):
    steps = worked("play_tennis.csv")
    assert list(figures(steps[0]).values()) == [0.247, 0.029, 0.152, 0.048]
    assert list(figures(steps[0], "gain_ratio").values()) == [0.156, 0.019, 0.152, 0.049]
    (sunny,) = (step for step in steps if step["path"] == ["Outlook = Sunny"])
    assert sunny["members"] == ["D1", "D2", "D8", "D9", "D11"]
    assert figures(sunny) == {"Temperature": 0.571, "Humidity": 0.971, "Wind": 0.020}
    table = {"Temperature": [40, 48, 60, 72, 80, 90], "Play": list("nnyyyn")}
    steps = gt.steps(table)
    assert steps[-2].path == ("Temperature > 54", "Temperature <= 85")
    assert "Node 3: 54 < Temperature <= 85" in str(steps)


def test_quinlan_and_witten(tree, worked):
    assert "  humidity <= 75 -> yes" in tree("example:weather -a C4.5")
    root = worked("example:weather")[0]
    assert cuts(root, "temperature", "weighted_impurity")["temperature <= 71.5"] == 0.939


def test_quinlans_pruning_example():
    table = {"spending": list("n" * 6 + "y" * 9 + "u"), "party": list("d" * 15 + "r")}
    steps = gt.steps(table, algorithm="c45")
    assert re.findall(r"\d +(\d) +0 +(0\.\d{3})", str(steps).partition("Pruning")[2]) == [
        ("6", "0.206"),
        ("1", "0.750"),
        ("9", "0.142"),
    ]
    assert steps[0].pruning.outcome == "leaf" and round(steps[0].pruning.as_subtree, 2) == 3.27


def test_han_and_kamber(worked):
    root = worked("buys_computer.csv -a cart")[0]
    assert round(root["impurity"], 3) == 0.459
    assert cuts(root, "income", "weighted_impurity") == {
        "income = high": 0.443,
        "income = low": 0.450,
        "income = medium": 0.458,
    }
    assert list(figures(root, "weighted_impurity").values()) == [0.357, 0.443, 0.367, 0.429]


def test_tan_steinbach_and_kumar(worked):
    root = worked("defaulted_borrower.csv -a cart")[0]
    gini = cuts(root, "Annual Income", "weighted_impurity")
    assert list(gini.values()) == [0.4, 0.375, 0.343, 0.417, 0.4, 0.3, 0.343, 0.375, 0.4]
    cars = {"type": list("ffffssssssssllllllll"), "y": list("abbbaaaaaaaaabbbbbbb")}
    (each_value,) = gt.steps(cars, criterion="gini")[0].candidates
    assert each_value.weighted_impurity == pytest.approx(0.1625)
    (grouped,) = gt.steps(cars, algorithm="cart")[0].candidates
    assert [cut.weighted_impurity for cut in grouped.cuts] == pytest.approx(
        [15 / 32, 5 / 16, 1 / 6]
    )


def test_russell_and_norvig(worked, run):
    assert "Gain(Type) = 1.0000 - 1.0000 = 0" in run("steps restaurant.csv --levels 1")
    steps = worked("restaurant.csv")
    assert (figures(steps[0])["Pat"], figures(steps[0])["Type"]) == (0.541, 0)
    assert {branch: column for branch, column in splits(steps).items() if column} == {
        "": "Pat",
        "Pat = Full": "Hun",
        "Hun = Yes": "Type",
        "Type = Thai": "Fri",
    }


@pytest.mark.parametrize(
    ("name", "ids", "is_left_out"),
    [
        ("Instance", [1, 2, 3, 4, 5, 6], True),
        ("ID", [376, 489, 541, 693, 782, 976], True),
        ("序号", list("甲乙丙丁戊己"), True),
        ("Day", ["D1", "D2", "D3", "D4", "D5", "D6"], True),
        ("x", [1, 2, 3, 4, 5, 6], False),
        ("ID", [1, 1, 2, 2, 3, 3], False),
        ("colour", list("rgbcmy"), False),
    ],
)
def test_an_exercise_of_six_rows_is_not_split_on_their_numbers(name, ids, is_left_out):
    table = {name: ids, "a1": list("TTTFFF"), "a2": list("TTFFTT"), "y": list("ppnpnn")}
    root = gt.steps(table)[0]
    assert (root.chosen == "a1") == is_left_out
    assert [row.id for row in root.members] == (ids if is_left_out else [1, 2, 3, 4, 5, 6])


@pytest.mark.parametrize("algorithm", ["id3", "cart"])
@pytest.mark.parametrize("criterion", ["gain", "entropy", "information gain"])
def test_entropy_goes_by_any_of_its_names(algorithm, criterion):
    root = gt.steps("example:lihang_loan", None, algorithm, criterion=criterion)[0]
    assert round(root.candidates[0].gain, 3) == 0.420
