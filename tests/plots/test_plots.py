"""The tree, the two charts, the text of every plot, and `gaintree plot`."""

import subprocess
import sys
import warnings
from xml.etree import ElementTree

import matplotlib
import pytest
from matplotlib import font_manager, pyplot
from matplotlib.text import Text
from PIL import Image

import gaintree as gt
from gaintree.cli import main
from gaintree.language import speaking

PENGUINS = "example:penguins"
AWKWARD = {"$a^$ 色泽": ["$\\no$ <b>&amp;", "青绿"] * 10, "$y^$": ["_是 $^$", "否"] * 10}


@pytest.fixture(scope="module")
def model():
    return gt.fit(PENGUINS, algorithm="cart", max_leaves=6)


def words(artists):
    return [each.get_text() for each in artists]


@pytest.mark.parametrize(
    "options",
    [{}, {"max_depth": 1, "direction": "right", "lang": "zh"}, {"title": '\\N \\\\ \\" &lt; é]\\'}],
)
def test_the_tree_has_the_words_of_its_picture(model, options):
    svg = ElementTree.fromstring(gt.export(model, "svg", **options))
    expected = [each.text.split() for each in svg.findall(".//{*}text")]
    drawn = [each.split() for each in words(gt.plot_tree(model, **options).texts)]
    assert sorted(drawn) == sorted(expected)


@pytest.mark.parametrize("inches", [4, 16])
def test_a_card_holds_its_words_in_axes_of_any_size(model, inches):
    ax = pyplot.subplots(figsize=(inches, inches), dpi=200)[1]
    assert gt.plot_tree(model, ax) is ax
    ax.figure.canvas.draw()
    cards = [patch.get_window_extent() for patch in ax.patches if patch.get_facecolor()[3]]
    names = [text for text in ax.texts if text.get_text() in model.columns]
    assert len(names) == model.n_leaves - 1
    for name in names:
        box = name.get_window_extent()
        card = next(each for each in cards if each.contains(*box.min) and each.contains(*box.max))
        assert box.height > card.height / 8


def test_importances_are_bars_in_order(model):
    ax = gt.plot_importances(model)
    bars = zip(words(ax.get_yticklabels()), ax.patches, strict=True)
    ranked = sorted(model.importances.items(), key=lambda item: -item[1])
    assert [(name, bar.get_width()) for name, bar in bars] == ranked[: len(model.used_columns)]
    leaf = gt.fit({"x": [1, 2, 3, 4], "y": list("aaaa")}, algorithm="cart")
    assert "No column" in gt.plot_importances(leaf).texts[0].get_text()


def test_the_least_important_columns_share_a_bar():
    data = {f"c{n}": [float(row == n) for row in range(80)] for n in range(30)}
    ax = gt.plot_importances(gt.fit(data, [row < 30 for row in range(80)], "cart"))
    assert words(ax.get_yticklabels())[24:] == ["6 other columns"]
    assert sum(bar.get_width() for bar in ax.patches) == pytest.approx(1)


@pytest.mark.parametrize(("key", "costs"), [("score", None), ("cost", {("Gentoo", "Adelie"): 5})])
def test_sizes_are_the_evaluations(key, costs):
    result = gt.cross_validate(PENGUINS, folds=3, algorithm="cart", costs=costs)
    held_out, training, own = (line.get_xydata().tolist() for line in gt.plot_sizes(result).lines)
    assert held_out == [[point["leaves"], point[key]] for point in result.sizes]
    assert training == [[point["leaves"], point[f"training_{key}"]] for point in result.sizes]
    assert own == [[result.leaves, getattr(result, key)]]


def test_bad_input_is_refused(model):
    for call, message in (
        (lambda: gt.plot_sizes(gt.evaluate(model, PENGUINS)), "Run cross_validate"),
        (lambda: gt.plot_sizes(model), "Run cross_validate"),
        (lambda: gt.plot_tree(model, max_dept=2), "Did you mean 'max_depth'"),
        (lambda: gt.plot_tree(model, ax=3), "one matplotlib Axes"),
        (lambda: gt.plot_importances(3), "takes a fitted model"),
    ):
        with pytest.raises(gt.GaintreeError, match=message):
            call()
    assert not pyplot.get_fignums()


def test_text_is_drawn_as_written_in_a_font_that_has_it():
    model, before = gt.fit(AWKWARD, algorithm="id3"), dict(matplotlib.rcParams)
    with warnings.catch_warnings(action="error"), speaking("zh"):  # matplotlib warns of each box
        for ax, expected in (
            (gt.plot_tree(model), ["$\\no$ <b>&amp;", "青绿", "_是 $^$"]),
            (gt.plot_regions(model, AWKWARD, 0), ["$\\no$ <b>&amp;", "青绿", "_是 $^$"]),
            (gt.plot_importances(model), ["$a^$ 色泽", "$y^$"]),
        ):
            ax.figure.canvas.draw()  # none of these is valid as mathematics
            drawn = " ".join(words(ax.figure.findobj(Text)))
            assert all(each in drawn for each in expected)
    assert dict(matplotlib.rcParams) == before


def test_a_font_that_matplotlib_overlooked_is_found_and_no_font_is_a_notice(monkeypatch):
    model, manager = gt.fit(AWKWARD, algorithm="id3"), font_manager.fontManager
    own = [font for font in manager.ttflist if font.fname.startswith(matplotlib.get_data_path())]
    monkeypatch.setattr(manager, "ttflist", own)
    with monkeypatch.context() as patch:
        patch.setattr(font_manager, "findSystemFonts", list)
        with pytest.warns(gt.GaintreeWarning, match="No installed font has '泽'.*fonts-noto-cjk"):
            gt.plot_importances(model)
    with warnings.catch_warnings(action="error"):
        gt.plot_importances(model).figure.canvas.draw()


def test_without_matplotlib_only_the_plots_ask_for_it():
    code = """
import sys
sys.modules["matplotlib"] = None
from gaintree import *
assert "<svg" in cross_validate("example:penguins", folds=2, algorithm="cart")._repr_html_()
plot_tree(fit("example:weather"))
"""
    error = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    assert "GaintreeError: plot_tree needs the `plot` extra" in error


def test_the_command_writes_a_picture_or_nothing(model, tmp_path, monkeypatch, capsys):
    def status(*arguments):
        with pytest.raises(SystemExit) as ended:
            main(["plot", "m.json", *arguments])
        return ended.value.code or 0

    monkeypatch.chdir(tmp_path)
    model.save("m.json")
    assert status("-o", "bars.svg") == 0 and "Importance" in (tmp_path / "bars.svg").read_text()
    assert status(PENGUINS, "-x", "bill_length_mm", "-y", "island", "-o", "regions.png") == 0
    with Image.open("regions.png") as image:
        assert (0x00, 0x9E, 0x73) in dict(map(reversed, image.convert("RGB").getcolors(1 << 20)))
    assert status(PENGUINS, "-o", "a.png") == 2 and "DATA and -x" in capsys.readouterr().err
    assert status("-o", "a.csv") == 2 and ".png, .svg or .pdf" in capsys.readouterr().err
    assert not list(tmp_path.glob("a.*"))
