"""The game tree that is shown, checked against minimax with no pruning."""

import re
from pathlib import Path
from random import Random
from xml.etree import ElementTree

import pytest

import gaintree as gt
from examples.gomoku.board import name_of, point_named, position_after
from examples.gomoku.game_tree import GameTree
from examples.gomoku.players import MODEL, TreePlayer, game, one_move_scorer, opening, search_player
from examples.gomoku.reasons import reasons
from examples.gomoku.search import Search, assess
from tests.examples.test_gomoku import command, minimax, position, run

MANUAL = Path(__file__).parents[2] / "docs/guide/gomoku.md"


def late_positions(seed):
    """The first position of a game, and its last few, where blocks are forced and wins are near."""
    random = Random(seed)
    played = list(game(opening(random), (one_move_scorer, one_move_scorer), random))
    return [played[0], *played[-8:-1]]


def check(search, node, depth, side, level):
    now = node.position
    blocks = assess(now)[2]
    if level == 2 or now.is_over or not (depth or blocks):
        assert not node.children and node.value == minimax(search, now, depth, side)
        return
    depth -= not (blocks and level)
    values = [minimax(search, now.after(p), depth, side) for p in blocks or search.moves(now)]
    values.sort(reverse=now.side == side)
    assert [child.value for child in node.children] == values[:3]
    assert (node.value, node.n_tried) == (values[0], len(values))
    for child in node.children:
        assert child.position.moves[:-1] == now.moves
        check(search, child, depth, side, level + 1)


@pytest.mark.parametrize(
    ("depth", "width", "n_games"), [(1, 8, 6), (2, 8, 6), (3, 5, 4), (4, 8, 1)]
)
def test_every_value_is_the_minimax_value(depth, width, n_games):
    search = Search(depth, width)
    for now in (now for seed in range(n_games) for now in late_positions(seed)):
        root = GameTree(now, search).root
        check(search, root, depth, now.side, level=0)
        value, moves = search.best_moves(now)
        assert root.value == value and root.children[0].position.moves[-1] in moves


def test_a_win_is_named_with_the_move_that_makes_it():
    now = position("E8 F8 G8 H5 H6 H7", "D8 H4 A1 A15 O1 O15")  # H8 makes two fours
    assert "|   X at H8 -> X wins on move 15 (O takes the lowest of 2 " in str(
        GameTree(now, Search())
    )
    assert "Now -> X wins on move 15" in str(GameTree(now.after(point_named("H8")), Search()))
    *_, end = game(now, (search_player, search_player), Random(0))
    assert len(end.moves) == 15


@pytest.mark.parametrize("seed", range(4))
def test_why_starts_with_the_move_that_was_played(seed, monkeypatch, capsys):
    text = run(monkeypatch, capsys, ["why", "8h", "why"], "--seed", seed)
    (played,) = re.findall(r"O plays (\w+)", text)
    assert "has not moved yet" in text and re.search(rf"Now .*\n\|   O at {played} ", text)


def test_following_the_hints_wins_a_won_position(monkeypatch, capsys):
    now = position("E8 F8 G8 H5 H6 H7", "D8 H4 A1 A15 O1 O15")
    monkeypatch.setattr("examples.gomoku.play.position_after", lambda: now)
    text = run(monkeypatch, capsys, ["hint", "H8", "hint", "I8", "hint", "A2", ""])
    assert re.findall(r"Hint: play (\w+) \(value: X wins on move 15\)", text) == ["H8", "I8"]
    assert "You win with E8 F8 G8 H8 I8." in text and text.count("The game is over") == 2


def words_in(path):
    return [text.text.strip() for text in ElementTree.parse(path).iterfind(".//{*}text")]


@pytest.mark.parametrize(("lang", "word"), [("en", "analyse"), ("zh", "分析")])
def test_the_picture_shows_what_the_game_printed(lang, word, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    text = run(monkeypatch, capsys, ["H8", word], "--lang", lang)
    arguments = re.search(r"examples.gomoku (.*)", text)[1].split()
    command(capsys, *arguments, "--lang", lang)
    words = words_in("game-tree.svg")
    shown = re.findall(r"([XO] \w+ \w+) -> ([-+,\d]+)", text)
    assert len(shown) == 12
    shown = shown[::4] + [reply for at, reply in enumerate(shown) if at % 4]  # level by level
    assert [w for w in words if re.fullmatch(r"[XO] \w+ [A-O]\d+", w)] == [
        move for move, _ in shown
    ]
    assert [w for w in words if re.fullmatch(r"[-+,\d]+", w)][1:] == [value for _, value in shown]
    assert bool(re.search("[a-z]", "".join(words))) == (lang == "en")


def test_the_learned_tree_is_drawn_in_chinese(tmp_path, capsys):
    for lang in ("en", "zh"):
        command(capsys, "draw", "-o", tmp_path / f"{lang}.svg", "--lang", lang)
    english, chinese = (" ".join(words_in(tmp_path / f"{lang}.svg")) for lang in ("en", "zh"))
    assert "open four" in english and "活四" in chinese and not re.search("[a-z]", chinese)
    (tmp_path / "plain.svg").write_text(gt.export(gt.load(MODEL), "svg", lang="zh"), "utf-8")
    untranslated = " ".join(words_in(tmp_path / "plain.svg"))
    assert re.findall(r"\d+", chinese) == re.findall(r"\d+", untranslated)


def test_a_picture_never_replaces_a_file_of_another_format(tmp_path, capsys):
    (kept := tmp_path / "tree.json").write_text("{}")
    for name in ("analyse", "draw"):
        assert "Use .svg" in command(capsys, name, "-o", kept, status=2)
    assert kept.read_text() == "{}"


def test_the_manual_shows_real_output():
    page = MANUAL.read_text("utf-8")
    threat = position_after(map(point_named, ["F7", "A1", "G8", "A15", "H9"]))
    assert "\n".join(reasons(TreePlayer(), threat, point_named("E6"))) in page
    moves = re.search(r"gomoku analyse ((?:[A-O]\d+ )+)", page)[1].split()
    tree = GameTree(position_after(map(point_named, moves)), Search())
    assert "\n".join(str(tree).splitlines()[:7]) in page
    drawn = words_in(MANUAL.parents[1] / "images" / "gomoku-game-tree.svg")
    assert tree.value_text(tree.root) in drawn
    assert f"Moves so far: {' '.join(map(name_of, tree.root.position.moves))}" in drawn
