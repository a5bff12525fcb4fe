"""Everything for a person is Chinese when asked for, and nothing for a program is."""

import csv
import json
import os
import pickle
import re
from pathlib import Path

import numpy as np
import pytest
from rich.cells import cell_len

import gaintree as gt
from gaintree.cli import COMMANDS, main
from gaintree.document import Grid, to_text
from gaintree.language import CATALOGUES, VARIABLES, current_language, speaking
from gaintree.options.exports import FORMATS
from tests import catalogues

ROOT = Path(__file__).parents[1]
NAMES = "gaintree evaluate compact cart rules Compact Rules CART AUC PSI WOE class_weight costs"
"""Of commands, learners, measures and options, which are the same in Chinese."""


def customers():
    """No English in it, but gaps, a category with several values, and three kinds of target."""
    random = np.random.default_rng(0)
    age, city = random.integers(18, 70, 90), random.choice(["北京", "上海", "广州", "成都"], 90)
    risk = (age < 40) + np.isin(city, ["上海", "成都"]) + random.normal(0, 0.3, 90)
    return {
        "年龄": [None if row % 11 == 0 else int(value) for row, value in enumerate(age)],
        "城市": [None if row % 13 == 0 else str(value) for row, value in enumerate(city)],
        "流失": np.where(risk > 1.4, "是", "否").tolist(),
        "等级": np.array(["低", "中", "高"])[np.digitize(risk, [0.5, 1.5])].tolist(),
        "金额": (100 * risk).round(1).tolist(),
    }


def table_for(target):
    return {name: cells for name, cells in customers().items() if name in ("年龄", "城市", target)}


FITS = {
    "compact": ("流失", {}),
    "blends": ("流失", {"algorithm": "c45", "class_weight": "balanced"}),
    "stops": ("等级", {"algorithm": "id3", "bins": {"年龄": [30, 40, 50]}}),
    "rules": ("流失", {"algorithm": "rules"}),
    "means": ("金额", {}),
}
each_fit = pytest.mark.parametrize("kind", FITS)
ROWS = [{"年龄": 25, "城市": "上海"}, {"年龄": None, "城市": "拉萨"}]
pytestmark = pytest.mark.filterwarnings("ignore::gaintree.GaintreeWarning")


@pytest.fixture(scope="module")
def models():
    return {kind: gt.fit(table_for(y), y, **options) for kind, (y, options) in FITS.items()}


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(line, status=0):
        with pytest.raises(SystemExit) as ended:
            main(line.split())
        printed = capsys.readouterr()
        assert (ended.value.code or 0) == status, printed.err
        return printed.out + printed.err

    return run


def write_table(target):
    table = table_for(target)
    with open("表.csv", "w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([table, *zip(*table.values(), strict=True)])


def english(text):
    return set(re.findall(r"[A-Za-z]\w*[A-Za-z]\w*[A-Za-z]\w*", text, re.ASCII)) - set(
        NAMES.split()
    )


@each_fit
def test_commands_print_no_english(kind, models, run):
    write_table(FITS[kind][0])
    models[kind].save("模型")
    lines = [
        "show 模型 --max-depth 1",
        "rules 模型",
        "rules 模型 --markdown",
        "segments 模型 表.csv",
        "evaluate 表.csv --model 模型",
        "predict 模型 --row 年龄=25 --row 城市=上海",
        "predict 模型 --row 年龄= --row 城市=拉萨",
        "export 模型 --to markdown",
        "refresh 模型 表.csv -o 另一个",
    ]
    if kind in ("compact", "means"):
        lines += ["fit 表.csv -o 另一个", "rank 表.csv", "evaluate 表.csv --folds 2 --max-depth 2"]
        lines += ["evaluate 表.csv --folds 2 --compare -a cart,compact --max-depth 2"]
    for line in lines:
        assert english(run(f"{line} --lang zh")) == set(), line
    assert english(run("predict 模型 表.csv --why --lang zh")) == {"prediction", "why"}


@each_fit
def test_a_result_is_worded_in_the_language_in_which_it_is_shown(kind, models):
    model, table = models[kind], table_for(FITS[kind][0])

    def results():
        found = [model.rules(), model.rules()[0], gt.segments(model), gt.evaluate(model, table)]
        return [*found, *map(model.explain, ROWS)]

    in_english = pickle.loads(pickle.dumps(results()))
    expected = list(map(str, in_english))
    with speaking("zh"):
        in_chinese = results()
        assert list(map(str, in_english)) == list(map(str, in_chinese))
        for result in in_english:
            shown = getattr(result, "_repr_html_", result.__repr__)()
            assert english(re.sub("<.*?>|&\\w+;", " ", shown)) == set()
        assert english(re.sub("(?s)<.*?>|&\\w+;", " ", model._repr_svg_())) == set()
    assert list(map(str, in_chinese)) == expected


@each_fit
def test_what_programs_read_is_the_same_in_every_language(kind, tmp_path):
    target, options = FITS[kind]
    table = table_for(target)

    def for_programs(lang):
        with speaking(lang):
            model = gt.fit(table, target, **options)
            model.save(tmp_path / lang)
            lists = [model.rules(), gt.segments(model, table), gt.rank(table, target)]
            results = [model, gt.evaluate(model, table), *map(model.explain, ROWS)]
            results.append(gt.cross_validate(table, target, folds=2, max_depth=2, **options))
            codes = [name for name, format in FORMATS.items() if format.is_code]
            codes = [name for name in codes if (kind, name) != ("blends", "onnx")]
            return {
                "file": (tmp_path / lang).read_bytes(),
                "records": json.dumps([each.to_dicts() for each in lists]),
                "results": json.dumps([each.to_dict() for each in results]),
                "headers": [each.to_csv().partition("\n")[0] for each in lists],
                **{name: gt.export(model, name) for name in codes},
            }

    assert for_programs("zh") == for_programs("en")


def test_an_export_complains_in_chinese(models):
    with speaking("zh"):
        with pytest.raises(gt.GaintreeError, match="只有分类模型才有概率"):
            gt.export(models["means"], "sql", proba=True)
        with pytest.warns(gt.GaintreeWarning, match="已被占用") as warned:
            gt.export(models["means"], "sql", column="年龄")
    assert len(warned) == 1


def test_a_csv_has_english_headers_and_rules_for_its_reader(models):
    with speaking("zh"):
        for result in (models["stops"].rules(), gt.segments(models["stops"])):
            header, *lines = result.to_csv().splitlines()
            assert header.lstrip("\ufeff").isascii() and " 且 " in "".join(lines)


@pytest.mark.parametrize(
    ("options", "note"),
    [
        ({}, "样本不足 30 个，无法验证"),
        ({"algorithm": "cart", "ccp_alpha": "cv"}, "经交叉验证，选定 ccp_alpha=0"),
        ({"algorithm": "rules", "min_rate": 0.99}, "对于“是”，没有找到"),
        (
            {"algorithm": "id3", "pruning": "post", "validation": "example:watermelon2_valid"},
            "后剪枝使验证集正确率从",
        ),
    ],
)
def test_a_note_is_saved_in_english_and_read_in_chinese(options, note, tmp_path):
    with speaking("zh"):
        gt.fit(gt.example("watermelon2_train"), positive="是", **options).save(tmp_path / "m")
    model = gt.load(tmp_path / "m")
    assert model.notes and not any(re.search("[，。]", each) for each in model.notes)
    with speaking("zh"):
        assert note in str(model) and note in "".join(model.notes)


def test_notes_that_were_saved_as_sentences_are_translated_or_kept(tmp_path):
    gt.fit("example:weather", algorithm="id3").save(path := tmp_path / "m.json")
    sentences = ["Validation chose ccp_alpha=0.25.", "Of {unknown} words."]
    saved = json.loads(path.read_text()) | {"format": 2, "notes": sentences}
    path.write_text(json.dumps(saved))
    gt.load(path).save(path)
    assert json.loads(path.read_text())["notes"] == [
        {"code": "chose_alpha", "alpha": "0.25"},
        {"code": "text", "text": sentences[1]},
    ]
    assert gt.load(path).notes == ["Cross-validation chose ccp_alpha=0.25.", sentences[1]]
    with speaking("zh"):
        translated, kept = gt.load(path).notes
    assert "0.25" in translated and not translated.isascii() and kept == sentences[1]


def test_a_caution_is_read_in_chinese():
    table = table_for("等级")
    model = gt.fit(table | {"评级": table["等级"]}, "等级")
    with speaking("zh"):
        assert str(model.cautions[0]).startswith("仅凭 评级 一列")


def test_a_leaf_gives_its_accuracy_by_that_name():
    with speaking("zh"):
        lines = str(gt.fit(gt.example("watermelon2"), algorithm="id3", max_depth=1)).splitlines()
    assert lines[1:] == [
        "纹理 = 模糊 -> 否（3 个样本，正确率 100%）",
        "纹理 = 清晰 -> 是（9 个样本，正确率 77.8%）",
        "纹理 = 稍糊 -> 否（5 个样本，正确率 80%，“是”的比率 20%）",
    ]


def test_columns_line_up_with_wide_characters():
    grid = Grid(["属性", "n"], [["a", "1"], ["含糖率（％）", "样本 22"], ["é", "333"]])
    assert {cell_len(line) for line in to_text([grid]).splitlines()} == {23}


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_help_is_chinese_and_lines_up(command, run, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    page = run(f"{command} -h --lang zh")
    prose = re.sub(r"(?m)^    gaintree .*", "", page)
    assert not re.search(
        r"\b(the|of|to|and|or|default|required|Usage|OPTIONS|NAME)\b(?<!-to)", prose
    )
    assert max(map(cell_len, prose.splitlines())) <= 80
    options = re.findall(r"(?m)^(  -\S.*?  +)\S", page)
    assert len(set(map(cell_len, options))) == 1


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("fit", "缺少参数 '数据表'。"),
        ("fitt", "没有 'fitt' 这个命令。"),
        ("fit 表 --max-dept 2", "没有 --max-dept 这个选项。"),
        ("fit 表 --max-depth", "选项 '--max-depth' 后面需要一个值。"),
        ("fit 表 --max-depth 三", "--max-depth 应为整数。"),
        ("fit 表 --json=1", "选项 '--json' 不带值。"),
        ("fit 表 另一个", "有多余的参数：另一个"),
        ("fit 表", "找不到文件 '表'。"),
        ("fit example:weather --ccp-alpha 1", "它是 id3 和 cart 的选项。"),
    ],
)
def test_errors_are_chinese(line, cause, run):
    assert re.search("错误：.*" + re.escape(cause), run(f"--lang zh {line}", status=2))


@pytest.mark.parametrize(
    ("variables", "lang"),
    [
        ({}, "en"),
        ({"LANG": "zh_CN.UTF-8"}, "zh"),
        ({"LANG": "zh_CN.UTF-8", "LC_ALL": "C"}, "en"),
        ({"LANG": "zh_TW.UTF-8", "GAINTREE_LANG": "en"}, "en"),
        ({"LANG": "de_DE.UTF-8", "LANGUAGE": "de:zh"}, "zh"),
    ],
)
def test_the_language_follows_the_system_unless_it_is_chosen(variables, lang, monkeypatch, run):
    for name in VARIABLES:
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("os.environ", os.environ | variables)
    assert current_language() == lang
    try:
        gt.set_language("zh")
        assert "用法" in run("-h") and "Usage" in run("-h --lang en")
    finally:
        gt.set_language(None)
    assert current_language() == lang


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        ("-a ID3", "-a id3"),
        ("-a C4.5", "-a c45"),
        ("－a Ｃ４。５ －－max-depth＝１", "-a c45 --max-depth 1"),
        ("-a CART --criterion Entropy", "-a cart --criterion entropy"),
        ("-a id3 --ignore 纹理，密度、含糖率", "-a id3 --ignore 纹理,密度,含糖率"),
        ("-a id3 --bin 密度＝０。４，0.6", "-a id3 --bin 密度=0.4,0.6"),
        ("-a id3 --cost 是，否：5", "-a id3 --cost 是,否=5"),
        ("-a cart --monotone 密度＝－１，含糖率＝1", "-a cart --monotone 密度=-1,含糖率=1"),
        ("-a cart -t “密度” ——task Regression", "-a cart -t 密度 --task regression"),
        ("-a id3 --skip ２，4～6", "-a id3 --skip 2,4-6"),
    ],
)
def test_what_a_chinese_keyboard_types_is_taken(typed, plain, run):
    assert run(f"fit example：watermelon3 {typed}") == run(f"fit example:watermelon3 {plain}")


def test_a_name_may_hold_a_wide_comma():
    table = {"身高，厘米": [1, 2], "身高": [1, 2], "厘米": [2, 1], "甲": [1, 2], "类": ["是", "否"]}
    assert gt.fit(table, ignore="身高，厘米，甲").columns == ["身高", "厘米"]


def test_python_takes_a_learner_by_its_title():
    weather = gt.example("weather")
    assert gt.fit(weather, algorithm="C4.5").algorithm == "c45"
    assert str(gt.steps(weather, algorithm="C4.5")) == str(gt.steps(weather, algorithm="c45"))
    assert gt.cross_validate(weather, algorithm="ID3", folds=2).algorithm == "id3"
    assert set(gt.compare(weather, algorithms=["ID3", "C4.5"], folds=2)) == {"id3", "c45"}


def test_each_concept_has_one_term():
    table = (ROOT / "CONTRIBUTING.md").read_text(encoding="utf-8").partition("## Chinese terms")[2]
    never = re.findall(r"[一-鿿]+", " ".join(re.findall(r"(?m)\|([^|]*)\|$", table)))
    assert {"节点", "准确率"} <= set(never)
    texts = [str(message.string) for message in catalogues.read(CATALOGUES / "zh.po")]
    texts += (ROOT / "README.zh.md").read_text(encoding="utf-8").splitlines()
    assert [(word, text) for word in never for text in texts if word in text] == []
