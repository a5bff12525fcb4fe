import ast
import io
import re
from random import Random

import pytest
from scipy.stats import binomtest

import gaintree as gt
from examples.gomoku.__main__ import main
from examples.gomoku.board import POINTS, SIZE, name_of, point_named, position_after
from examples.gomoku.match import open_positions, results, share_of_decided
from examples.gomoku.patterns import Shape, shape_of
from examples.gomoku.players import (
    MODEL,
    Move,
    TreePlayer,
    game,
    one_move_scorer,
    opening,
    random_player,
    search_player,
)
from examples.gomoku.search import DECIDED, WIN, Search, assess
from gaintree.cli.usage import STAND_IN
from gaintree.language import VARIABLES
from tests.sentences import template, unmarked


def position(xs, os):
    """X's and O's stones, played in turn."""
    names = [None] * (len(xs.split()) + len(os.split()))
    names[::2], names[1::2] = xs.split(), os.split()
    return position_after(map(point_named, names))


def names(points):
    return {name_of(point) for point in points}


def makes_five(stones, point):
    """By counting, with no table."""
    places = {divmod(stone, SIZE) for stone in (*stones, point)}
    row, column = divmod(point, SIZE)
    return any(
        all((row + down * step, column + right * step) in places for step in range(at, at + 5))
        for down, right in ((0, 1), (1, 0), (1, 1), (1, -1))
        for at in range(-4, 1)
    )


@pytest.mark.parametrize(
    ("line", "shape"),
    [
        ("xxxxxx...", Shape.FIVE),
        ("..xxxx...", Shape.OPEN_FOUR),
        (".#xxxx...", Shape.FOUR),
        ("..x.xxx..", Shape.FOUR),
        (".#xxxx#..", Shape.NOTHING),
        ("...xxx...", Shape.OPEN_THREE),
        ("..x.xx...", Shape.OPEN_THREE),
        (".#.xxx.#.", Shape.THREE),
        ("...xx....", Shape.OPEN_TWO),
        ("..#xx....", Shape.TWO),
        ("....x....", Shape.NOTHING),
    ],
)
def test_shapes(line, shape):
    assert shape_of(line) == shape


@pytest.mark.parametrize("seed", range(10))
def test_wins_equal_those_found_by_counting(seed):
    now = position_after()
    for point in Random(seed).sample(POINTS, len(POINTS)):
        expected, now = makes_five(now.moves[now.side :: 2], point), now.after(point)
        assert now.is_won == expected
    assert not now.near and now.is_over


def test_a_row_does_not_wrap_round_the_edge():
    assert not position("M1 N1 O1 A2 B2", "H8 H10 J8 J10").is_won


def test_search_takes_a_win_in_one_even_when_threatened():
    assert names(search_player(position("A1 B1 C1 D1", "H8 I8 J8 K8"))) == {"E1"}


def test_search_blocks_a_loss_in_one():
    assert names(search_player(position("G8 A1 B1 C1", "H8 I8 J8 K8"))) == {"L8"}


def test_search_finds_a_forced_win_in_three_plies():
    now = position("E8 F8 G8 H5 H6 H7", "D8 H4 A1 A15 O1 O15")  # H8 makes two fours
    value, moves = Search().best_moves(now)
    assert names(moves) == {"H8"} and value == WIN - len(now.moves) - 3
    now = now.after(moves[0])
    for reply in set(POINTS).difference(now.moves):
        later = now.after(reply)
        assert later.after(search_player(later)[0]).is_won


def minimax(search, now, depth, side):
    """For `side`, with no pruning and no negation."""
    value, is_certain, blocks = assess(now)
    if is_certain or (depth == 0 and not blocks):
        return value if now.side == side else -value
    moves, depth = (blocks, depth) if blocks else (search.moves(now), depth - 1)
    values = [minimax(search, now.after(point), depth, side) for point in moves]
    return max(values) if now.side == side else min(values)


@pytest.mark.parametrize(("depth", "width"), [(1, 225), (2, 12), (3, 5), (4, 3)])
def test_alpha_beta_equals_minimax_in_any_order(depth, width):
    for now in open_positions(8, seed=depth):
        search = Search(depth, width)
        values = {p: minimax(search, now.after(p), depth - 1, now.side) for p in search.moves(now)}
        best = max(values.values())
        for ordering in (None, lambda _, points: points[::-1]):
            value, moves = Search(depth, width, ordering).best_moves(now)
            assert (value, set(moves)) == (best, {p for p in values if values[p] == best})


def test_search_plays_on_when_all_is_lost():
    value, moves = Search().best_moves(position("A1 A15 O1 O15", "H8 I8 J8 K8"))
    assert value < -DECIDED and names(moves) == {"G8", "L8"}


def test_colours_are_swapped_on_each_opening():
    seen = []

    def watcher(now):
        if len(now.moves) < 6:
            seen.append((now.moves[:4], now.side))
        return one_move_scorer(now)

    assert results(watcher, random_player, 4, seed=0) == {"won": 4}
    assert len({moves for moves, _ in seen}) == 2 and [side for _, side in seen] == [0, 1, 0, 1]


@pytest.mark.parametrize(("won", "lost"), [(0, 9), (41, 17), (100, 0)])
def test_interval_is_wilsons(won, lost):
    low, high = binomtest(won, won + lost).proportion_ci(method="wilson")
    assert share_of_decided(won, lost).endswith(f"({low:.1%} to {high:.1%})")


def test_shipped_tree_is_small_and_beats_random_play():
    tree = TreePlayer()
    assert tree.model.n_leaves <= 40
    assert results(tree, random_player, 100, seed=1)["won"] >= 99


def test_shipped_tree_wins_before_it_blocks():
    tree = TreePlayer()
    assert names(tree(position("A1 B1 C1 D1", "H8 I8 J8 K8"))) == {"E1"}
    assert names(tree(position("G8 E4 F4 G4", "H8 I8 J8 K8"))) == {"L8"}


def test_the_tree_takes_a_win_that_shares_a_leaf_with_ordinary_blocks():
    now = position("C8 H9 H10 A1 H11", "D8 E8 F8 G8")  # H8 also blocks an open four, as H12 does
    assert names(TreePlayer()(now)) == {"H8"}


def test_any_tree_takes_every_immediate_win(tmp_path):
    # This tree has learned the opposite: to play anything but five.
    rows = [
        Move(shape, "two", "two", "two", 0, 0)._asdict() | {"search": choice}
        for shape, choice in [("five", "skip"), ("two", "play"), ("two", "play")]
    ]
    gt.fit(rows, "search", algorithm="id3").save(tmp_path / "tree.json")
    trees, n_checked = [TreePlayer(), TreePlayer(tmp_path / "tree.json")], 0
    for seed in range(40):
        now, random = position_after(), Random(seed)
        top, left = random.randrange(7), random.randrange(7)
        area = [(top + row) * SIZE + left + column for row in range(9) for column in range(9)]
        for point in random.sample(area, 60):
            if now.after(point).is_won:
                continue
            now = now.after(point)
            own = now.moves[now.side :: 2]
            if wins := {p for p in now.near if makes_five(own, p)}:
                n_checked += 1
                assert all(set(tree(now)) == wins for tree in trees)
    assert n_checked > 300


@pytest.mark.parametrize("text", ["H8", "8H", "8h", " 8, h ", "h 8", "８Ｈ"])
def test_a_point_is_read_in_either_order(text):
    assert name_of(point_named(text)) == "H8"


@pytest.mark.parametrize("text", ["", "8", "16H", "0H", "8P", "8H8", "H8H", "88"])
def test_other_text_is_no_point(text):
    with pytest.raises(gt.GaintreeError, match="is not a point"):
        point_named(text)


@pytest.mark.parametrize(
    "xs",
    [
        "A1 B1 C1 D1 E1",
        "K5 L4 N2 O1 M3",
        "C8 D8 E8 G8 H8 F8",  # six in a row
        "D8 E8 F8 G8 H4 H5 H6 H7 H8",  # two rows at once
    ],
)
def test_the_winning_stones_are_marked(xs):
    os = [f"{letter}{row}" for row in (15, 13) for letter in "ADGJM"][: len(xs.split())]
    end = position(f"B12 {xs}", " ".join(os))
    assert names(end.winning_stones()) == set(xs.split())
    assert str(end).count("(X)") == len(os) - 1 and str(end).count("[X]") == 1
    assert "(" not in str(position_after(end.moves[:-1]))


def command(capsys, *arguments, status=0):
    with pytest.raises(SystemExit) as stop:
        main(list(map(str, arguments)))
    assert stop.value.code == status
    return "".join(capsys.readouterr())


def run(monkeypatch, capsys, typed, *arguments):
    monkeypatch.setattr("sys.stdin", io.StringIO("\n".join(typed)))
    return command(capsys, "play", "--seed", 0, *arguments)


def english_in(text):
    """Words that are not options, names of files or words of the table of moves."""
    table = {*Move._fields, *" ".join(shape.words for shape in Shape).split(), "play", "skip"}
    typed = {"python", "examples", "gomoku", "learn", "match", "search", "tree", "mine", "en", "zh"}
    typed |= {"analyse", "draw", "game"}
    words = re.findall(r"(?<![-\w.<])[A-Za-z][a-z_]+\b(?!\.[a-z])", text, re.ASCII)
    return set(words) - table - typed


def test_mistakes_are_asked_again_and_undo_works(monkeypatch, capsys):
    typed = ["undo", "P1", "h16", "8", "ｈ８", "H8", "undo", "quit", "a1"]
    text = run(monkeypatch, capsys, typed)
    assert text.count("Give a column") == 3 and text.count("O plays") == 1
    assert "nothing to undo" in text and "H8 is taken" in text
    assert text.endswith(f"{position_after()}\nX> ")


def test_the_tree_gives_its_reasons_and_wins(monkeypatch, capsys):
    typed = [f"{letter}{row}" for row in (1, 15, 3, 13) for letter in "ADGJM"]
    text = run(monkeypatch, capsys, typed, "--against", "tree", "--second")
    assert "You lose" in text and "The move makes five: " in text and "always played" in text
    assert "The move matches this rule of the tree:" in text
    assert "The board is empty" in text and "%" not in text


def test_a_game_ends_at_five():
    *_, before, end = game(opening(Random(0)), (one_move_scorer, random_player), Random(0))
    assert not before.is_over and makes_five(before.moves[before.side :: 2], end.moves[-1])


@pytest.mark.parametrize("how", ["--lang", "GAINTREE_LANG", "LANG"])
def test_a_game_in_chinese(how, monkeypatch, capsys):
    for variable in VARIABLES:
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setenv(how.strip("-"), "zh_CN.UTF-8" if how in VARIABLES else "")
    typed = ["悔棋", "中间", "h8", "a1", "悔棋", *(f"{c}{r}" for r in (1, 15, 3) for c in "ADGJM")]
    asked = ["--lang", "zh"] * (how == "--lang")
    text = run(monkeypatch, capsys, typed, "--against", "tree", "--second", *asked)
    for said in ("天元", "没有可以悔的棋", "H8 已有棋子", "活三", "形成五连", "你输了"):
        assert said in text
    assert text.count("请输入列") == 1 and not english_in(text)
    assert run(monkeypatch, capsys, ["退出", "h8"], *asked).count("X> ") == 1


def test_help_and_errors_in_chinese(tmp_path, capsys):
    for name in ([], ["play"], ["analyse"], ["draw"], ["learn"], ["match"]):
        text = command(capsys, *name, "-h", "--lang", "zh")
        assert not english_in(text) and not STAND_IN.search(text)
    gt.fit(gt.example("weather")).save(tmp_path / "weather.json")
    for arguments, said in [
        (["match", "--model", tmp_path / "weather.json"], "不是五子棋模型"),
        (["match", "--games", 1], "--games"),
        (["play", "--against", "x"], "--against"),
        (["analyse", "H8", "8H"], "H8 已有棋子"),
        (["analyse", "--depth", 0], "--depth"),
    ]:
        text = command(capsys, "--lang=zh", *arguments, status=2).replace(str(tmp_path), "")
        assert said in text and not english_in(text)


def test_no_sentence_is_left_unmarked():
    for path in MODEL.parent.glob("*.py"):
        for text in map(template, unmarked(ast.parse(path.read_bytes()))):
            is_prose = re.search(r"[A-Za-z]{2}[,:.]? [a-z]{2}", text)
            assert not is_prose or text.startswith("python -m"), path


def test_learn_and_match(tmp_path, capsys, compiled):
    text = command(capsys, "learn", "--games", 7, "--output", tmp_path, "--lang", "zh")
    assert "留出的 2 局棋" in text and re.search("open three +活三", text)
    assert not english_in(text.replace(str(tmp_path), "").partition("各属性对")[0])
    lines = (tmp_path / "moves.csv").read_text("utf-8").splitlines()
    assert all(map(str.isascii, lines))
    assert {line.split(",")[0] for line in lines} == {"game", "1", "2", "3", "4", "5"}
    assert "活四" in (tmp_path / "tree.svg").read_text("utf-8")
    assert 1 < gt.load(tmp_path / "tree.json").n_leaves <= 40
    text = command(capsys, "match", "--games", 2, "--model", tmp_path / "tree.json", "--lang", "zh")
    assert re.search(r"决策树 对 随机落子 +2 +0 +0", text) and not english_in(text)
