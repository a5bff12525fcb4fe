import html
import os
import re
import struct
import subprocess
import sys
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pygraphviz
import pytest
from rich.cells import cell_len

import gaintree as gt
from gaintree.exports.pictures import graphviz
from gaintree.exports.pictures.diagram import sketch, wrap
from gaintree.exports.pictures.graphviz import draw, lacking_a_font
from gaintree.exports.pictures.palette import CLASS_COLOURS
from gaintree.exports.pictures.tree_layout import placed_source
from gaintree.model.formatting import show

SVG = "{http://www.w3.org/2000/svg}"
FORMATS = ["svg", "png", "pdf", "dot", "mermaid"]
AWKWARD = ['R&D <"k">', "a\\Nb\\", "&lt;&#65;", "<script>x</script>", "kid's", "]", "`*a*`|#b;"]


@pytest.fixture(scope="module")
def penguins():
    return gt.fit(gt.example("penguins"), "species", "cart", max_leaves=5)


@pytest.fixture(scope="module")
def noise():
    random = np.random.default_rng(0)
    return gt.fit(random.random((300, 2)), random.integers(3, size=300), "cart")


def texts(svg):
    return [(text.text or "").strip() for text in ElementTree.fromstring(svg).iter(f"{SVG}text")]


def test_every_node_and_branch_is_labelled():
    model = gt.fit(gt.example("weather"), "play", "c45")
    shown = texts(gt.export(model, "svg"))
    for words in ("outlook", "= sunny", "= overcast", "≤ 75", "> 75"):
        assert words in shown
    assert {"yes: 64.3% of 14 rows", "yes: 100% of 4 rows"} <= set(shown)
    assert shown.count("yes") == 3


def test_bars_show_the_class_mix(penguins):
    root = ElementTree.fromstring(gt.export(penguins, "svg", max_depth=0))
    widths = {
        patch.get("fill"): np.ptp([float(p.split(",")[0]) for p in patch.get("points").split()])
        for patch in root.iter(f"{SVG}polygon")
    }
    drawn = np.array([widths[colour] for colour in CLASS_COLOURS[:3]])
    assert drawn / drawn.sum() == pytest.approx(np.array([152, 68, 124]) / 344, abs=0.01)


def test_dot_is_the_tree_and_graphviz_lays_it_out(penguins):
    graph = pygraphviz.AGraph(string=gt.export(penguins, "dot"))
    assert (graph.number_of_nodes(), graph.number_of_edges()) == (9, 8)
    labels = [re.sub("<.*?>", "", edge.attr["label"]) for edge in graph.edges()]
    assert all(re.match(r"[≤=]|&gt;|in ", label) for label in labels)
    assert {"= Dream", "= Biscoe", "&gt; 206.5", "&gt; 43.35"} <= set(labels)
    assert "Chinstrap" in texts(graph.draw(format="svg", prog="dot"))


@pytest.mark.parametrize("direction", ["down", "right"])
def test_nothing_overlaps(noise, direction):
    shown = sketch(noise.fitted, {"max_depth": 9, "direction": direction})
    plain = draw(placed_source(shown), "plain").decode()
    boxes = np.array(re.findall(r"^node \w+ (\S+) (\S+) (\S+) (\S+) ", plain, re.M), float)
    assert len(boxes) == 2 * len(shown.boxes)
    for a, b in combinations(boxes, 2):
        assert (abs(a[:2] - b[:2]) >= (a[2:] + b[2:]) / 2 - 0.02).any()


def test_a_large_tree_is_cut_and_says_so(noise):
    shown = texts(gt.export(noise, "svg", max_depth=3))
    assert (
        f"Shown to depth 3 of {noise.depth}; the whole tree has {noise.n_leaves} leaves." in shown
    )
    below = [int(text.split()[1]) for text in shown if text.endswith("leaves below")]
    n_ends = sum("% of" in text for text in shown)
    assert sum(below) + n_ends - len(below) == noise.n_leaves
    assert "Shown to depth" in gt.export(noise, "svg")
    assert "Shown to depth" not in gt.export(noise, "dot", max_depth=noise.depth)


def test_a_very_deep_tree_is_drawn_or_refused(compiled):
    model = gt.fit({"x": np.arange(2400), "y": list("aabb") * 600}, algorithm="cart")
    assert "Shown to depth 12" in gt.export(model, "svg")
    with pytest.raises(gt.GaintreeError, match="at most 2,000 boxes"):
        gt.export(model, "svg", max_depth=5000)
    with pytest.raises(gt.GaintreeError, match="too large for a legible PNG"):
        gt.export(model, "png", max_depth=200, direction="right")


def test_many_levels_wrap_and_many_branches_are_counted():
    table = {"g": [f"town{i}" for i in range(100)] * 2, "y": list("ab") * 100}
    two_way = gt.fit(table, algorithm="cart")
    shown = texts(gt.export(two_way, "svg"))
    assert set(re.findall(r"town\d+", " ".join(shown))) == set(table["g"])
    assert max(map(len, shown)) <= 60
    assert "... 47 more" in " ".join(texts(gt.export(two_way, "svg", max_levels=3)))
    assert "... 60 more" in texts(gt.export(gt.fit(table, algorithm="id3"), "svg"))


@pytest.mark.parametrize(
    "text", ["a_very_long_name_" * 4, "很长的中文列名，" * 6, "x" * 90, "a, b " * 30]
)
def test_wrapping_loses_nothing(text):
    lines = wrap(text, 22)
    assert max(map(cell_len, lines)) <= 30  # long text gets somewhat longer lines
    assert "".join(lines).replace(" ", "") == text.replace(" ", "")


def test_many_classes_are_named_at_their_leaves():
    labels = [f"c{i}" for i in range(12)] * 2
    shown = texts(gt.export(gt.fit({"g": labels, "y": labels}, algorithm="id3"), "svg"))
    assert {*labels, "4 other classes"} <= set(shown)


def test_awkward_text_is_shown_literally():
    model = gt.fit({"<b>&amp;\\G": AWKWARD * 2, "--><y": AWKWARD * 2}, algorithm="id3")
    expected = {*map(show, AWKWARD), "<b>&amp;\\G", "--><y"}
    assert expected <= set(texts(gt.export(model, "svg")))
    laid_out = pygraphviz.AGraph(string=gt.export(model, "dot")).draw(format="svg", prog="dot")
    assert expected <= set(texts(laid_out))
    labels = re.findall(r'"([^"]*)"', gt.export(model, "mermaid"))
    lines = [line for label in labels for line in label.split("<br/>")]
    assert not re.search(r"[<>&`*|\\\]]", "".join(lines))
    assert set(map(show, AWKWARD)) <= {html.unescape(line.replace("#", "&#")) for line in lines}


def test_an_svg_can_share_a_page(penguins):
    assert "Chinstrap" in texts(penguins._repr_svg_())
    root = ElementTree.fromstring(penguins._repr_svg_())
    assert not [part for part in root.iter() if "id" in part.attrib or part.tag == f"{SVG}style"]


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize(
    ("table", "algorithm", "words"),
    [
        ({"x": [1], "y": ["only"]}, "compact", "100% of 1 row"),
        ({"x": [1, 2, 3, 4], "y": [0.5, 0.5, 7.25, 7.25]}, "cart", "7.25"),
        ({"x": [1, 2], "y": [0.5, 0.5]}, "cart", "0.5"),
        ({"g": list("pq") * 20, "y": list("ab") * 20}, "rules", "otherwise"),
        ({"g": list("pq") * 20, "y": list("aa") * 20}, "rules", "otherwise"),
        ({"天气": list("晴晴雨雨"), "出门": list("是是否否")}, "id3", "天气"),
    ],
    ids=["leaf", "regression", "constant", "rules", "no rules", "chinese"],
)
def test_every_kind_of_model_in_every_format(table, algorithm, words, format):
    model = gt.fit(table, algorithm=algorithm)
    picture = gt.export(model, format)
    if format not in ("png", "pdf"):
        assert words in picture
        return
    # Their words cannot be searched, but they must have the shape of the SVG, whose words can.
    assert picture.startswith(b"\x89PNG" if format == "png" else b"%PDF")
    if format == "png":
        width, height = struct.unpack(">II", picture[16:24])
    else:
        width, height = map(float, re.search(rb"/MediaBox \[ 0 0 (\S+) (\S+)", picture).groups())
    box = ElementTree.fromstring(gt.export(model, "svg")).get("viewBox").split()
    assert width / height == pytest.approx(float(box[2]) / float(box[3]), rel=0.02)


def test_options(penguins):
    assert {"344 个样本", "企鹅"} <= set(texts(gt.export(penguins, "svg", lang="zh", title="企鹅")))
    assert gt.export(penguins, "mermaid", direction="right").startswith("flowchart LR")
    small, large = (gt.export(penguins, "png", dpi=dpi)[16:20] for dpi in (50, 100))
    assert struct.unpack(">I", large)[0] == pytest.approx(2 * struct.unpack(">I", small)[0], abs=2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_dept": 2}, "Did you mean 'max_depth'"),
        ({"max_depth": -1}, "0 or more"),
        ({"max_branches": 1.5}, "whole number"),
        ({"lang": "fr"}, "'en', 'zh'"),
        ({"direction": "up"}, "'down', 'right'"),
        ({"dpi": 0}, "30 to 1200"),
    ],
)
def test_bad_options_are_refused(penguins, options, message):
    with pytest.raises(gt.GaintreeError, match=message):
        gt.export(penguins, "png", **options)


def test_a_character_without_a_font_is_named():
    assert lacking_a_font("ab≤天气") is None
    model = gt.fit({"g": ["a", "\U00017000"] * 2, "y": list("abab")}, algorithm="id3")  # Tangut
    for format in ("png", "pdf"):
        with pytest.raises(gt.GaintreeError, match=r"U\+17000.*Install"):
            gt.export(model, format)
    assert "\U00017000" in gt.export(model, "svg")


@pytest.fixture
def without_cairo(monkeypatch):
    """As in the wheels for macOS. Gives the sources that reach Graphviz."""
    sources, usual = [], pygraphviz.AGraph.draw

    def draw(graph, format):
        sources.append(graph.string())
        return usual(graph, format=format.replace(":cairo", ":absent"))

    monkeypatch.setattr(pygraphviz.AGraph, "draw", draw)
    graphviz._has_cairo.cache_clear()
    yield sources
    graphviz._has_cairo.cache_clear()


def test_pictures_need_no_cairo(without_cairo, capfd):
    model = gt.fit({"天气": ["晴", "<b>雨</b>"] * 2, "y": ["是", "否"] * 2}, algorithm="id3")
    assert gt.export(model, "png").startswith(b"\x89PNG")
    assert gt.export(model, "pdf").startswith(b"%PDF")
    assert capfd.readouterr().err == ""
    for source in without_cairo[1:]:  # Quartz finds a font by its one name
        fonts = re.findall(r'(?:fontname|face)=("[^"]*"|\w+)', source)
        assert set(fonts) <= {"Helvetica", '"Helvetica-Bold"'} and fonts
        assert "<b>" not in source


def test_an_svg_is_the_same_without_cairo(request):
    names = ['font-family="x"', "<b>", *AWKWARD]
    model = gt.fit({"g": names * 2, "y": names * 2}, algorithm="id3")

    def looks():
        parts = ElementTree.fromstring(gt.export(model, "svg")).iter(f"{SVG}text")
        keys = ("font-family", "font-weight", "font-size", "fill")
        return [(part.text, *map(part.get, keys)) for part in parts]

    usual = looks()
    request.getfixturevalue("without_cairo")
    assert looks() == usual


def test_mermaid_stays_within_what_viewers_draw():
    def model_of(count):
        return gt.fit(
            {"g": [f"g{i}" for i in range(count)] * 2, "y": list("ab") * count}, "y", "id3"
        )

    assert gt.export(model_of(300), "mermaid", max_branches=300).count("-->") == 300
    with pytest.raises(gt.GaintreeError, match=r"500 branches.*a lower max_branches"):
        gt.export(model_of(502), "mermaid", max_branches=502)
    random = np.random.default_rng(0)
    model = gt.fit(random.random((900, 2)), random.integers(3, size=900), "cart")
    with pytest.raises(gt.GaintreeError, match="50,000 characters") as refusal:
        gt.export(model, "mermaid", max_depth=99)
    depth = int(re.search(r"max_depth=(\d+)", str(refusal.value))[1])
    source = gt.export(model, "mermaid", max_depth=depth)
    assert source.count("-->") <= 500 and 40_000 < len(source) <= 50_000
    with pytest.raises(gt.GaintreeError, match=f"max_depth={depth},"):
        gt.export(model, "mermaid", max_depth=depth + 1)


def test_a_fresh_process_draws_quietly_without_graphviz(tmp_path):
    code = "import gaintree as gt; print(gt.export(gt.fit('example:weather'), 'png')[1:4])"
    environment = {**os.environ, "PATH": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, env=environment)
    assert (done.stdout.strip(), done.stderr) == (b"b'PNG'", b"")
